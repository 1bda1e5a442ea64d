// This phone's two keys, which are made once and which script cannot export.

import { random } from "../assets/bytes.js";
import { newKeyPair } from "../assets/crypto.js";
import * as store from "./store.js";
import { exportPublic, newAgreementKeys } from "./wire.js";

/** @import { Bytes } from "../assets/bytes.js" */
/** @import { Device, PublicKeys } from "./wire.js" */
/** @typedef {{wrapper: CryptoKey, iv: Bytes, wrapped: ArrayBuffer}} WrappedKey */
/** @typedef {PublicKeys & {id: "device", signing: CryptoKey, opening: CryptoKey | WrappedKey}} StoredDevice */

/** Always gives what was read back, so a pairing never rests on keys that the browser failed to keep.
 * @returns {Promise<Device>} */
export async function loadDevice() {
  let [stored] = await store.all("device");
  if (!stored) {
    await store.add("device", await create());
    [stored] = await store.all("device");
  }
  if (!stored) throw new Error("This browser does not keep keys. Leave private browsing, or try another browser.");
  const { x, spk, signing, opening } = stored;
  return { x, spk, signing, opening: opening instanceof CryptoKey ? opening : await unwrap(opening) };
}

/** @returns {Promise<StoredDevice>} */
async function create() {
  const signing = await newKeyPair("Ed25519", false, ["sign", "verify"]);
  const direct = await canStoreAgreementKeys().catch(() => false);
  const { publicKey, privateKey } = await newAgreementKeys(!direct);
  return {
    id: "device",
    x: `hush_pk_${await exportPublic(publicKey)}`,
    spk: `hush_spk_${await exportPublic(signing.publicKey)}`,
    signing: signing.privateKey,
    opening: direct ? privateKey : await wrap(privateKey),
  };
}

/** Some versions of Safari read a record back as null if it holds an X25519 key. */
async function canStoreAgreementKeys() {
  const { privateKey } = await newAgreementKeys();
  await store.put("probe", { id: "probe", key: privateKey });
  const [probe] = await store.all("probe");
  return probe?.key instanceof CryptoKey;
}

/** @type {(key: CryptoKey) => Promise<WrappedKey>} */
const wrap = async (key) => {
  const wrapper = await crypto.subtle.generateKey({ name: "AES-GCM", length: 256 }, false, ["wrapKey", "unwrapKey"]);
  const iv = random(12);
  return { wrapper, iv, wrapped: await crypto.subtle.wrapKey("pkcs8", key, wrapper, { name: "AES-GCM", iv }) };
};

/** @type {(key: WrappedKey) => Promise<CryptoKey>} */
const unwrap = ({ wrapper, iv, wrapped }) =>
  crypto.subtle.unwrapKey("pkcs8", wrapped, wrapper, { name: "AES-GCM", iv }, "X25519", false, ["deriveBits"]);
