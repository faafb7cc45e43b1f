// The frame: signing in, the side bar, and which view is shown.

import { chatView, restartChat } from "./chat.js";
import { button, el, fill, problem } from "./dom.js";
import { editorView, mayLeaveEditor } from "./editor.js";
import { inboxView } from "./inbox.js";
import { call, session, t, visible } from "./server.js";
import { byGroup, findingsBadge, listView, skillView } from "./skills.js";

const MAX_LINKS = 200;
const links = el(".links");
const search = el("input.search", { type: "search", oninput: drawLinks });
const stage = el("main");
let languages = {};
let shownHash = null;
// The name of a key that stopped working. Whoever signs in under it again finds the view as it was, with any unsaved text.
let interrupted = null;

async function start() {
  try {
    const { words, language, ...server } = await call("words");
    Object.assign(session, { words, language });
    languages = server.languages;
    document.documentElement.lang = language;
    if (server.needs_key && !session.key) return signIn();
    await loadProject();
    if (interrupted && interrupted !== session.project.key) return speakAs({});
    fill(document.body, el(".frame", sideBar(), stage));
    if (interrupted) markCurrent();
    else show();
    interrupted = null;
  } catch (error) {
    if (error.code === "KEY_NEEDED") return;
    if (error.code === "ROLE_NOT_HELD") return speakAs({});
    fill(document.body, el(".gate", el(".panel", problem(error.message), button(".primary", t("retry"), start))));
  }
}

async function loadProject() {
  session.project = await visible("project");
  document.title = `${session.project.name} · skill-md`;
  drawLinks();
  // A large project takes a while to check, and nothing waits for that.
  visible("findings").then((findings) => {
    session.findings = findings;
    drawLinks();
    dispatchEvent(new Event("findings"));
  }, console.warn);
}

function useKey(key) {
  session.key = key;
  sessionStorage.setItem("key", key);
  session.findings = null;
  if (interrupted) start();
  else speakAs({});
}

/** Starts the page afresh, with a new conversation, for this user and these roles. */
function speakAs(caller) {
  interrupted = null;
  session.caller = caller;
  sessionStorage.setItem("caller", JSON.stringify(caller));
  restartChat();
  start();
}

function signIn(complaint) {
  session.key = "";
  sessionStorage.removeItem("key");
  const key = el("input", { type: "password", required: true, autocomplete: "off", pattern: " *[!-~]+ *" });
  const onsubmit = (event) => {
    event.preventDefault();
    useKey(key.value.trim());
  };
  const form = el(
    "form.panel",
    { onsubmit },
    el("img", { src: "static/icon.svg", alt: "", width: 40, height: 40 }),
    el("h1", t("key.title")),
    el("p.faint", t("key.help")),
    el("label.field", el("span", t("key.label")), key),
    complaint && problem(complaint),
    el("button.primary", t("key.title")),
  );
  fill(document.body, el(".gate", form, languageSwitch()));
  key.focus();
}

function languageSwitch() {
  const choose = (language) => {
    session.language = language;
    localStorage.setItem("language", language);
    start();
  };
  const choices = Object.entries(languages).map(([code, name]) =>
    el("button", { type: "button", lang: code, ariaPressed: code === session.language, onclick: () => choose(code) }, name),
  );
  return el(".switch", { role: "group", ariaLabel: t("language") }, choices);
}

function sideBar() {
  const { name, key, can_edit, speaks_for_users } = session.project;
  const { user, roles = [] } = session.caller;
  const who = [user?.id ?? user ?? t("caller.anonymous"), ...roles].join(" · ");
  const views = ["chat", "skills", ...(can_edit ? ["editor", "inbox"] : [])];
  search.placeholder = search.ariaLabel = t("nav.search");
  return el(
    "aside.side",
    el(".brand", el("img", { src: "static/icon.svg", alt: "", width: 30, height: 30 }), el("strong", name)),
    el("nav.tabs", views.map((view) => el("a", { href: `#/${view}` }, t(`nav.${view}`)))),
    search,
    links,
    el(
      "footer",
      speaks_for_users ? el("button.who", { title: t("caller.title"), onclick: askCaller }, who) : el("span.who", key),
      languageSwitch(),
      key && button(".quiet", t("key.leave"), () => mayLeaveEditor() && useKey("")),
    ),
  );
}

