// Shows what was received.

import { dotenv } from "./dotenv.js";
import { $, copyable, element, fileSize, inert, show, unsaved } from "./ui.js";

/** @import { Bytes } from "./bytes.js" */
/** @import { Content } from "./envelope.js" */

/** Only ever a name: no path, and nothing hidden. @type {(name: string) => string} */
const fileName = (name) => inert(name.replace(/.*[/\\]/s, "").replace(/\s/g, " ")).trim() || "secret";

/** @param {Bytes} bytes */
function asText(bytes) {
  try {
    // A megabyte of text would stall the page, so it is offered as a file.
    if (bytes.length <= 2 ** 20) return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    // So is what is not text.
  }
}

/** @type {(name: string, bytes: Bytes, done: () => void) => HTMLElement} */
const savable = (name, bytes, done) => {
  let href = "";
  const status = element("p", { className: "hint", role: "status" }, fileSize(bytes.length));
  const onclick = () => {
    // This type is always saved, never rendered.
    href ||= URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
    element("a", { href, download: name }).click();
    status.textContent = "Check your downloads. You can save again while this page is open.";
    done();
  };
  const button = element("button", { className: "primary", onclick }, "Save file");
  const about = element("div", { className: "note" }, element("h2", { translate: false }, name), status);
  return element("div", { className: "field" }, about, button);
};

/** @type {(content: Content) => {name: string, bytes: Bytes, text?: string}[]} */
const split = ({ kind, name = "", values = [], data }) => {
  if (kind === "file") return [{ name, bytes: data }];
  if (kind === "text") return [{ name: "Secret", bytes: data, text: asText(data) }];
  let at = 0;
  return values.map(({ name, size }) => {
    const bytes = data.subarray(at, (at += size));
    return { name, bytes, text: asText(bytes) };
  });
};

/** Calls `taken` once the secret is on the screen and any file in it was saved.
 * @type {(content: Content, taken: () => void) => void} */
export const showSecret = (content, taken) => {
  const parts = split(content);
  const files = new Set(parts.filter(({ text }) => text === undefined));
  const fields = parts.map((part) => {
    const { name, bytes, text } = part;
    const done = () => {
      unsaved.delete(part);
      if (files.delete(part) && !files.size) taken();
    };
    unsaved.add(part);
    if (text === undefined) return savable(fileName(name), bytes, done);
    return copyable(inert(name), text, { caption: parts[1] ? undefined : "Copy", done });
  });

  const lines = parts[1] && dotenv(parts);
  if (lines) {
    const all = copyable("All values", lines, { caption: "Copy all", done: () => unsaved.clear() });
    fields.push(element("details", {}, element("summary", {}, "As a .env file"), all));
  }
  $("content").replaceChildren(...fields);
  show("received");
  if (!files.size) taken();
};

// The Back button must not bring a secret back.
addEventListener("pagehide", () => {
  $("content").replaceChildren();
  unsaved.clear();
});
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
