// Files on their way to the server. Each is read when it is chosen, so a yes is for those bytes whatever the disk has later.

import { el } from "./dom.js";
import { session, t } from "./server.js";

const UNITS = [["MB", 2 ** 20], ["KB", 2 ** 10], ["B", 1]];

export function sizeInWords(size) {
  const [unit, factor] = UNITS.find(([, factor]) => size >= factor) ?? UNITS.at(-1);
  return `${Math.round((size / factor) * 10) / 10} ${unit}`;
}

/**
 * Throws an Error if these files are too many or too large for one request. The page checks first, since a server that
 * refuses a large body hangs up, which a browser reports as no connection.
 */
export function checkTotal(files) {
  const { count, total_bytes } = session.project.uploads;
  if (files.length > count) throw new Error(t("input.too_many_files", { limit: count }));
  const encoded = files.reduce((sum, file) => sum + Math.ceil(file.size / 3) * 4, 0);
  if (encoded > total_bytes) throw new Error(t("too_much", { limit: sizeInWords(total_bytes) }));
}

/** Reads the chosen files as uploads. Throws an Error that says why if the server would refuse them beside those `held`. */
export function readFiles(chosen, held = []) {
  const { file_bytes } = session.project.uploads;
  for (const { name, size } of chosen) {
    if (size > file_bytes) throw new Error(t("input.file_too_large", { name, size: sizeInWords(file_bytes) }));
    if (!size) throw new Error(t("input.file_empty", { name }));
  }
  checkTotal([...held, ...chosen]);
  return Promise.all(chosen.map(read));
}

export function read(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(new Upload(file, reader.result.slice(reader.result.indexOf(",") + 1)));
    reader.onerror = () => reject(new Error(t("input.file_unreadable", { name: file.name })));
    reader.readAsDataURL(file);
  });
}

export class Upload {
  constructor({ name, size }, base64) {
    Object.assign(this, { name, size, base64 });
  }

  toJSON() {
    return { name: this.name, base64: this.base64 };
  }
}

export function chip({ name, size }, onclick) {
  const remove = onclick && el("button.quiet", { type: "button", ariaLabel: `${t("form.remove")} ${name}`, onclick }, "×");
  return el("span.chip", el("span", name), el("small", sizeInWords(size)), remove);
}
