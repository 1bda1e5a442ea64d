// docs/link-formats.md defines these, byte by byte.

import { concat, random, utf8 } from "./bytes.js";

/** @import { Bytes } from "./bytes.js" */

/** @type {(secret: Bytes, params: HkdfParams | Pbkdf2Params) => Promise<Bytes>} */
export const deriveBits = async (secret, params) => {
  const key = await crypto.subtle.importKey("raw", secret, params.name, false, ["deriveBits"]);
  return new Uint8Array(await crypto.subtle.deriveBits(params, key, 256));
};

/** @type {(secret: Bytes, label: string) => Promise<Bytes>} */
export const derive = (secret, label) =>
  deriveBits(secret, { name: "HKDF", hash: "SHA-256", salt: utf8("hush/link/v1"), info: utf8(label) });

/** @type {(bytes: Bytes) => Promise<Bytes>} */
export const sha256 = async (bytes) => new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));

/** WebKit on Linux fails at random, on each key that starts with a zero byte (its bug 307095), and so gets more tries.
 * @type {(curve: string, extractable: boolean, uses: KeyUsage[], tries?: number) => Promise<CryptoKeyPair>} */
export const newKeyPair = (curve, extractable, uses, tries = 5) =>
  /** @type {Promise<CryptoKeyPair>} */ (crypto.subtle.generateKey(curve, extractable, uses)).catch((error) =>
    tries > 1 ? newKeyPair(curve, extractable, uses, tries - 1) : Promise.reject(error),
  );

/** A passphrase without the blanks around it. `trim` has other blanks than the command line's.
 * @type {(passphrase: string) => string} */
export const trimmed = (passphrase) => passphrase.replace(/^\p{White_Space}+|\p{White_Space}+$/gu, "");

/** @type {(key: Bytes, passphrase: string) => Promise<{key: Bytes, proof: Bytes, passphraseProof?: Bytes}>} */
export const richKeys = async (key, passphrase) => {
  let secret = key;
  if (passphrase) {
    const params = { name: "PBKDF2", hash: "SHA-256", salt: await derive(key, "rich/salt"), iterations: 600_000 };
    secret = concat([key, await deriveBits(utf8(passphrase.normalize("NFC")), params)]);
  }
  return {
    key: await derive(secret, "rich/key"),
    proof: await derive(key, "rich/proof"),
    passphraseProof: passphrase ? await derive(secret, "rich/passphrase") : undefined,
  };
};

/** @type {(use: "encrypt" | "decrypt", key: Bytes, iv: Bytes, bytes: Bytes, aad: Bytes | string) => Promise<Bytes>} */
const gcm = async (use, key, iv, bytes, aad) => {
  const aes = await crypto.subtle.importKey("raw", key, "AES-GCM", false, [use]);
  const additionalData = typeof aad === "string" ? utf8(aad) : aad;
  return new Uint8Array(await crypto.subtle[use]({ name: "AES-GCM", iv, additionalData }, aes, bytes));
};

/** A `prefix` is joined on here, which spares a file one more copy.
 * @type {(key: Bytes, bytes: Bytes, aad?: Bytes | string, prefix?: Bytes) => Promise<Bytes>} */
export const encrypt = async (key, bytes, aad = "", prefix = new Uint8Array()) => {
  const iv = random(12);
  return concat([prefix, iv, await gcm("encrypt", key, iv, bytes, aad)]);
};

/** @type {(key: Bytes, bytes: Bytes, aad?: Bytes | string) => Promise<Bytes>} */
export const decrypt = (key, bytes, aad = "") => gcm("decrypt", key, bytes.subarray(0, 12), bytes.subarray(12), aad);
