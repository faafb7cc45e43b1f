// The conversation. It lives in this tab's memory only.

import { answerButton, button, doubt, el, fill, freshId, problem, rendered, working } from "./dom.js";
import { explanation, statusBadges } from "./explanation.js";
import { chip, readFiles } from "./files.js";
import { session, t, turn } from "./server.js";

const MASK = "••••••";
const MAX_EXAMPLES = 6;
const NEAR_END_PX = 80;
const LATIN_WORD = /^["(]*[a-z][a-z'-]*[").,!?:;]*$/i;
const log = el(".log", { role: "log" });
const beside = el("aside.why");
const input = el("input", { autocomplete: "off", enterKeyHint: "send" });
const sendButton = el("button.primary");
const tray = el(".chips.tray");
const chooser = el("input", { type: "file", multiple: true, hidden: true, onchange: attachChosen });
const attachButton = button(".attach", "+", () => chooser.click());
const restartButton = button(".quiet", "", () => {
  restartChat();
  drawAndFocus();
});
let conversation; // its id
let exchanges; // each message that was sent, with its answer or its failure
let explained; // the exchange that the panel beside the chat is about
let attached; // the files for the next message

/** Where messages go. The editor has its own copy of this module, and points that at a draft. */
export const transport = { turn: (message, listeners) => turn("chat", message, listeners) };

export function restartChat() {
  conversation = freshId();
  exchanges = [];
  explained = null;
  attached = [];
  input.value = "";
}
restartChat();

/** Returns the chat's view. With a `skill`, the message starts with its command. */
export function chatView(skill) {
  const onsubmit = (event) => {
    event.preventDefault();
    if (!(input.value.trim() || attached.length) || isBusy()) return;
    say(input.value, input.type === "password" ? MASK : input.value, true, attached.splice(0));
    input.value = "";
  };
  const { takes_files } = session.project;
  const composer = el("form.composer", { onsubmit }, takes_files && attachButton, input, sendButton);
  const talk = el("section.talk", takes_files && fileHandlers, el("header.bar", el("h1", t("nav.chat")), restartButton), log, tray, composer, takes_files && chooser);
  const view = el(".chat", talk, beside);
  if (skill) input.value = `/${skill} `;
  view.addEventListener("shown", drawAndFocus);
  return view;
}

const isBusy = () => Boolean(exchanges.at(-1)?.isOpen);
const lastAnswered = () => exchanges.findLast((each) => each.answer);
// Digits, a name or one word of pinyin are no sign of English.
const showsLanguage = (text) => /(?!\p{ASCII})\p{L}/u.test(text) || text.split(/\s+/).filter((word) => LATIN_WORD.test(word)).length > 1;

const fileHandlers = {
  ondragover(event) {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  },
  ondrop: (event) => takeFiles(event, event.dataTransfer),
  onpaste(event) {
    if (!event.clipboardData.types.includes("text/plain")) takeFiles(event, event.clipboardData);
  },
};

function takeFiles(event, { files }) {
  if (!files.length) return;
  event.preventDefault();
  attach(files);
}

function attachChosen() {
  attach(chooser.files);
  chooser.value = "";
}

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
  const remove = (file) => {
    attached = attached.filter((each) => each !== file);
    drawTray();
  };
  fill(tray, attached.map((file) => chip(file, () => remove(file))), complaint && problem(complaint));
}

/** Sends `text` as the next message, and shows it as `label`. */
function say(text, label, isTyped = false, files = []) {
  const last = lastAnswered();
  const usual = last?.pageLanguage === session.language ? last.answer.turn.language : session.language;
  const language = isTyped && showsLanguage(text) ? null : usual;
  // A yes is for the question on this screen, whatever the conversation has come to meanwhile.
  const message = { text, files, conversation, language, id: freshId(), reply_to: last?.answer.turn.trace_id || null };
  const exchange = { message, label, isTyped, pageLanguage: session.language, files: files.map(({ name, size }) => ({ name, size })), picked: new Set() };
  exchanges.push(exchange);
  send(exchange);
}

/** Sends an exchange's message. A second try has the same id, so a turn that did run is not run again. */
async function send(exchange) {
  Object.assign(exchange, { isOpen: true, failure: null, progress: "", prose: "" });
  draw();
  const listeners = {
    progress(text) {
      exchange.progress = text;
      drawOpen(exchange);
    },
    text(piece) {
      exchange.prose += piece;
      drawOpen(exchange);
    },
    doubt() {
      if (exchange.isInDoubt) return;
      exchange.isInDoubt = true;
      draw();
    },
  };
  try {
    exchange.answer = await transport.turn(exchange.message, listeners);
    exchange.message = null;
    const { sensitive, skill, params } = exchange.answer.turn;
    if (exchange.isTyped && sensitive && (!skill || Object.values(params).includes(MASK))) exchange.label = MASK;
    if (exchanges.includes(exchange)) explained = exchange;
  } catch (error) {
    exchange.failure = error;
  }
  exchange.isOpen = exchange.isInDoubt = false;
  drawAndFocus();
}

