// Reads the link in the address bar, as mail and chat programs leave it.

import { fromBase64url, toBase64url } from "./bytes.js";

/** @import { Bytes } from "./bytes.js" */
/** @typedef {{kind: string, id: string, key: Bytes, guessed: boolean}} Link */

const ID_LENGTH = 43;

/** Undoes escaping, however often it was applied, and drops invisible characters. @param {string} text */
function unescaped(text) {
  for (let before; before !== text;) {
    before = text;
    text = text.replace(/(%[\da-f]{2})+/gi, (run) => new URLSearchParams(`_=${run}`).get("_") ?? "");
  }
  return text.replace(/\p{Cf}/gu, "");
}

/** The base64url at the start of `text`. Blanks are bridged only where that makes it whole. */
const token = (/** @type {string} */ text, /** @type {number} */ length) => {
  const pieces = text.replace(/[^\w\s>-].*/s, "").match(/[\w-]+/g) ?? [""];
  let joined = "";
  for (const piece of pieces) if ((joined += piece).length === length) return joined;
  return pieces[0];
};

/** @type {(url: URL | Location) => Link} */
export const readLink = ({ pathname, search, hash }) => {
  const [kind, name] = pathname.split("/").slice(-2);
  const [path, ...fragments] = unescaped(name + search + hash).split("#");
  const id = token(path, ID_LENGTH);
  if (id.length !== ID_LENGTH) throw new Error("The part before # is cut off or damaged.");

  const length = kind === "a" ? 86 : 43;
  const [fragment = ""] = fragments.sort((a, b) => token(b, length).length - token(a, length).length);
  const found = token(fragment, length);
  if (!found) throw new Error("The part after #, which holds the key, is missing.");
  if (found.length < length) throw new Error(`The key is cut off: it has ${found.length} of ${length} characters.`);

  const key = fromBase64url(found.slice(0, length));
  return { kind, id, key, guessed: toBase64url(key) !== found || !fragment.startsWith(found) };
};