/** Opens the dialog in which whoever may speak for users chooses one, and the roles. */
function askCaller() {
  const { user: before = "", roles: held = [] } = session.caller;
  const user = el("input", { value: typeof before === "string" ? before : JSON.stringify(before) });
  const roles = el("input", { value: held.join(", ") });
  const complaint = el("div");
  const field = (name, input) => el("label.field", el("span", t(`caller.${name}`)), input, el("small", t(`caller.${name}_hint`)));
  const onsubmit = async (event) => {
    event.preventDefault();
    const named = user.value.trim();
    const listed = roles.value.split(/[,，、]/).map((role) => role.trim()).filter(Boolean);
    try {
      const caller = { ...(named && { user: named.startsWith("{") ? JSON.parse(named) : named }) };
      // The server refuses roles that the key does not have.
      await call(`project?${new URLSearchParams(listed.map((role) => ["role", role]))}`);
      speakAs(listed.length ? { ...caller, roles: listed } : caller);
    } catch (error) {
      fill(complaint, problem(error.code ? error.message : t("caller.user_hint")));
    }
  };
  const actions = el(".actions", el("button.primary", t("caller.apply")), button("", t("caller.close"), () => dialog.close()));
  const heading = [el("h2", t("caller.title")), el("p.faint", t("caller.help"))];
  const form = el("form", { onsubmit }, heading, field("user", user), field("roles", roles), complaint, actions);
  const dialog = el("dialog.panel", { onclose: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
}

function drawLinks() {
  const wanted = search.value.trim().toLowerCase();
  const fits = (skill) => `${skill.id} ${skill.title} ${skill.description}`.toLowerCase().includes(wanted);
  const skills = session.project?.skills.filter(fits) ?? [];
  const link = (skill) => el("a", { href: `#/skills/${encodeURIComponent(skill.id)}` }, el("span", skill.title), findingsBadge(skill.file));
  fill(
    links,
    byGroup(skills.slice(0, MAX_LINKS)).map(([group, members]) => [group && el("h2", group), members.map(link)]),
    skills.length > MAX_LINKS && el("p.faint", t("nav.more", { count: skills.length - MAX_LINKS })),
    !skills.length && el("p.faint", t("skills.none")),
  );
  markCurrent();
}

function markCurrent() {
  const hash = location.hash || "#/chat";
  for (const link of document.querySelectorAll(".side a")) {
    link.ariaCurrent = `${hash}/`.startsWith(`${link.hash}/`) ? "page" : null;
  }
}

/** Draws the view that the address names, as in #/skills/refund. Any other address is the chat. */
function show() {
  shownHash = location.hash;
  const [, view, encoded = ""] = shownHash.split("/");
  // Unlike decodeURIComponent, this does not throw for a malformed address.
  const name = new URLSearchParams(`name=${encoded}`).get("name");
  const views = new Map([["skills", name ? skillView : listView]]);
  if (session.project.can_edit) views.set("editor", editorView).set("inbox", inboxView);
  const chosen = views.get(view) ?? chatView;
  fill(stage, chosen(name));
  stage.scrollTop = 0;
  stage.firstChild.dispatchEvent(new Event("shown"));
  markCurrent();
}

addEventListener("hashchange", () => {
  if (!stage.isConnected || location.hash === shownHash) return;
  if (!mayLeaveEditor()) {
    location.hash = shownHash;
    return;
  }
  show();
  loadProject().catch(console.warn);
});
addEventListener("keyless", () => {
  if (stage.isConnected) interrupted = session.project.key;
  signIn([t(stage.isConnected ? "key.stopped" : "key.wrong"), session.doubts > 0 && ` ${t("unknown")}`]);
});
addEventListener("saved", () => loadProject().catch(console.warn));
start();