function drawAndFocus() {
  draw();
  input.focus();
}

function draw() {
  // A failure that reached no skill, as when the store is down, leaves a question for a secret open.
  const isTelling = ({ status, skill, question }) => status !== "error" || skill || question;
  const isSecret = exchanges.findLast(({ answer }) => answer && isTelling(answer.turn))?.answer.turn.question?.secret;
  if (input.type === "password" && !isSecret) input.value = "";
  input.type = isSecret ? "password" : "text";
  input.placeholder = input.ariaLabel = t(isSecret ? "chat.secret" : "chat.message");
  Object.assign(sendButton, { textContent: t("chat.send"), disabled: isBusy() });
  Object.assign(restartButton, { textContent: t("chat.new"), disabled: Boolean(exchanges.at(-1)?.isInDoubt) });
  attachButton.title = attachButton.ariaLabel = t("chat.attach");
  const userBubble = ({ label, files }) => el(".said", label, files.length > 0 && el(".chips", files.map((file) => chip(file))));
  fill(log, exchanges.length ? exchanges.map((each) => [userBubble(each), replyBubble(each)]) : welcome());
  drawTray();
  explain(explained);
  log.scrollTop = log.scrollHeight;
}

function explain(exchange) {
  explained = exchange;
  for (const each of exchanges) each.node.classList.toggle("explained", each === exchange);
  fill(beside, el("header.bar", el("h2", t("explain.title"))), exchange ? explanation(exchange.answer) : el("p.empty", t("explain.empty")));
}

/** Draws what there is so far of a turn that has not ended. */
function drawOpen(exchange) {
  const soFar = exchange.prose ? el("p.plain", exchange.prose) : working(exchange.progress || t("chat.working"));
  const isAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < NEAR_END_PX;
  fill(exchange.node, el(".bubble", exchange.isInDoubt ? doubt(t("doubt")) : soFar));
  if (isAtEnd) log.scrollTop = log.scrollHeight;
}

function replyBubble(exchange) {
  const { answer, failure } = exchange;
  const isLast = exchange === exchanges.at(-1);
  exchange.node = el(".reply");
  if (failure) {
    fill(exchange.node, problem(failure.message), isLast && failure.code !== "UNKNOWN" && button("", t("retry"), () => send(exchange)));
  } else if (answer) {
    const buttons = answerControls(exchange, isBusy() || exchange !== lastAnswered());
    const options = buttons.length > 0 && el(".options", buttons);
    const why = button(".quiet", t("chat.explain"), () => {
      explain(exchange);
      beside.scrollIntoView({ block: "nearest" });
    });
    fill(exchange.node, el(".bubble", rendered(".prose", answer.html), options), el(".meta", statusBadges(answer), why));
  } else {
    drawOpen(exchange);
  }
  return exchange.node;
}

/** Returns the buttons and boxes that answer an exchange's question by a click. */
function answerControls({ answer, picked }, disabled) {
  const { kind, file, several } = answer.turn.question ?? {};
  const press = (name, label, onclick, more) => el(`button${name}`, { type: "button", disabled, onclick, ...more }, label);
  if (file) return [press("", t("chat.attach"), () => chooser.click())];
  if (!several || answer.options.length < 2) {
    const isYes = (place) => kind === "confirmation" && !place;
    return answer.options.map(({ label, say: text }, place) => answerButton(label, () => say(text, label), { isYes: isYes(place), disabled }));
  }
  const all = (key) => answer.options.filter((each) => picked.has(each)).map((each) => each[key]).join(", ");
  const done = press(".primary", t("chat.pick"), () => say(all("say"), all("label")), { disabled: disabled || !picked.size });
  const box = (option) => {
    const onchange = () => {
      if (picked.has(option)) picked.delete(option);
      else picked.add(option);
      done.disabled = !picked.size;
    };
    return el("label.tick", el("input", { type: "checkbox", disabled, checked: picked.has(option), onchange }), option.label);
  };
  return [...answer.options.map(box), done];
}

function welcome() {
  const { examples, key, speaks_for_users } = session.project;
  const user = speaks_for_users ? session.caller.user : key;
  const known = typeof user === "string" ? { id: user } : (user ?? {});
  const usable = examples.filter(({ needs }) => needs.every((name) => name in known)).slice(0, MAX_EXAMPLES);
  const example = ({ title, text }) => button("", [el("small", title), text], () => say(text, text));
  return el(".welcome", el("h2", t("chat.welcome")), usable.length > 0 && el("p.faint", t("chat.hint")), el(".examples", usable.map(example)));
}
