// The conversation. It lives in this tab's memory only.

import { button, el, fill, freshId, problem, rendered } from "./dom.js";
import { explanation, statusBadge } from "./explanation.js";
import { session, t, turn } from "./server.js";

const MASK = "••••••";
const MAX_EXAMPLES = 6;
const log = el(".log", { role: "log" });
const beside = el("aside.why");
const input = el("input", { autocomplete: "off", enterKeyHint: "send" });
const sendButton = el("button.primary");
let conversation, exchanges, explained;

export function restartChat() {
  conversation = freshId();
  exchanges = [];
  explained = null;
  input.value = "";
}
restartChat();

/** `skill` is one to start the message with. */
export function chatView(skill) {
  const onsubmit = (event) => {
    event.preventDefault();
    if (!input.value.trim() || isBusy()) return;
    say(input.value, input.type === "password" ? MASK : input.value, true);
    input.value = "";
  };
  const restart = button(".quiet", t("chat.new"), () => (restartChat(), draw(), input.focus()));
  const talk = el("section.talk", el("header.bar", el("h1", t("nav.chat")), restart), log, el("form.composer", { onsubmit }, input, sendButton));
  const view = el(".chat", talk, beside);
  if (skill) input.value = `/${skill} `;
  view.addEventListener("shown", () => (draw(), input.focus()));
  return view;
}

const isBusy = () => Boolean(exchanges.at(-1)?.isOpen);

function say(text, label, isTyped = false) {
  // A yes is for the question on this screen, whatever the conversation has come to meanwhile.
  const reply_to = exchanges.findLast((each) => each.answer)?.answer.turn.trace_id;
  const exchange = { message: { text, conversation, id: freshId(), reply_to }, label, isTyped };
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
    exchange.answer = await turn("chat", exchange.message, listeners);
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
  fill(log, exchanges.length ? exchanges.map((each) => [el(".said", each.label), bubble(each)]) : welcome());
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
    const option = ({ label, say: text }, place) => {
      const isYes = answer.turn.question.kind === "confirmation" && place === 0;
      return el(`button${isYes ? ".primary" : ""}`, { type: "button", disabled: !isLast, onclick: () => say(text, label) }, label);
    };
    const options = answer.options.length > 0 && el(".options", answer.options.map(option));
    const why = button(".quiet", t("chat.explain"), () => (explain(exchange), beside.scrollIntoView({ block: "nearest" })));
    fill(exchange.node, el(".bubble", rendered(".prose", answer.html), options), el(".meta", statusBadge(answer.turn), why));
  } else {
    drawOpen(exchange);
  }
  return exchange.node;
}

function welcome() {
  const skills = session.project.skills.filter((skill) => skill.example).slice(0, MAX_EXAMPLES);
  const example = (skill) => button("", [el("small", skill.title), skill.example], () => say(skill.example, skill.example));
  return el(".welcome", el("h2", t("chat.welcome")), skills.length > 0 && el("p.faint", t("chat.hint")), el(".examples", skills.map(example)));
}
