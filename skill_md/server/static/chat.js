// The conversation. It lives in this tab's memory only.

import { button, el, fill, freshId, problem, rendered } from "./dom.js";
import { explanation, statusBadge } from "./explanation.js";
import { chip, readFiles } from "./files.js";
import { session, t, turn } from "./server.js";

const MASK = "••••••";
const MAX_EXAMPLES = 6;
const log = el(".log", { role: "log" });
const beside = el("aside.why");
const input = el("input", { autocomplete: "off", enterKeyHint: "send" });
const sendButton = el("button.primary");
const tray = el(".chips.tray");
const chooser = el("input", { type: "file", multiple: true, hidden: true, onchange: () => (attach(chooser.files), (chooser.value = "")) });
const attachButton = button(".attach", "+", () => chooser.click());
let conversation, exchanges, explained, attached;

/** Where messages go. The editor has its own copy of this module, and points that at a draft. */
export const line = { turn: (message, listeners) => turn("chat", message, listeners) };

export function restartChat() {
  conversation = freshId();
  exchanges = [];
  explained = null;
  attached = [];
  input.value = "";
}
restartChat();

/** `skill` is one to start the message with. */
export function chatView(skill) {
  const onsubmit = (event) => {
    event.preventDefault();
    if (!(input.value.trim() || attached.length) || isBusy()) return;
    say(input.value, input.type === "password" ? MASK : input.value, true, attached.splice(0));
    input.value = "";
  };
  const { takes_files } = session.project;
  const takeFiles = (event, { files }) => files.length && (event.preventDefault(), attach(files));
  const dropping = takes_files && {
    ondragover: (event) => void (event.dataTransfer.types.includes("Files") && event.preventDefault()),
    ondrop: (event) => void takeFiles(event, event.dataTransfer),
    onpaste: (event) => void (event.clipboardData.types.includes("text/plain") || takeFiles(event, event.clipboardData)),
  };
  const restart = button(".quiet", t("chat.new"), () => (restartChat(), draw(), input.focus()));
  const composer = el("form.composer", { onsubmit }, takes_files && attachButton, input, sendButton);
  const talk = el("section.talk", dropping, el("header.bar", el("h1", t("nav.chat")), restart), log, tray, composer, takes_files && chooser);
  const view = el(".chat", talk, beside);
  if (skill) input.value = `/${skill} `;
  view.addEventListener("shown", () => (draw(), input.focus()));
  return view;
}

const isBusy = () => Boolean(exchanges.at(-1)?.isOpen);

async function attach(chosen) {
  try {
    attached.push(...(await readFiles([...chosen], attached)));
    drawTray();
  } catch (error) {
    drawTray(error.message);
  }
  input.focus();
}

function drawTray(complaint) {
  const remove = (file) => ((attached = attached.filter((each) => each !== file)), drawTray());
  fill(tray, attached.map((file) => chip(file, () => remove(file))), complaint && problem(complaint));
}

function say(text, label, isTyped = false, files = []) {
  // A yes is for the question on this screen, whatever the conversation has come to meanwhile.
  const reply_to = exchanges.findLast((each) => each.answer)?.answer.turn.trace_id;
  const message = { text, files, conversation, id: freshId(), reply_to };
  const exchange = { message, label, isTyped, files: files.map(({ name, size }) => ({ name, size })), picked: new Set() };
  exchanges.push(exchange);
  send(exchange);
}

/** A second try has the same id, so a turn that did run is not run again. */
async function send(exchange) {
  Object.assign(exchange, { isOpen: true, failure: null, progress: "", prose: "" });
  draw();
  const listeners = {
    progress: (text) => ((exchange.progress = text), drawOpen(exchange)),
    text: (text) => ((exchange.prose += text), drawOpen(exchange)),
  };
  try {
    exchange.answer = await line.turn(exchange.message, listeners);
    exchange.message = null;
    const { sensitive, skill, params } = exchange.answer.turn;
    if (exchange.isTyped && sensitive && (!skill || Object.values(params).includes(MASK))) exchange.label = MASK;
    if (exchanges.includes(exchange)) explained = exchange;
  } catch (error) {
    exchange.failure = error.message;
  }
  exchange.isOpen = false;
  draw();
  input.focus();
}

