// The controls of a form. Each has its `node`, and can `read` its value, `write` a choice and `find` the control at a path.

import { button, el, fill, problem } from "./dom.js";
import { chip, readFiles } from "./files.js";
import { t } from "./server.js";

const TYPES = { secret: "password", date: "date", month: "month", time: "time", datetime: "datetime-local", phone: "tel" };
const KEYBOARDS = { integer: "numeric", number: "decimal", email: "email", url: "url" };

const isEmpty = (value) => !Object.keys(value).length;
const edited = (node) => node.dispatchEvent(new Event("input", { bubbles: true }));

/** Controls side by side, whose values make one object. Only the contract says what is lacking. */
export function group(fields) {
  const controls = new Map(fields.map((field) => [field.name, control(field)]));
  return {
    nodes: [...controls.values()].map((each) => each.node),
    read: () => Object.fromEntries([...controls].map(([name, each]) => [name, each.read()]).filter(([, value]) => !isEmpty(value))),
    find: ([name, ...rest]) => (rest.length ? controls.get(name)?.find?.(rest) : controls.get(name)),
    forgetSecrets: () => controls.forEach((each) => each.isSecret && each.write("")),
  };
}

function control(field) {
  const { kind, many, choices } = field;
  if (field.fields?.length) return many ? lines(field) : record(field);
  if (kind === "file") return files(field);
  return many && choices.length ? boxes(field) : single(field);
}

function caption({ label, required, is_looked_up }, tag = "span") {
  return el(tag, label, !required && !is_looked_up && el("em", t("terms.optional")));
}

function hint(field, extra) {
  const hints = [
    field.hint,
    extra,
    field.is_looked_up && t("form.looked_up"),
    field.is_worked_out && t("form.worked_out"),
    field.default && t("form.default", { value: field.default }),
  ];
  return hints.some(Boolean) && el("small", hints.filter(Boolean).join(" · "));
}

function record(field) {
  const { nodes, read, find } = group(field.fields);
  return { node: el("fieldset.record", caption(field, "legend"), hint(field), nodes), read, find };
}

/** A control for a list of records, to which lines can be added. */
function lines(field) {
  let rows = [];
  const list = el("");
  function draw() {
    rows.forEach((row, place) => (row.title.textContent = t("form.line", { label: field.label, number: place + 1 })));
    fill(list, rows.map((row) => row.node));
  }
  function add() {
    const row = { ...group(field.fields), title: el("span") };
    const remove = button(".quiet", t("form.remove"), () => {
      rows = rows.filter((each) => each !== row);
      draw();
      edited(list);
    });
    row.node = el("fieldset.record", el("legend", row.title, remove), row.nodes);
    rows.push(row);
    draw();
    return row;
  }
  if (field.required) add();
  const more = button(".add", t("form.add"), () => {
    add().node.querySelector("input, select, textarea")?.focus();
    edited(list);
  });
  return {
    node: el(".field", { role: "group", ariaLabel: field.label }, caption(field), hint(field), list, more),
    // A blank line goes, so that the server's numbers are those on the screen.
    read() {
      const filled = rows.filter((row) => !isEmpty(row.read()));
      if (filled.length && filled.length < rows.length) {
        rows = filled;
        draw();
      }
      return filled.map((row) => row.read());
    },
    write: (value, label) => (rows.find((row) => isEmpty(row.read())) ?? add()).find([field.fields[0].name]).write(value, label),
    find: ([place, ...rest]) => (rest.length ? rows[place]?.find(rest) : rows[place]),
    takesSeveral: true,
  };
}

function files(field) {
  let held = [];
  const chips = el(".chips");
  const endings = field.endings.map((ending) => `.${ending}`);
  const draw = (complaint) => fill(chips, held.map((file) => chip(file, () => remove(file))), complaint && problem(complaint));
  function remove(file) {
    held = held.filter((each) => each !== file);
    draw();
    edited(chips);
  }
  async function onchange() {
    const chosen = [...input.files];
    const kept = field.many ? held : [];
    input.value = "";
    try {
      held = [...kept, ...(await readFiles(chosen, kept))];
      draw();
    } catch (error) {
      draw(error.message);
    }
  }
  const input = el("input", { type: "file", name: field.name, hidden: true, multiple: field.many, accept: endings.join(), onchange });
  const choose = button(".add", t(field.many ? "chat.attach" : "form.attach"), () => input.click());
  return {
    node: el(".field", { role: "group", ariaLabel: field.label }, caption(field), chips, input, choose, hint(field, endings.join(" "))),
    read: () => (field.many ? held : (held[0] ?? "")),
  };
}

function boxes(field) {
  const inputs = field.choices.map(([value]) => el("input", { type: "checkbox", name: field.name, value }));
  const labels = inputs.map((box, place) => el("label", box, field.choices[place][1]));
  return {
    node: el(".field", { role: "group", ariaLabel: field.label }, caption(field), el(".boxes", labels), hint(field)),
    read: () => inputs.filter((box) => box.checked).map((box) => box.value),
    write: (value) => inputs.forEach((box) => (box.checked ||= box.value === value)),
    takesSeveral: true,
  };
}

function inputFor(field, hasLines) {
  const { name, kind, choices, required: ariaRequired } = field;
  if (choices.length) return el("select", { name, ariaRequired }, el("option"), choices.map(([value, label]) => el("option", { value }, label)));
  const shared = { name, ariaRequired, placeholder: field.example ? t("form.example", { value: field.example }) : "" };
  if (hasLines || kind === "text" || kind === "object") return el("textarea", { ...shared, rows: 3 });
  const autocomplete = kind === "secret" ? "new-password" : "off";
  return el("input", { ...shared, type: TYPES[kind] ?? "text", inputMode: KEYBOARDS[kind] ?? "", autocomplete });
}

/** A control with one input. Several values go in it one on each line. */
function single(field) {
  const { kind, many, choices } = field;
  const isSecret = kind === "secret";
  const hasLines = many && !isSecret && kind !== "object";
  const input = inputFor(field, hasLines);
  const read = () => (hasLines ? input.value.split("\n").filter((line) => line.trim()) : input.value);
  // The field holds a row's id, which says nothing by itself.
  const labels = new Map();
  const picked = el("small.picked");
  input.oninput = () => fill(picked, [read()].flat().map((value) => labels.get(value)).filter(Boolean).join(" · "));
  return {
    node: el("label.field", caption(field), input, picked, hint(field, hasLines && t("form.lines"))),
    read,
    write(value, label) {
      if (label !== value && !choices.length) labels.set(value, label);
      input.value = hasLines ? [...read(), value].join("\n") : value;
      input.oninput();
    },
    isSecret,
    takesSeveral: hasLines,
  };
}
