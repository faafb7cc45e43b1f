// Who is calling, in which language, and the calls themselves.

export const session = {
  language: localStorage.getItem("language") ?? "",
  key: sessionStorage.getItem("key") ?? "",
  caller: JSON.parse(sessionStorage.getItem("caller") ?? "{}"),
  words: {},
  project: null,
  findings: null,
};

export class Refused extends Error {
  constructor(error) {
    super(error?.message ?? t("offline"));
    this.code = error?.code ?? "OFFLINE";
  }
}

export function t(path, facts = {}) {
  const words = path.split(".").reduce((table, key) => table?.[key], session.words) ?? path;
  return words.replace(/\{(\w+)\}/g, (_, name) => facts[name]);
}

async function request(path, { method, body, headers = {} }) {
  if (session.language) headers["Accept-Language"] = session.language;
  if (session.key) headers.Authorization = `Bearer ${session.key}`;
  if (body) headers["Content-Type"] = "application/json";
  const sending = fetch(`page/${path}`, { method, headers, body: body && JSON.stringify(body) });
  const response = await sending.catch(() => null);
  if (response?.ok) return response;
  throw new Refused((await response?.json().catch(() => null))?.error);
}

export async function call(path, body, method = body ? "POST" : "GET") {
  return (await request(path, { method, body })).json();
}

/** Reads what the caller's roles let them see. */
export function visible(path) {
  return call(`${path}?${new URLSearchParams((session.caller.roles ?? []).map((role) => ["role", role]))}`);
}

/** Takes a turn. `listeners.progress` and `listeners.text` hear of it while it runs. */
export async function turn(path, body, listeners) {
  const options = { method: "POST", body: { ...body, ...session.caller }, headers: { Accept: "text/event-stream" } };
  const reader = (await request(path, options)).body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ; ) {
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    if (done) throw new Refused();
    const events = (rest + value).split("\n\n");
    rest = events.pop();
    for (const [, name, data] of events.map((event) => /^event: (\w+)\ndata: (.*)$/s.exec(event) ?? [])) {
      if (name === "turn") return JSON.parse(data);
      if (name) listeners[name]?.(JSON.parse(data).text);
    }
  }
}
