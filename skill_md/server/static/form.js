// A form from a contract. Values are sent as they were typed, and only the contract judges them.

import { group } from "./controls.js";
import { answerButton, button, doubt, el, fill, freshId, problem, rendered, working } from "./dom.js";
import { statusBadges } from "./explanation.js";
import { checkTotal, Upload } from "./files.js";
import { t, turn } from "./server.js";

function uploadsIn(value) {
  if (value instanceof Upload) return [value];
  return typeof value === "object" ? Object.values(value).flatMap(uploadsIn) : [];
}

// A form that waits for its outcome is kept, so that whoever comes back to it can't run it a second time unawares.
const running = new Map();

export function skillForm(skill, { fields, rules }) {
  if (running.has(skill.id)) return running.get(skill.id);
  const controls = group(fields);
  const result = el(".result", { role: "status" });
  const inputs = el("fieldset", controls.nodes, el("button.primary", t("form.run")));
  const controlAt = (path) => controls.find(path.match(/[^.[\]]+/g));

  async function run(body) {
    const listeners = { progress: (text) => fill(result, working(text)), doubt: () => fill(result, doubt(t("doubt"))) };
    listeners.progress(t("chat.working"));
    inputs.disabled = true;
    running.set(skill.id, form);
    try {
      show(await turn(`skills/${encodeURIComponent(skill.id)}`, body, listeners), body.params);
    } catch (error) {
      fill(result, problem(error.message), error.code !== "UNKNOWN" && button("", t("retry"), () => run(body)));
    }
    running.delete(skill.id);
    inputs.disabled = false;
    (inputs.querySelector(".refused > .problem") ?? result).scrollIntoView({ block: "nearest" });
  }

  function show(answer, params) {
    const { status, asking, reply } = answer.turn;
    const asked = asking && controlAt(asking);
    const confirm = () => run({ params, confirmed: answer.question, id: freshId() });
    const choice = ({ value, label }) =>
      answerButton(label, ({ target }) => {
        asked.write(value, label);
        unmark(asked.node);
        // Where several may be picked, the others stay on offer.
        if (asked.takesSeveral) target.disabled = true;
        else fill(result);
      });
    let actions = [];
    if (status === "confirm") actions = [answerButton(t("answer.yes.0"), confirm, { isYes: true }), answerButton(t("answer.no.0"), () => fill(result))];
    else if (asked) actions = answer.choices.map(choice);
    const isAtField = asked && !actions.length;
    const problems = isAtField ? { [asking]: reply, ...answer.problems } : answer.problems;
    for (const [path, why] of Object.entries(problems ?? {})) mark(controlAt(path)?.node, why);
    asked?.node.classList.add("refused");
    // To a run, a question is a failure. Here someone can answer it.
    const outcome = statusBadges(asked ? { turn: { status: "ask" } } : answer);
    const message = isAtField ? el("p", t("form.mend")) : rendered(".prose", answer.html);
    fill(result, outcome, message, actions.length > 0 && el(".options", actions));
    if (status === "done") controls.forgetSecrets();
  }

  const onsubmit = (event) => {
    event.preventDefault();
    const params = controls.read();
    inputs.querySelectorAll(".refused").forEach(unmark);
    try {
      checkTotal(uploadsIn(params));
      run({ params, id: freshId() });
    } catch (error) {
      fill(result, problem(error.message));
    }
  };
  // A yes is for the values that were shown, so an edit takes the question back.
  const oninput = ({ target }) => {
    fill(result);
    unmark(target.closest(".refused"));
  };
  const notes = (fields.length ? rules : [t("form.nothing")]).map((text) => el("p.faint", text));
  const form = el("form.panel.run", { onsubmit, oninput, autocomplete: "off" }, el("h2", t("form.title")), notes, inputs, result);
  return form;
}

function mark(node, why) {
  node?.classList.add("refused");
  node?.append(problem(why));
}

function unmark(node) {
  node?.classList.remove("refused");
  node?.querySelector(":scope > .problem")?.remove();
}
