// Edits one SKILL.md, and checks it at each pause in the typing.

import { badge, button, el, fill, problem } from "./dom.js";
import { conflict, dialog, difference, liveState, stopping, pending } from "./editor-parts.js";
import { homeView, propose } from "./editor-home.js";
import { call, t, turn } from "./server.js";
import { editorLink, entry } from "./skills.js";
// The query gives the editor a conversation of its own, apart from the live one.
import * as trial from "./chat.js?draft";

const PAUSE_MS = 350;
const MAX_NUMBERED_LINES = 20_000;
const NEW = "new"; // the version of a file that is yet to be written
/** The open file. It outlives its view, so a change of language loses no typing. */
let open = null;
/** A draft that is about to be opened in place of the file on disk. */
let offered = null;
const isEdited = () => Boolean(open) && open.text !== open.saved;
const snapshot = ({ file, text, version }) => ({ file, text, version });

export function mayLeaveEditor() {
  if (isEdited() && !confirm(t("editor.leave"))) return false;
  open = null;
  return true;
}
addEventListener("beforeunload", (event) => isEdited() && event.preventDefault());

function offer(draft) {
  offered = draft;
  location.hash = editorLink(draft.file);
}

export function editorView(file) {
  const view = el(file ? ".editing" : ".sheet");
  (file ? showFile(view, file) : homeView(view, offer)).catch((error) => fill(view, problem(error.message)));
  return view;
}

const onDisk = (file) => call(`editor/file?${new URLSearchParams({ file })}`);

