// Who is calling, in which language, and the calls themselves.

// In milliseconds. A quiet stream has a comment every 15 s, and the server keeps an id for 24 hours.
const SILENCE = 20_000;
const ID_KEPT = 23 * 3_600_000;
const FIRST_PAUSE = 500;
const LONGEST_PAUSE = 8_000;
const SLOWEST_UPLOAD = 100; // bytes in a millisecond

export const session = {
  language: localStorage.getItem("language") ?? "",
  key: sessionStorage.getItem("key") ?? "",
  caller: JSON.parse(sessionStorage.getItem("caller") ?? "{}"),
  words: {},
  project: null,
  findings: null,
  doubts: 0, // how many turns have lost their answer and are being asked for again
};

export class Refused extends Error {
  constructor(error) {
    super(error?.message || t("offline"));
    this.code = error?.code || "OFFLINE";
  }
}

/** Returns the words at a path such as "chat.send", in the page's language, with `facts` in their braces. */
export function t(path, facts = {}) {
  const words = path.split(".").reduce((table, key) => table?.[key], session.words) ?? path;
  return words.replace(/\{(\w+)\}/g, (_, name) => facts[name]);
}

async function request(path, { method, body, headers = {}, signal }) {
  const { key } = session;
  if (session.language) headers["Accept-Language"] = session.language;
  if (key) headers.Authorization = `Bearer ${key}`;
  if (body) headers["Content-Type"] = "application/json";
  const sending = fetch(`page/${path}`, { method, headers, signal, body: body && JSON.stringify(body) });
  const response = await sending.catch(() => null);
  if (response?.ok) return response;
  const error = (await response?.json().catch(() => null))?.error;
  if (error?.code === "KEY_NEEDED" && key === session.key) dispatchEvent(new Event("keyless"));
  // An error with no base is a proxy's, which can't know what the server did.
  throw new Refused(error?.base && error);
}

/** Calls a route under /page, and resolves to its JSON. Throws a Refused. */
export async function call(path, body, method = body ? "POST" : "GET") {
  return (await request(path, { method, body })).json();
}

/** Reads what the caller's roles let them see. */
export function visible(path) {
  return call(`${path}?${new URLSearchParams((session.caller.roles ?? []).map((role) => ["role", role]))}`);
}

/**
 * Takes a turn. `listeners.progress` and `listeners.text` hear of it while it runs.
 * A turn whose answer is lost may have run. `listeners.doubt` hears of that, and its id is sent until the outcome is known.
 */
export async function turn(path, fields, listeners) {
  const body = { ...fields, ...session.caller };
  const { key } = session;
  const began = Date.now();
  try {
    return await attempt(path, body, listeners);
  } catch (error) {
    if (error.code !== "OFFLINE") throw error;
  }
  session.doubts += 1;
  try {
    let lastTrace;
    for (let pause = FIRST_PAUSE; ; pause = Math.min(pause * 2, LONGEST_PAUSE)) {
      listeners.doubt?.();
      await new Promise((resolve) => setTimeout(resolve, pause));
      // Under another key, or once the server has forgotten the id, a repeat would be a new request.
      if (session.key !== key || Date.now() - began > ID_KEPT) throw new Refused({ code: "UNKNOWN", message: t("unknown") });
      const answer = await attempt(path, body, listeners).catch(() => null);
      if (answer && isOutcome(answer.turn, lastTrace)) return answer;
      lastTrace = answer?.turn.trace_id;
    }
  } finally {
    session.doubts -= 1;
  }
}

/** Whether a repeat's turn settles the first try. One that was turned away says nothing, but one that comes twice is the stored one. */
const isOutcome = ({ skill, error, trace_id }, lastTrace) => skill || !error?.retryable || trace_id === lastTrace;

/** Sends a turn once and reads its events. It gives up, as if offline, when the server falls silent. */
async function attempt(path, body, listeners) {
  const aborter = new AbortController();
  let watch;
  function allow(time) {
    clearTimeout(watch);
    watch = setTimeout(() => aborter.abort(), time);
  }
  allow(SILENCE + JSON.stringify(body).length / SLOWEST_UPLOAD);
  try {
    const response = await request(path, { method: "POST", body, headers: { Accept: "text/event-stream" }, signal: aborter.signal });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = ""; ; ) {
      allow(SILENCE);
      const { value, done } = await reader.read().catch(() => ({ done: true }));
      if (done) throw new Refused();
      const events = (rest + value).split("\n\n");
      rest = events.pop();
      for (const [, name, data] of events.map((event) => /^event: (\w+)\ndata: (.*)$/s.exec(event) ?? [])) {
        if (name === "turn") return JSON.parse(data);
        if (name) listeners[name]?.(JSON.parse(data).text);
      }
    }
  } finally {
    clearTimeout(watch);
  }
}

addEventListener("beforeunload", (event) => {
  if (session.doubts) event.preventDefault();
});
