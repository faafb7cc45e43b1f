// What the editor's views draw.

import { button, el, fill, problem, working } from "./dom.js";
import { t } from "./server.js";
import { editorLink } from "./skills.js";

const LIVE = { runs: "good", new: "info", idle: "warning", kept: "warning", offline: "error" };

export const pending = () => working(t("editor.checking"));
export const fileLink = (file) => el("a", { href: editorLink(file) }, el("code", file));
export const field = (label, input, hint) => el("label.field", el("span", label), input, hint && el("small", hint));

/**
 * Opens a dialog, whose button has this `label`. Resolves to what `act` gives once that is pressed, and to nothing if
 * the dialog is closed. A failure of `act` keeps it open.
 */
export function dialog(title, content, label, act = () => true) {
  return new Promise((resolve) => {
    const complaint = el("div");
    const submit = label && el("button.primary", label);
    async function onsubmit(event) {
      event.preventDefault();
      submit.disabled = true;
      try {
        resolve(await act());
        box.close();
      } catch (error) {
        fill(complaint, problem(error.message));
      }
      submit.disabled = false;
    }
    const actions = el(".actions", button("", t("editor.close"), () => box.close()), submit);
    function onclose() {
      box.remove();
      resolve();
    }
    const box = el("dialog.panel.wide", { onclose }, el("form", { onsubmit }, el("h2", title), content, complaint, actions));
    document.body.append(box);
    box.showModal();
  });
}

export function liveState({ state, offline = [], notes = [] }) {
  const others = offline.length > 0 && el("p.error", t("editor.live.others"), offline.map((file) => [" ", fileLink(file)]));
  return [el(`p.${LIVE[state]}`, t(`editor.live.${state}`)), others, notes.map((note) => el("p.warning", note))];
}

export function stopping(skills) {
  const names = skills.map(({ id, title }) => el("li", title, " ", el("code", id)));
  return names.length > 0 && el(".problem.stops", t("editor.stops"), el("ul", names));
}

/** Both texts, each with the lines marked that the other lacks. */
export function conflict(theirs, mine) {
  const side = (name, text, other) => {
    const known = new Set(other.split("\n"));
    const lines = el(".diff", text.split("\n").map((line) => el(known.has(line) ? "div" : "div.warning", line || " ")));
    requestAnimationFrame(() => (lines.scrollTop = (lines.querySelector(".warning")?.offsetTop ?? 0) - 40));
    return el(`section.${name}`, el("h3", t(`editor.${name}`)), lines);
  };
  return el(".versions", side("theirs", theirs, mine), side("mine", mine, theirs));
}

export function changedLines(lines) {
  const tones = { "+": "good", "-": "error", "@": "hunk" };
  return el(".diff", lines.map((line) => el(`div.${tones[line[0]] ?? "same"}`, line)));
}

export function moves(heading, moved) {
  const goal = (skill) => skill ?? t("report.nowhere");
  const move = ({ text, times, before, after }) => el("li", el("q", text), el("small", `${goal(before)} → ${goal(after)}`, times > 1 && ` ×${times}`));
  return moved.length > 0 && [el("h3", heading), el("ul.values", moved.map(move))];
}

export function difference(diff, entries) {
  if (!diff?.lines.length) return el("p.faint", t(diff ? "editor.unchanged" : "editor.no_git"));
  return [entries(diff.changes), changedLines(diff.lines), moves(t("report.moved"), diff.moved)];
}
