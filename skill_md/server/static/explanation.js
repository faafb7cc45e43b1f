// Why a turn went as it did.

import { badge, el } from "./dom.js";
import { session, t } from "./server.js";

const TONES = { done: "good", ask: "info", clarify: "info", confirm: "warning", handoff: "accepted", error: "error", unreached: "error", unknown: "warning", wrote: "warning" };
const WAITS = { value: "ask", confirmation: "confirm", change: "ask", skill: "clarify" };

/** The badges for what came of an answer's turn and, after a detour, for what is still open. */
export function statusBadges({ turn: { status, error, handoff, question } }) {
  // "Failed" invites a second try, so a turn that has written, or may have, gets a warning in its place.
  const isUnknown = error?.base === "OUTCOME_UNKNOWN" || handoff?.reached === null;
  const warning = isUnknown ? "unknown" : error?.wrote && ["error", "handoff"].includes(status) && "wrote";
  const isReplaced = (status === "error" && warning) || handoff?.reached === null;
  const outcome = handoff?.reached === false ? "unreached" : status;
  const stillOpen = !Object.values(WAITS).includes(status) && WAITS[question?.kind];
  return [warning, !isReplaced && outcome, stillOpen].filter(Boolean).map((name) => badge(TONES[name], t(`status.${name}`)));
}

const titleOf = (id) => session.project.skills.find((skill) => skill.id === id)?.title ?? id;

function handoffOutcome({ skill, reached }) {
  if (!skill) return "nobody";
  if (reached === null) return "unsure";
  return reached ? "reached" : "unreached";
}

export function explanation({ turn, values, output, asking }) {
  const { by, confidence, candidates, excluded = [] } = turn.route;
  const part = (heading, ...content) => el("section", el("h3", heading), content);
  const candidate = ({ skill, score }) =>
    el(
      `li${skill === turn.skill ? ".chosen" : ""}`,
      el("span", titleOf(skill)),
      el("code", score.toFixed(2)),
      el("progress", { max: 1, value: Math.max(score, 0), ariaHidden: true }),
    );
  const value = (each) => el("li", el("span.faint", each.label), el("strong", each.value), el("small", t(`why.source.${each.source}`)));
  const fact = (name, text) => [el("dt", t(`explain.${name}`)), el("dd", el("code", String(text)))];
  return el(
    ".reasons",
    el(
      "section",
      el(".badges", statusBadges({ turn }), turn.version && badge("", `${turn.skill} v${turn.version}`)),
      (turn.skill ? by : !turn.handoff) && el("p", t(`why.by.${turn.skill ? by : "nobody"}`, { skill: titleOf(turn.skill) })),
      turn.handoff && el("p", t(`explain.${handoffOutcome(turn.handoff)}`, { skill: titleOf(turn.handoff.skill) })),
      excluded.filter((skill) => skill !== turn.skill).map((skill) => el("p", t("explain.excluded", { skill: titleOf(skill) }))),
      turn.error && el("p.problem", t("why.error", turn.error)),
    ),
    candidates.length > 0 &&
      part(
        [t("explain.candidates"), el("small", t("explain.confidence", { confidence: confidence.toFixed(2) }))],
        el("ol.candidates", candidates.map(candidate)),
      ),
    values.length > 0 && part(t("explain.values"), el("ul.values", values.map(value))),
    output && el("details", el("summary", t("explain.output")), el("pre", el("code", output))),
    el("dl", asking && fact("asking", asking), fact("llm_calls", turn.llm_calls), fact("trace", turn.trace_id)),
  );
}