async function showFile(view, file) {
  if (open?.file !== file) {
    const given = offered?.file === file ? offered : null;
    const { text, version } = given ?? (await onDisk(file));
    if (!(given || view.isConnected)) return;
    open = { file, text, saved: given ? null : text, version, notes: given?.notes, tab: "changes" };
    offered = null;
    trial.restartChat();
  }
  const draft = open;
  const area = el("textarea", { value: draft.text, spellcheck: false, wrap: "off", ariaLabel: t("editor.text") });
  const gutter = el(".gutter", { ariaHidden: true });
  const state = el("span", { role: "status" }); // saved or not
  const live = el(".live"); // what runs of the saved file
  const notice = el(".notice"); // a failure, or a conflict
  const found = el("section.found");
  const changed = el("section.changed");
  const tested = el("section.tested");
  const tabs = el(".switch");
  const pane = el(".pane");
  const saveButton = button(".primary", t("editor.save"), () => save());
  const proposeButton = button("", t("editor.propose.title"), propose);
  const complain = (error) => fill(notice, problem(error.message));
  let findings = [];
  let timer, isSaving;
  trial.transport.turn = (message, listeners) => turn("editor/chat", { ...message, draft: snapshot(draft) }, listeners);

  function drawState() {
    const inFile = findings.filter((each) => each.file === file);
    // Errors come last, so that they win a line with several findings.
    const levels = new Map(inFile.toSorted((a, b) => (a.level === "error") - (b.level === "error")).map((each) => [each.line, each.level]));
    fill(gutter, el("div", draft.text.split("\n", MAX_NUMBERED_LINES).map((_, index) => el(`div.${levels.get(index + 1) ?? "line"}`, index + 1))));
    gutter.scrollTop = area.scrollTop;
    fill(state, isEdited() ? badge("warning", t("editor.unsaved")) : badge("good", t("editor.saved")));
    saveButton.disabled = isSaving || !isEdited();
    proposeButton.disabled = isEdited();
  }

  async function drawLive() {
    fill(live, liveState(draft.version === NEW ? { state: NEW, notes: draft.notes } : await call(`editor/live?${new URLSearchParams({ file })}`)));
  }

  function goTo(line) {
    const lines = area.value.split("\n");
    const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
    area.focus();
    area.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
    area.scrollTop = (line - 5) * parseFloat(getComputedStyle(area).lineHeight);
  }

  /** Replaces the text as if it were typed, so that Ctrl+Z takes it back. */
  function replaceText(text) {
    area.focus();
    area.select();
    if (!document.execCommand("insertText", false, text)) area.value = text;
    area.oninput();
  }

  async function fix(rule) {
    const asked = snapshot(draft);
    const mended = (await call("editor/check", asked)).mends[rule];
    if (mended && asked.text === draft.text) replaceText(mended);
  }

  const place = (each) => [
    each.file === file ? button(".quiet", t("editor.line", each), () => goTo(each.line)) : el("code", `${each.file}:${each.line}`),
    each.can_fix && button(".mend", t("editor.fix"), () => fix(each.rule).catch(complain)),
  ];
  const entries = (all) => all.map((each) => entry(each, place(each)));

  /** Returns a function that has the server review the draft, one request at a time, and again if the text has moved on. */
  function reviewer(path, section, heading, draw) {
    let isBusy = false;
    fill(section, el("h3", heading), pending());
    return async function review() {
      if (isBusy) return;
      const asked = snapshot(draft);
      section.ariaBusy = isBusy = true;
      const content = await call(`editor/${path}`, asked).then(draw, (error) => problem(error.message));
      section.ariaBusy = isBusy = false;
      fill(section, el("h3", heading), content);
      if (asked.text !== draft.text && section.isConnected) review();
    };
  }
  const check = reviewer("check", found, t("skills.findings"), (checked) => {
    findings = checked.findings.toSorted((a, b) => (b.level === "error") - (a.level === "error"));
    drawState();
    return [stopping(checked.stops), findings.length ? entries(findings) : el("p.faint", t("skills.clean"))];
  });
  const diff = reviewer("diff", changed, t("editor.changes"), (changes) => difference(changes, entries));
  const test = reviewer("test", tested, t("editor.tests"), (run) => [
    el(`p.verdict.${run.failed ? "error" : "good"}`, run.summary),
    entries(run.findings),
    button("", t("editor.run_again"), test),
  ]);

  function showTab(tab) {
    draft.tab = tab;
    const panes = { changes: () => changed, try: () => el(".trial", el("p.faint", t("editor.try_help")), trial.chatView()), tests: () => tested };
    fill(tabs, Object.keys(panes).map((name) => el("button", { type: "button", ariaPressed: name === tab, onclick: () => showTab(name) }, t(`editor.tab.${name}`))));
    fill(pane, panes[tab]());
    pane.querySelector(".chat")?.dispatchEvent(new Event("shown"));
    if (tab === "tests") test();
  }

  /** Saves the text. It is checked first, since a quick Ctrl+S comes before the findings. */
  async function save() {
    if (saveButton.disabled) return;
    const asked = snapshot(draft);
    saveButton.disabled = isSaving = true;
    try {
      const { stops } = await call("editor/check", asked);
      if (!stops.length || (await dialog(t("editor.stops_title"), stopping(stops), t("editor.save_anyway")))) {
        draft.version = (await call("editor/file", asked, "PUT")).version;
        draft.saved = asked.text;
        fill(notice);
        await drawLive();
        dispatchEvent(new Event("saved"));
      }
    } catch (error) {
      if (error.code === "FILE_CHANGED") await onDisk(file).then((theirs) => showConflict(error, theirs), complain);
      else complain(error);
    }
    isSaving = false;
    drawState();
  }

  function showConflict(error, theirs) {
    const settle = (then) => () => {
      Object.assign(draft, { version: theirs.version, saved: theirs.text });
      fill(notice);
      drawState();
      then();
    };
    const ways = [button("", t("editor.keep_mine"), settle(save)), button("", t("editor.reload"), settle(() => replaceText(theirs.text)))];
    fill(notice, problem([error.message, " ", t("editor.conflict")]), el(".actions", ways), conflict(theirs.text, draft.text));
    drawLive().catch(complain);
  }

  area.oninput = () => {
    draft.text = area.value;
    drawState();
    tested.ariaBusy = true; // its results are of an earlier text
    clearTimeout(timer);
    timer = setTimeout(() => {
      check();
      diff();
    }, PAUSE_MS);
  };
  area.onscroll = () => (gutter.scrollTop = area.scrollTop);
  view.onkeydown = (event) => {
    if ((event.ctrlKey || event.metaKey) && event.key === "s") {
      event.preventDefault();
      save();
    }
  };
  const bar = el("header.bar", el("h1", { title: file }, el("code", file)), state, proposeButton, saveButton);
  fill(view, bar, el("section.draft", live, notice, el(".text", gutter, area)), el("aside.beside", found, tabs, pane));
  drawState();
  drawLive().catch(complain);
  showTab(draft.tab);
  check();
  diff();
}
