// The cryptography of ask links. docs/link-formats.md defines it, byte by byte.

import { concat, fromBase64url, random, toBase64url } from "./bytes.js";
import { derive, newKeyPair } from "./crypto.js";
import { openEnvelope, sealEnvelope } from "./envelope.js";
import { notice } from "./ui.js";

/** @import { Bytes } from "./bytes.js" */
/** @import { Content } from "./envelope.js" */
/** @typedef {{fragment: string, privateKey: JsonWebKey, names: string[]}} Ask All that reading an answer takes. */

const CURVE = "X25519";

async function keyPair() {
  const pair = await newKeyPair(CURVE, true, ["deriveBits"]);
  return {
    privateKey: pair.privateKey,
    publicKey: new Uint8Array(await crypto.subtle.exportKey("raw", pair.publicKey)),
  };
}

/** Whether this browser can take part in an ask. If not, the page says so. @param {string} command */
export async function supported(command) {
  const pair = await keyPair().catch(() => {});
  const needs = "It takes Chrome 133, Firefox 132 or Safari 18.4. On an iPhone or iPad, any browser needs iOS 18.4.";
  const next = `No link was used up. Update, use another device, or run: ${command}`;
  if (!pair) notice("This browser is too old for asks", needs, next);
  return !!pair;
}

/** WebCrypto refuses an all-zero result.
 * @type {(ours: CryptoKey, theirs: Bytes, binding: Bytes[]) => Promise<Bytes>} */
const answerKey = async (ours, theirs, binding) => {
  const peer = await crypto.subtle.importKey("raw", theirs, CURVE, false, []);
  const shared = new Uint8Array(await crypto.subtle.deriveBits({ name: CURVE, public: peer }, ours, 256));
  return derive(concat([shared, ...binding]), "ask/answer");
};

/** @type {(fragment: Bytes) => Promise<Bytes>} */
export const askProof = (fragment) => derive(fragment, "ask/proof");

/** @type {(note: string, names: string[]) => Promise<{ask: Ask, question: Bytes, proof: Bytes}>} */
export const newAsk = async (note, names) => {
  const { privateKey, publicKey } = await keyPair();
  const fragment = concat([publicKey, random()]);
  const content = { kind: "question", note, names, data: new Uint8Array() };
  return {
    ask: { fragment: toBase64url(fragment), privateKey: await crypto.subtle.exportKey("jwk", privateKey), names },
    question: await sealEnvelope(await derive(fragment, "ask/question"), content),
    proof: await askProof(fragment),
  };
};

/** @type {(fragment: Bytes, question: Bytes) => Promise<Content>} */
export const openQuestion = async (fragment, question) =>
  openEnvelope(await derive(fragment, "ask/question"), question, ["question"]);

/** @type {(values: {name: string, data: Bytes}[]) => Content} */
export const valuesContent = (values) => ({
  kind: "values",
  values: values.map(({ name, data }) => ({ name, size: data.length })),
  data: concat(values.map(({ data }) => data)),
});

/** @type {(id: string, fragment: Bytes, content: Content) => Promise<Bytes>} */
export const sealAnswer = async (id, fragment, content) => {
  const { privateKey, publicKey } = await keyPair();
  const key = await answerKey(privateKey, fragment.subarray(0, 32), [publicKey, fragment, fromBase64url(id)]);
  return concat([publicKey, await sealEnvelope(key, content)]);
};

/** @type {(id: string, ask: Ask, answer: Bytes) => Promise<Content>} */
export const openAnswer = async (id, { fragment, privateKey, names }, answer) => {
  const ours = await crypto.subtle.importKey("jwk", privateKey, CURVE, false, ["deriveBits"]);
  const theirs = answer.subarray(0, 32);
  const key = await answerKey(ours, theirs, [theirs, fromBase64url(fragment), fromBase64url(id)]).catch(() => {
    throw new Error("The answer is damaged or does not belong to this link. Ask again with a new one.");
  });
  const content = await openEnvelope(key, answer.subarray(32), names.length ? ["values"] : ["text", "file"]);
  const given = content.values ?? [];
  if (names.length && !(given.length && given.every(({ name }) => names.includes(name)))) {
    throw new Error("The answer holds other names than you asked for, so it was refused. Ask again with a new link.");
  }
  return content;
};