function draw() {
  const isSecret = exchanges.findLast((each) => each.answer)?.answer.turn.question?.secret;
  if (input.type === "password" && !isSecret) input.value = "";
  input.type = isSecret ? "password" : "text";
  input.placeholder = input.ariaLabel = t(isSecret ? "chat.secret" : "chat.message");
  Object.assign(sendButton, { textContent: t("chat.send"), disabled: isBusy() });
  attachButton.title = attachButton.ariaLabel = t("chat.attach");
  const said = ({ label, files }) => el(".said", label, files.length > 0 && el(".chips", files.map((file) => chip(file))));
  fill(log, exchanges.length ? exchanges.map((each) => [said(each), bubble(each)]) : welcome());
  drawTray();
  explain(explained);
  log.scrollTop = log.scrollHeight;
}

function explain(exchange) {
  explained = exchange;
  for (const each of exchanges) each.node.classList.toggle("explained", each === exchange);
  fill(beside, el("header.bar", el("h2", t("explain.title"))), exchange ? explanation(exchange.answer) : el("p.empty", t("explain.empty")));
}

function drawOpen(exchange) {
  const working = el("p.working", el("i"), exchange.progress || t("chat.working"));
  const isAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 80;
  fill(exchange.node, el(".bubble", exchange.prose ? el("p.plain", exchange.prose) : working));
  if (isAtEnd) log.scrollTop = log.scrollHeight;
}

function bubble(exchange) {
  const { answer, failure } = exchange;
  const isLast = exchange === exchanges.at(-1);
  exchange.node = el(".reply");
  if (failure) {
    fill(exchange.node, problem(failure), isLast && button("", t("retry"), () => send(exchange)));
  } else if (answer) {
    const buttons = answers(exchange, !isLast);
    const options = buttons.length > 0 && el(".options", buttons);
    const why = button(".quiet", t("chat.explain"), () => (explain(exchange), beside.scrollIntoView({ block: "nearest" })));
    fill(exchange.node, el(".bubble", rendered(".prose", answer.html), options), el(".meta", statusBadge(answer.turn), why));
  } else {
    drawOpen(exchange);
  }
  return exchange.node;
}

/** The ways to answer a question by a click. */
function answers({ answer, picked }, disabled) {
  const { kind, file, several } = answer.turn.question ?? {};
  const press = (name, label, onclick, more) => el(`button${name}`, { type: "button", disabled, onclick, ...more }, label);
  if (file) return [press("", t("chat.attach"), () => chooser.click())];
  if (!several || answer.options.length < 2) {
    return answer.options.map(({ label, say: text }, place) => press(kind === "confirmation" && !place ? ".primary" : "", label, () => say(text, label)));
  }
  const all = (key) => answer.options.filter((each) => picked.has(each)).map((each) => each[key]).join(", ");
  const done = press(".primary", t("chat.pick"), () => say(all("say"), all("label")), { disabled: disabled || !picked.size });
  const box = (option) => {
    const onchange = () => (picked.delete(option) || picked.add(option), (done.disabled = !picked.size));
    return el("label.tick", el("input", { type: "checkbox", disabled, checked: picked.has(option), onchange }), option.label);
  };
  return [...answer.options.map(box), done];
}

function welcome() {
  const skills = session.project.skills.filter((skill) => skill.example).slice(0, MAX_EXAMPLES);
  const example = (skill) => button("", [el("small", skill.title), skill.example], () => say(skill.example, skill.example));
  return el(".welcome", el("h2", t("chat.welcome")), skills.length > 0 && el("p.faint", t("chat.hint")), el(".examples", skills.map(example)));
}
