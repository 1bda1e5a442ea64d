// The seals and signatures of hush/relay/v1. docs/relay-protocol.md defines them.

import { concat, fromBase64url, toBase64url, utf8 } from "../assets/bytes.js";
import { decrypt, deriveBits, encrypt, newKeyPair } from "../assets/crypto.js";

/** @import { Bytes } from "../assets/bytes.js" */
/** @typedef {{x: string, spk: string}} PublicKeys */
/** @typedef {PublicKeys & {opening: CryptoKey, signing: CryptoKey}} Device */
/** @typedef {{v: 1, epk: string, iv: string, ct: string, tag: string}} Seal */

export const PROTOCOL = "hush/relay/v1";
const IV_LENGTH = 12;
const TAG_LENGTH = 16;

/** Why a message from the relay was set aside. */
export class Refusal extends Error {
  /** @param {"malformed" | "unsealable" | "bad-mac" | "bad-signature" | "wrong-sender"} reason */
  constructor(reason) {
    super(reason);
    this.reason = reason;
  }
}

/** Gives undefined for a refusal, and passes any other failure on. @param {unknown} error */
export function ignoreRefusal(error) {
  if (error instanceof Refusal) return undefined;
  throw error;
}

/** Keys sorted at every level, and no whitespace. @type {(value: any) => string} */
export const canonical = (value) => {
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  const fields = keys.sort().map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`);
  return `{${fields.join(",")}}`;
};

/** @type {(json: string) => Record<string, any>} */
export const parseObject = (json) => {
  try {
    return { ...JSON.parse(json) };
  } catch {
    throw new Refusal("malformed");
  }
};

/** The bytes of `hush_pk_…` or `hush_spk_…`. @type {(text: string) => Bytes} */
export const rawKey = (text) => fromBase64url(text.replace(/^hush_s?pk_/, ""));

/** @type {(key: CryptoKey) => Promise<string>} */
export const exportPublic = async (key) => toBase64url(new Uint8Array(await crypto.subtle.exportKey("raw", key)));

/** @type {(bytes: Bytes) => Promise<Bytes>} */
export const sha256 = async (bytes) => new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));

/** @type {(bytes: Bytes) => string} */
export const hex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");

/** @type {(secret: Bytes, salt: Bytes, info: string) => Promise<Bytes>} */
export const hkdf = (secret, salt, info) =>
  deriveBits(secret, { name: "HKDF", hash: "SHA-256", salt, info: utf8(info) });

/** @type {(extractable?: boolean) => Promise<CryptoKeyPair>} */
export const newAgreementKeys = (extractable = false) => newKeyPair("X25519", extractable, ["deriveBits"]);

/** WebCrypto itself refuses an all-zero shared secret.
 * @type {(own: CryptoKey, other: Bytes, epk: Bytes, recipient: Bytes) => Promise<{key: Bytes, aad: Bytes}>} */
const sealKey = async (own, other, epk, recipient) => {
  const otherKey = await crypto.subtle.importKey("raw", other, "X25519", false, []);
  const shared = new Uint8Array(await crypto.subtle.deriveBits({ name: "X25519", public: otherKey }, own, 256));
  const key = await hkdf(shared, concat([epk, recipient]), `${PROTOCOL}/seal`);
  return { key, aad: concat([utf8(`${PROTOCOL}|seal|`), recipient]) };
};

/** @type {(text: string, x: string) => Promise<Seal>} */
export const seal = async (text, x) => {
  const { privateKey, publicKey } = await newAgreementKeys();
  const epk = await exportPublic(publicKey);
  const { key, aad } = await sealKey(privateKey, rawKey(x), fromBase64url(epk), rawKey(x));
  const sealed = await encrypt(key, utf8(text), aad);
  const parts = [sealed.slice(0, IV_LENGTH), sealed.slice(IV_LENGTH, -TAG_LENGTH), sealed.slice(-TAG_LENGTH)];
  const [iv, ct, tag] = parts.map(toBase64url);
  return { v: 1, epk, iv, ct, tag };
};

/** @type {(wire: string, device: Device) => Promise<Bytes>} */
export const unseal = async (wire, device) => {
  const envelope = parseObject(wire);
  try {
    const [epk, iv, ct, tag] = [envelope.epk, envelope.iv, envelope.ct, envelope.tag].map(fromBase64url);
    if (envelope.v !== 1 || iv.length !== IV_LENGTH || tag.length !== TAG_LENGTH) throw new RangeError();
    const { key, aad } = await sealKey(device.opening, epk, epk, rawKey(device.x));
    return await decrypt(key, concat([iv, ct, tag]), aad);
  } catch {
    throw new Refusal("unsealable");
  }
};

/** @type {(kind: string, body: string) => Bytes} */
const signedText = (kind, body) => utf8(`${PROTOCOL}/${kind}\n${body}`);

/** @type {(message: {t: string}, device: Device, to: PublicKeys) => Promise<string>} */
export const signAndSeal = async (message, device, to) => {
  const body = canonical(message);
  const signature = await crypto.subtle.sign("Ed25519", device.signing, signedText(message.t, body));
  return JSON.stringify(await seal(JSON.stringify({ body, sig: toBase64url(new Uint8Array(signature)) }), to.x));
};

/** A message of one of `kinds` that `from` signed, and the hash of its exact bytes.
 * @type {(wire: string, kinds: string[], device: Device, from: PublicKeys) =>
 *   Promise<{message: Record<string, any>, hash: string}>} */
export const unsealAndVerify = async (wire, kinds, device, from) => {
  const { body, sig } = parseObject(new TextDecoder().decode(await unseal(wire, device)));
  if (typeof body !== "string" || typeof sig !== "string" || !/^[\w-]{86}(==)?$/.test(sig))
    throw new Refusal("malformed");
  const message = parseObject(body);
  if (!kinds.includes(message.t)) throw new Refusal("malformed");
  const key = await crypto.subtle.importKey("raw", rawKey(from.spk), "Ed25519", false, ["verify"]);
  if (!(await crypto.subtle.verify("Ed25519", key, fromBase64url(sig), signedText(message.t, body)))) {
    throw new Refusal("bad-signature");
  }
  return { message, hash: hex(await sha256(utf8(body))) };
};
