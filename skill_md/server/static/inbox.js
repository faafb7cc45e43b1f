// The messages at which conversations went badly. Each can become an edit, which is replayed before it is saved.

import { badge, button, el, fill, problem } from "./dom.js";
import { changedLines, dialog, field, fileLink, moves, pending } from "./editor-parts.js";
import { call, t } from "./server.js";

const KINDS = ["trigger", "not_for", "off_topic", "test"];
const PERIODS = [1, 7, 30];
const PAUSE_MS = 350;
let days = 7;

export function inboxView() {
  const view = el(".sheet.inbox");
  const list = el("div");
  function choose(period) {
    days = period;
    load();
  }
  function load() {
    const period = (each) => el("button", { type: "button", ariaPressed: each === days, onclick: () => choose(each) }, t("inbox.days", { days: each }));
    fill(view, el("header.top", el(".title", el("h1", t("nav.inbox")), el(".actions", el(".switch", PERIODS.map(period)))), el("p.faint", t("inbox.help"))), list);
    fill(list, pending());
    const asked = days;
    const draw = ({ groups, skills }) => (groups.length ? groups.map((each) => group(each, skills)) : el("p.panel.faint", t("inbox.empty")));
    call(`editor/inbox?days=${days}`).then(draw, (error) => problem(error.message)).then((content) => asked === days && fill(list, content));
  }
  load();
  return view;
}

function group({ kind, skill, count, messages }, skills) {
  const title = skills.find((each) => each.id === skill)?.title ?? skill;
  return el("section.panel.group", el("header.badges", badge("warning", kind), title && el("strong", title), el("small", t("inbox.count", { count }))), messages.map((each) => row(each, skills)));
}

function row(message, skills) {
  const talk = el(".exchanges");
  const outcome = el("div", { role: "status" });
  const exchanges = (turns) => turns.map(({ text, reply }) => [el(".said", text), el("p.bubble.plain", reply)]);
  async function ontoggle({ target }) {
    if (!target.open) return;
    fill(talk, await call(`editor/conversation?trace=${message.trace_id}`).then(exchanges, (error) => problem(error.message)));
  }
  const when = new Date(message.at * 1000).toLocaleString(document.documentElement.lang, { dateStyle: "medium", timeStyle: "short" });
  async function make(kind) {
    const file = await suggest(kind, message, skills);
    if (file) fill(outcome, badge("good", t("inbox.saved")), " ", fileLink(file));
  }
  return el(
    "article.troubled",
    el("p", message.text, message.times > 1 && el("small", ` ×${message.times}`)),
    el("details", { ontoggle }, el("summary", t("inbox.conversation"), " · ", when), talk),
    el(".actions", KINDS.map((kind) => button("", t(`inbox.make.${kind}`), () => make(kind)))),
    outcome,
  );
}

/** Opens the dialog for an edit, and resolves to the file that it saved. Only words whose replay is on the screen can be saved. */
function suggest(kind, message, skills) {
  const text = el("input", { value: message.impersonal, required: true });
  const skill = el("select", skills.map(({ id, title }) => el("option", { value: id, selected: id === message.suggested }, title)));
  const result = el(".replay");
  let edited, timer;
  const allowSave = () => (result.closest("form").querySelector(".primary").disabled = !edited);
  function replay(pause) {
    edited = null;
    allowSave();
    fill(result, pending());
    clearTimeout(timer);
    const thisTimer = setTimeout(async () => {
      const answer = await call("editor/replay", { kind, text: text.value, skill: kind === "off_topic" ? null : skill.value, days }).catch((error) => error);
      if (thisTimer !== timer) return; // a later replay has begun
      ({ edited } = answer);
      fill(result, edited ? effect(answer) : problem(answer.message));
      allowSave();
    }, pause);
    timer = thisTimer;
  }
  text.oninput = skill.onchange = () => replay(PAUSE_MS);
  async function save() {
    const { file } = edited;
    await call("editor/file", edited, "PUT").catch((error) => {
      if (error.code === "FILE_CHANGED") setTimeout(replay);
      throw error;
    });
    dispatchEvent(new Event("saved"));
    return file;
  }
  const content = [el("p.faint", t(`inbox.about.${kind}`)), field(t("inbox.text"), text, t("inbox.text_hint")), kind !== "off_topic" && field(t("inbox.skill"), skill), result];
  const saved = dialog(t(`inbox.make.${kind}`), content, t("editor.save"), save);
  replay(0);
  return saved;
}

function effect({ gains, moves: moved, replayed, lines, edited }) {
  const verdict = el(`p.verdict.${moved.count ? "warning" : "good"}`, t("inbox.replayed", { replayed, gains: gains.count, moves: moved.count }));
  return [verdict, moves(t("inbox.gains"), gains.rows), moves(t("inbox.moves"), moved.rows), el("h3", el("code", edited.file)), changedLines(lines)];
}
