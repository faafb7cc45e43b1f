// The list of skills, and one skill's card.

import { badge, el, fill, problem, rendered } from "./dom.js";
import { skillForm } from "./form.js";
import { session, t, visible } from "./server.js";

const LEVELS = ["error", "warning", "info"];
const MAX_TILES = 300;
const MAX_FINDINGS = 200;
// Findings arrive late, so the view that is shown puts here how to draw them.
let redraw = () => {};
addEventListener("findings", () => redraw());

/** Returns [heading, skills] for each group, with the ungrouped skills last. */
export function byGroup(skills) {
  const groups = [...new Set(skills.map((skill) => skill.group))].sort((a, b) => !a - !b || a.localeCompare(b));
  const named = (group) => group || (groups.length > 1 ? t("catalog.ungrouped") : "");
  return groups.map((group) => [named(group), skills.filter((skill) => skill.group === group)]);
}

const findingsOf = (file) => (session.findings ?? []).filter((finding) => finding.file === file);
export const editorLink = (file) => `#/editor/${encodeURIComponent(file)}`;

export function findingsBadge(file) {
  const findings = findingsOf(file);
  const worst = LEVELS.find((level) => findings.some((finding) => finding.level === level));
  return worst && el(`span.badge.${worst}`, { title: t("skills.findings") }, findings.length);
}

/** A finding or a change, as in the HTML report. */
export function entry({ level, rule, message, fix }, place) {
  return el(
    `article.entry.${level}`,
    el("header.place", badge("", t(`level.${level}`)), place, el("p", el("code", rule))),
    el("p", message),
    fix && el("p.fix", t("report.fix", { fix })),
  );
}

function findingsSection(findings) {
  const place = ({ file, line }) => {
    const isEditable = session.project.can_edit && /skill\.md$/i.test(file);
    return el(isEditable ? "a" : "span", isEditable ? { href: editorLink(file) } : {}, el("code", `${file}:${line}`));
  };
  const worstFirst = findings.toSorted((a, b) => LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level));
  return findings.length > 0 && [
    el("h2", t("report.counted", { heading: t("skills.findings"), count: findings.length })),
    worstFirst.slice(0, MAX_FINDINGS).map((finding) => entry(finding, place(finding))),
  ];
}

function traits(skill) {
  return el(
    ".badges",
    badge("", `v${skill.version}`),
    skill.writes ? badge("warning", t("catalog.writes")) : badge("good", t("catalog.reads")),
    skill.confirms && badge("info", t("catalog.confirms")),
    skill.kind === "free-form" && badge("accepted", t("catalog.free_form")),
  );
}

export function listView() {
  const view = el(".sheet");
  const tile = (skill) =>
    el("a.tile", { href: `#/skills/${encodeURIComponent(skill.id)}` }, el("h3", skill.title, findingsBadge(skill.file)), el("p", skill.description), traits(skill));
  redraw = () => {
    const { skills } = session.project;
    const isClean = session.findings?.length === 0;
    fill(
      view,
      el("header.top", el("h1", t("catalog.title")), el("p.faint", t("catalog.count", { count: skills.length }), isClean && ` · ${t("skills.clean")}`)),
      byGroup(skills.slice(0, MAX_TILES)).map(([group, members]) => [el("h2", group), el(".tiles", members.map(tile))]),
      skills.length > MAX_TILES && el("p.faint", t("nav.more", { count: skills.length - MAX_TILES })),
      findingsSection(session.findings ?? []),
    );
  };
  redraw();
  return view;
}

export function skillView(id) {
  const view = el(".sheet");
  const findings = el("section");
  const draw = ({ skill, card, form }) => {
    const actions = el(
      ".actions",
      el("a.button", { href: `#/chat/${encodeURIComponent(skill.id)}` }, t("skills.chat")),
      session.project.can_edit && el("a.button", { href: editorLink(skill.file) }, t("skills.edit")),
    );
    const top = el("header.top", el(".title", el("h1", skill.title), el("code", skill.id), actions), el("p.plain", skill.description), traits(skill));
    fill(view, top, el(".columns", el(".card", findings, rendered("", card)), form ? skillForm(skill, form) : el("p.panel.run.faint", t("form.chat_only"))));
    if (!view.isConnected) return;
    redraw = () => fill(findings, findingsSection(findingsOf(skill.file)));
    redraw();
  };
  const fail = (error) => fill(view, problem(error.code === "NOT_FOUND" ? t("skills.missing") : error.message));
  visible(`skills/${encodeURIComponent(id)}`).then(draw, fail);
  return view;
}
