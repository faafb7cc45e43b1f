// The editor's first view: the files, a new skill, a spreadsheet's import, and Propose.

import { button, el, fill, problem } from "./dom.js";
import { dialog, field, fileLink } from "./editor-parts.js";
import { read } from "./files.js";
import { call, t } from "./server.js";

const KINDS = ["answer", "faq", "tool", "rest"];
const MAX_PREVIEW = 5000;
const failing = (title) => (error) => dialog(title, problem(error.message));

/** Fills `view` with the list of files and the actions. `offer` opens a draft that is not saved yet. */
export async function homeView(view, offer) {
  const actions = el(
    ".actions",
    button(".primary", t("editor.new.title"), () => start(offer).catch(failing(t("editor.new.title")))),
    button("", t("editor.import.title"), () => importSheet().then(() => homeView(view, offer))),
    button("", t("editor.propose.title"), propose),
  );
  const files = await call("editor/files");
  fill(view, el("header.top", el(".title", el("h1", t("nav.editor")), actions), el("p.faint", t("editor.pick"))), el(".files", files.map(fileLink)));
}

async function start(offer) {
  const choices = await call("editor/new");
  const name = el("input", { required: true, maxLength: 80 });
  const calls = el("select");
  const more = el("div");
  let kind = KINDS[0];
  const choose = (chosen) => {
    kind = chosen;
    fill(calls, (choices[kind] ?? []).map((each) => el("option", each)));
    fill(more, choices[kind] && field(t(`editor.new.calls.${kind}`), calls));
  };
  const option = (each) => {
    const disabled = choices[each]?.length === 0;
    const radio = el("input", { type: "radio", name: "kind", checked: each === kind, disabled, onchange: () => choose(each) });
    return el("label.tick", radio, el("span", t(`editor.new.kind.${each}`), el("small", t(`editor.new.${disabled ? "lacking" : "about"}.${each}`))));
  };
  const content = [field(t("editor.new.name"), name, t("editor.new.name_hint")), el(".choices", KINDS.map(option)), more];
  const draft = await dialog(t("editor.new.title"), content, t("editor.new.start"), () => call("editor/new", { kind, name: name.value, calls: calls.value }));
  if (draft) offer(draft);
}

async function importSheet() {
  const chooser = el("input", { type: "file", required: true, accept: ".xlsx,.xlsm,.csv,.tsv,.txt" });
  const name = el("input");
  const title = t("editor.import.title");
  const content = [field(t("editor.import.file"), chooser, t("editor.import.help")), field(t("editor.new.name"), name, t("editor.import.name_hint"))];
  let sheet;
  const preview = await dialog(title, content, t("editor.import.preview"), async () => {
    const upload = await read(chooser.files[0]);
    sheet = { file: upload.name, base64: upload.base64, name: name.value.trim() };
    return call("editor/import", sheet);
  });
  if (!preview) return;
  const shown = ({ file, text }) => [el("h3", el("code", file)), el("pre", text.slice(0, MAX_PREVIEW), text.length > MAX_PREVIEW && "…")];
  const summary = [el("ul.remarks", preview.remarks.map((each) => el("li", each))), preview.files.map(shown)];
  const keep = () => call("editor/import", { ...sheet, is_kept: true });
  if (await dialog(title, summary, preview.files.length > 0 && t("editor.import.keep"), keep)) dispatchEvent(new Event("saved"));
}

export async function propose() {
  const heading = t("editor.propose.title");
  const files = await call("editor/proposal").catch(failing(heading));
  if (!files) return;
  if (!files.length) return dialog(heading, el("p", t("editor.unchanged")));
  const title = el("input", { required: true, maxLength: 200 });
  const boxes = files.map((value) => el("input", { type: "checkbox", checked: true, value }));
  const content = [el("p.faint", t("editor.propose.help")), field(t("editor.propose.what"), title), el(".choices", boxes.map((box) => el("label.tick", box, el("code", box.value))))];
  const commit = () => call("editor/proposal", { title: title.value, files: boxes.filter((box) => box.checked).map((box) => box.value) });
  const done = await dialog(heading, content, t("editor.propose.commit"), commit);
  if (!done) return;
  const steps = el(
    "ol",
    el("li", t("editor.propose.push"), el("pre", `git push -u origin ${done.branch}`)),
    el("li", t("editor.propose.open"), done.link && [" ", el("a", { href: done.link, target: "_blank", rel: "noreferrer" }, done.link)]),
  );
  dialog(heading, [el("p", t("editor.propose.done", done)), steps, el("details", el("summary", t("editor.propose.report")), el("pre", done.report))]);
}
