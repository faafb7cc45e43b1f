// A form from a contract. Values are sent as they were typed, and only the contract judges them.

import { group } from "./controls.js";
import { button, el, fill, freshId, problem, rendered } from "./dom.js";
import { statusBadge } from "./explanation.js";
import { checkTotal, Upload } from "./files.js";
import { t, turn } from "./server.js";

const uploadsIn = (value) => (value instanceof Upload ? [value] : typeof value === "object" ? Object.values(value).flatMap(uploadsIn) : []);

export function skillForm(skill, { fields, rules }) {
  const controls = group(fields);
  const result = el(".result", { role: "status" });
  const inputs = el("fieldset", controls.nodes, el("button.primary", t("form.run")));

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
    const asked = asking && controls.find(asking.match(/[^.[\]]+/g));
    const confirm = () => run({ params, confirmed: answer.question, id: freshId() });
    // Where several may be picked, the others stay on offer.
    const choose = ({ value, label }) =>
      button("", label, ({ target }) => (asked.write(value, label), asked.takesSeveral ? (target.disabled = true) : oninput()));
    const actions =
      status === "confirm"
        ? [button(".primary", t("answer.confirm.0"), confirm), button("", t("answer.cancel.0"), () => fill(result))]
        : asked ? answer.choices.map(choose) : [];
    // To a run, a question is a failure. Here someone can answer it.
    const outcome = statusBadge(asked ? { status: "ask" } : answer.turn);
    fill(result, outcome, rendered(".prose", answer.html), actions.length > 0 && el(".options", actions));
    asked?.node.classList.add("refused");
    if (status === "done") controls.forgetSecrets();
  }

  const onsubmit = (event) => {
    event.preventDefault();
    const params = controls.read();
    oninput();
    try {
      checkTotal(uploadsIn(params));
      run({ params, id: freshId() });
    } catch (error) {
      fill(result, problem(error.message));
    }
  };
  // A yes is for the values that were shown, so an edit takes the question back.
  function oninput() {
    fill(result);
    for (const each of inputs.querySelectorAll(".refused")) each.classList.remove("refused");
  }
  const notes = (fields.length ? rules : [t("form.nothing")]).map((text) => el("p.faint", text));
  return el("form.panel.run", { onsubmit, oninput, autocomplete: "off" }, el("h2", t("form.title")), notes, inputs, result);
}
