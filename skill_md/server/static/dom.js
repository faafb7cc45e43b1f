// Text reaches the page only as text. The one exception is HTML that the server has rendered and escaped.

const YES_DELAY_MS = 600;
const policy = window.trustedTypes?.createPolicy("rendered", { createHTML: (html) => html });
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** el("p.note", {title: "…"}, "text", child): the properties are optional, and empty children are left out. */
export function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  element.append(...present(children));
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

/** An element with HTML that the server has rendered. Never give it anything else. */
export function rendered(name, html) {
  return el(name, { innerHTML: policy ? policy.createHTML(html) : html });
}

export const button = (name, label, onclick) => el(`button${name}`, { type: "button", onclick }, label);
export const badge = (tone, text) => el(`span.badge${tone ? `.${tone}` : ""}`, text);
export const problem = (text) => el("p.problem", { role: "alert" }, text);

export const working = (text) => el("p.working", el("i"), text);
export const doubt = (text) => el("p.working.doubt", { role: "alert" }, el("i"), text);

/**
 * A button that answers a question. It may appear under a pointer that is in the middle of a double click, so it ignores
 * the second click. A finger's taps aren't counted, so a yes is also disabled for a moment.
 */
export function answerButton(label, onclick, { isYes = false, disabled = false } = {}) {
  const node = button(isYes ? ".primary" : "", label, (event) => {
    if (event.detail <= 1) onclick(event);
  });
  node.disabled = disabled || isYes;
  if (isYes && !disabled) setTimeout(() => (node.disabled = false), YES_DELAY_MS);
  return node;
}

// randomUUID exists only on HTTPS and loopback.
export function freshId() {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
