// A form from a contract. Values are sent as they were typed, and only the contract judges them.

import { button, el, fill, freshId, problem, rendered } from "./dom.js";
import { statusBadge } from "./explanation.js";
import { t, turn } from "./server.js";

const TYPES = { secret: "password", date: "date", month: "month", time: "time", datetime: "datetime-local", phone: "tel" };
const KEYBOARDS = { integer: "numeric", number: "decimal", email: "email", url: "url" };

export function skillForm(skill, { fields, rules }) {
  const controls = new Map(fields.map((field) => [field.name, control(field)]));
  const result = el(".result", { role: "status" });
  const inputs = el("fieldset", [...controls.values()].map((each) => each.node), el("button.primary", t("form.run")));

  async function run(body) {
    const working = (text) => fill(result, el("p.working", el("i"), text));
    working(t("chat.working"));
    inputs.disabled = true;
    try {
      show(await turn(`skills/${encodeURIComponent(skill.id)}`, body, { progress: working }), body.params);
    } catch (error) {
      // The same id again, so that a run that did happen is not repeated.
      fill(result, problem(error.message), button("", t("retry"), () => run(body)));
    }
    inputs.disabled = false;
    result.scrollIntoView({ block: "nearest" });
  }

  function show(answer, params) {
    const { status, asking } = answer.turn;
    const asked = controls.get(asking);
    const confirm = () => run({ params, confirmed: answer.question, id: freshId() });
    const choose = (choice) => button("", choice, () => (asked.write(choice), oninput()));
    const actions =
      status === "confirm"
        ? [button(".primary", t("answer.confirm.0"), confirm), button("", t("answer.cancel.0"), () => fill(result))]
        : asked ? answer.choices.map(choose) : [];
    // To a run, a question is a failure. Here someone can answer it.
    const outcome = statusBadge(asked ? { status: "ask" } : answer.turn);
    fill(result, outcome, rendered(".prose", answer.html), actions.length > 0 && el(".options", actions));
    asked?.node.classList.add("refused");
    if (status === "done") for (const each of controls.values()) if (each.isSecret) each.write("");
  }

  const onsubmit = (event) => {
    event.preventDefault();
    const given = [...controls].map(([name, each]) => [name, each.read()]).filter(([, value]) => value.length);
    oninput();
    run({ params: Object.fromEntries(given), id: freshId() });
  };
  // A yes is for the values that were shown, so an edit takes the question back.
  function oninput() {
    fill(result);
    for (const each of controls.values()) each.node.classList.remove("refused");
  }
  const notes = (fields.length ? rules : [t("form.nothing")]).map((text) => el("p.faint", text));
  return el("form.panel.run", { onsubmit, oninput, autocomplete: "off" }, el("h2", t("form.title")), notes, inputs, result);
}

function control(field) {
  const { name, kind, many, choices, required, is_looked_up } = field;
  const isSecret = kind === "secret";
  const hasLines = many && !isSecret && !choices.length && kind !== "object";
  const hints = [field.hint, hasLines && t("form.lines"), is_looked_up && t("form.looked_up"), field.default && t("form.default", { value: field.default })];
  const caption = el("span", field.label, !required && !is_looked_up && el("em", t("terms.optional")));
  const hint = hints.some(Boolean) && el("small", hints.filter(Boolean).join(" · "));
  if (many && choices.length) {
    const boxes = choices.map(([value]) => el("input", { type: "checkbox", name, value }));
    const labels = boxes.map((box, place) => el("label", box, choices[place][1]));
    return {
      node: el(".field", { role: "group", ariaLabel: field.label }, caption, el(".boxes", labels), hint),
      read: () => boxes.filter((box) => box.checked).map((box) => box.value),
      write: (value) => boxes.forEach((box) => (box.checked ||= box.value === value)),
    };
  }
  const typed = { name, required, placeholder: field.example ? t("form.example", { value: field.example }) : "" };
  const input = choices.length
    ? el("select", { name, required }, el("option"), choices.map(([value, label]) => el("option", { value }, label)))
    : hasLines || kind === "text" || kind === "object"
      ? el("textarea", { ...typed, rows: 3 })
      : el("input", { ...typed, type: TYPES[kind] ?? "text", inputMode: KEYBOARDS[kind] ?? "", autocomplete: isSecret ? "new-password" : "off" });
  return {
    node: el("label.field", caption, input, hint),
    read: () => (hasLines ? input.value.split("\n").filter((line) => line.trim()) : input.value),
    write: (value) => (input.value = value),
    isSecret,
  };
}
