// Edits one SKILL.md, and checks it at each pause in the typing.

import { badge, button, el, fill, problem } from "./dom.js";
import { call, t } from "./server.js";
import { editorLink, entry } from "./skills.js";

const PAUSE_MS = 350;
const RELOAD_MS = 2000;
/** The open file. It outlives its view, so a change of language loses no typing. */
let open = null;
const isEdited = () => Boolean(open) && open.text !== open.saved;

export function mayLeaveEditor() {
  if (isEdited() && !confirm(t("editor.leave"))) return false;
  open = null;
  return true;
}
addEventListener("beforeunload", (event) => isEdited() && event.preventDefault());

export function editorView(file) {
  const view = el(file ? ".editor" : ".sheet");
  (file ? showFile(view, file) : showFiles(view)).catch((error) => fill(view, problem(error.message)));
  return view;
}

async function showFiles(view) {
  const links = (await call("editor/files")).map((file) => el("a", { href: editorLink(file) }, el("code", file)));
  fill(view, el("header.top", el("h1", t("nav.editor")), el("p.faint", t("editor.pick"))), el(".files", links));
}

async function showFile(view, file) {
  if (open?.file !== file) {
    const { text, version } = await call(`editor/file?${new URLSearchParams({ file })}`);
    if (!view.isConnected) return;
    open = { file, text, saved: text, version };
  }
  const draft = open;
  const area = el("textarea", { value: draft.text, spellcheck: false, wrap: "off", ariaLabel: t("editor.text") });
  const [gutter, state, notice] = [el(".gutter", { ariaHidden: true }), el("span", { role: "status" }), el(".notice")];
  const [found, changed] = [el("section.found"), el("section.changed")];
  const saveButton = button(".primary", t("editor.save"), save);
  let findings = [];
  let timer;

  function drawState() {
    const own = findings.filter((each) => each.file === file);
    const levels = new Map(own.toSorted((a, b) => (a.level === "error") - (b.level === "error")).map((each) => [each.line, each.level]));
    fill(gutter, el("div", draft.text.split("\n", 20000).map((_, index) => el(`div.${levels.get(index + 1) ?? "line"}`, index + 1))));
    gutter.scrollTop = area.scrollTop;
    fill(state, isEdited() ? badge("warning", t("editor.unsaved")) : badge("good", t("editor.saved")));
    saveButton.disabled = !isEdited();
  }

  function goTo(line) {
    const lines = area.value.split("\n");
    const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
    area.focus();
    area.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
    area.scrollTop = (line - 5) * parseFloat(getComputedStyle(area).lineHeight);
  }

  const place = (each) =>
    each.file === file ? button(".quiet", t("editor.line", each), () => goTo(each.line)) : el("code", `${each.file}:${each.line}`);

  /** One request at a time, and another if the text has moved on. */
  function reviewer(path, section, heading, draw) {
    let isBusy = false;
    fill(section, el("h3", heading), el("p.working", el("i"), t("editor.checking")));
    return async function review() {
      if (isBusy) return;
      const { text } = draft;
      section.ariaBusy = isBusy = true;
      const content = await call(`editor/${path}`, { file, text }).then(draw, (error) => problem(error.message));
      section.ariaBusy = isBusy = false;
      fill(section, el("h3", heading), content);
      if (text !== draft.text && view.isConnected) review();
    };
  }
  const check = reviewer("check", found, t("skills.findings"), (all) => {
    findings = all;
    drawState();
    return all.length ? all.map((each) => entry(each, place(each))) : el("p.faint", t("skills.clean"));
  });
  const diff = reviewer("diff", changed, t("editor.changes"), (changes) => difference(changes, place));

  async function save() {
    if (saveButton.disabled) return;
    const { text } = draft;
    saveButton.disabled = true;
    try {
      draft.version = (await call("editor/file", { file, text, version: draft.version }, "PUT")).version;
      draft.saved = text;
      fill(notice, findings.some((each) => each.level === "error") && problem(t("editor.kept")));
      setTimeout(() => dispatchEvent(new Event("saved")), RELOAD_MS);
    } catch (error) {
      const reload = () => mayLeaveEditor() && showFile(view, file).catch((again) => fill(notice, problem(again.message)));
      const way = error.code === "FILE_CHANGED" && [" ", t("editor.conflict"), " ", button("", t("editor.reload"), reload)];
      fill(notice, problem([error.message, way]));
    }
    drawState();
  }

  area.oninput = () => {
    draft.text = area.value;
    drawState();
    clearTimeout(timer);
    timer = setTimeout(() => (check(), diff()), PAUSE_MS);
  };
  area.onscroll = () => (gutter.scrollTop = area.scrollTop);
  view.onkeydown = (event) => {
    if ((event.ctrlKey || event.metaKey) && event.key === "s") event.preventDefault(), save();
  };
  const bar = el("header.bar", el("h1", el("code", file)), state, saveButton);
  fill(view, el("section.writing", bar, notice, el(".text", gutter, area)), el("aside.review", found, changed));
  drawState();
  check();
  diff();
}

function difference(diff, place) {
  if (!diff?.lines.length) return el("p.faint", t(diff ? "editor.unchanged" : "editor.no_git"));
  const tones = { "+": "good", "-": "error", "@": "hunk" };
  const goal = (skill) => skill ?? t("report.nowhere");
  const move = ({ text, before, after }) => el("li", el("q", text), el("small", `${goal(before)} → ${goal(after)}`));
  return [
    diff.changes.map((each) => entry(each, place(each))),
    el(".diff", diff.lines.map((line) => el(`div.${tones[line[0]] ?? "same"}`, line))),
    diff.moved.length > 0 && [el("h3", t("report.moved")), el("ul.values", diff.moved.map(move))],
  ];
}
