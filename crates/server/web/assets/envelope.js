// version ‖ gcm(length ‖ header ‖ data)

import { concat, utf8 } from "./bytes.js";
import { decrypt, encrypt } from "./crypto.js";

/** @import { Bytes } from "./bytes.js" */
/** @typedef {{name: string, size: number}} Value */
/** @typedef {{kind: string, name?: string, values?: Value[], note?: string, names?: string[]}} Header */
/** @typedef {Header & {data: Bytes}} Content */

const VERSION = 1;
const AAD = "hush/envelope/v1";

/** @type {(key: Bytes, content: Content) => Promise<Bytes>} */
export const sealEnvelope = async (key, { data, ...fields }) => {
  const header = utf8(JSON.stringify(fields));
  const bytes = concat([new Uint8Array(4), header, data]);
  new DataView(bytes.buffer).setUint32(0, header.length);
  return encrypt(key, bytes, AAD, Uint8Array.of(VERSION));
};

/** @type {(key: Bytes, envelope: Bytes, kinds: string[]) => Promise<Content>} */
export const openEnvelope = async (key, envelope, kinds) => {
  if (envelope[0] !== VERSION) throw new Error("This was made by a newer hush. Open it with that command line.");
  try {
    const bytes = await decrypt(key, envelope.subarray(1), AAD);
    const end = 4 + new DataView(bytes.buffer).getUint32(0);
    const content = { ...JSON.parse(new TextDecoder().decode(bytes.subarray(4, end))), data: bytes.subarray(end) };
    if (end <= bytes.length && kinds.includes(content.kind) && wellFormed(content)) return content;
  } catch {
    // Reported below.
  }
  throw new Error("What the server sent is damaged or does not belong to this link. Try again, or get a new one.");
};

/** @type {(names: string[]) => boolean} */
const distinct = (names) => names.every((name) => typeof name === "string") && new Set(names).size === names.length;

/** @param {Content} content */
function wellFormed({ kind, name, values, names, data }) {
  if (kind === "file") return typeof name === "string";
  if (kind === "question") return distinct(names ?? []);
  if (kind !== "values") return true;
  return (
    values?.every(({ size }) => Number.isInteger(size) && size >= 0) &&
    values.reduce((length, { size }) => length + size, 0) === data.length &&
    distinct(values.map(({ name }) => name))
  );
}
