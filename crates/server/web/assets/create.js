// What the send and ask pages have in common: making a link on the server, and handing it over.

import { BASE, call, checked, disconnected, headers, refused } from "./api.js";
import { random, toBase64url } from "./bytes.js";
import { qrCode } from "./qr.js";
import { remember, watch } from "./receipts.js";
import { $, copyable, input, progress, show, unsaved } from "./ui.js";

/** @import { Fields } from "./api.js" */
/** @import { Bytes } from "./bytes.js" */
/** @import { Ask } from "./exchange.js" */
/** @typedef {{max_file_bytes: number, auth_required: boolean, public_url?: string}} Caps */
/**
 * @typedef {object} Draft A link that the server has yet to see.
 * @property {"s" | "x" | "a"} kind
 * @property {string} fragment
 * @property {Bytes | string} body JSON, where it is a string.
 * @property {Bytes} proof
 * @property {Bytes} [passphraseProof]
 * @property {Ask} [ask]
 */

const PATHS = { s: "secrets", x: "rich", a: "asks" };

/** @type {Caps | undefined} */
let knownCaps;

/** What the server offers. A failure is not remembered. @returns {Promise<Caps>} */
export async function caps() {
  const known = knownCaps ?? (await (await call("caps", {}, { method: "GET" })).json());
  if (known.auth_required) askForToken();
  return (knownCaps = known);
}

function askForToken() {
  $("auth").hidden = false;
  input("token").required = true;
}

export const lifetime = () => Number(new FormData(/** @type {HTMLFormElement} */ ($("create"))).get("lifetime"));

/** @type {(token: Bytes) => Promise<Bytes>} */
const hash = async (token) => new Uint8Array(await crypto.subtle.digest("SHA-256", token));

/** Unlike `fetch`, this reports progress. @type {(path: string, fields: Fields, body: Bytes) => Promise<Response>} */
const upload = (path, fields, body) =>
  new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", `${BASE}api/${path}`);
    for (const [name, value] of headers(fields)) request.setRequestHeader(name, value);
    request.upload.onprogress = ({ loaded, total }) => progress(loaded / total);
    request.onerror = reject;
    request.onload = () => {
      const retry = { "Retry-After": request.getResponseHeader("Retry-After") ?? "" };
      resolve(new Response(request.response, { status: request.status, headers: retry }));
    };
    request.send(new Blob([body]));
  }).then(checked, disconnected);

/** @type {(draft: Draft, receipt: Bytes) => Promise<{id: string, expires_at: string}>} */
const post = async ({ kind, body, proof, passphraseProof }, receipt) => {
  const token = input("token").value.trim();
  if (/[^ -~]/.test(token)) throw new Error("The create token holds a character that no token has. Paste it again.");
  const fields = {
    Authorization: token && `Bearer ${token}`,
    "Hush-Proof-Hash": await hash(proof),
    "Hush-Receipt-Hash": await hash(receipt),
    "Hush-Passphrase-Hash": passphraseProof && (await hash(passphraseProof)),
  };
  const response =
    typeof body === "string"
      ? call(PATHS[kind], { ...fields, "Content-Type": "application/json" }, { body })
      : upload(PATHS[kind], { ...fields, "Hush-Ttl": `${lifetime()}` }, body);
  try {
    return await (await response).json();
  } catch (error) {
    if (refused(error, "unauthorized")) askForToken();
    throw error;
  }
};

/** @param {string} link */
function drawQr(link) {
  const grid = qrCode(link) ?? [];
  const squares = grid.flatMap((row, y) => row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : "")));
  $("qr").setAttribute("viewBox", `-4 -4 ${grid.length + 8} ${grid.length + 8}`);
  $("modules").setAttribute("d", squares.join(""));
  $("scan").hidden = !grid.length;
}

/** Makes the link, lists it under `label` and shows it. @type {(draft: Draft, label: string) => Promise<void>} */
export const create = async (draft, label) => {
  const base = new URL((await caps()).public_url?.replace(/\/?$/, "/") ?? BASE);
  const receipt = random();
  const { id, expires_at } = await post(draft, receipt);
  const link = `${base}${draft.kind}/${id}#${draft.fragment}`;
  const kept = remember({
    id,
    receipt: toBase64url(receipt),
    label,
    expires_at,
    ask: draft.ask && { ...draft.ask, link },
  });
  if (draft.ask && !kept) {
    throw new Error("This browser will not store the key that reads the answer. Allow site data, or use hush ask.");
  }

  // An ask's link can be copied again from the list. Any other exists on this page alone.
  const done = () => unsaved.delete(link);
  if (!draft.ask) unsaved.add(link);
  $("scan").ontoggle = done;
  $("link").replaceChildren(copyable("Link", link, { caption: "Copy link", done }));
  $("expiry").textContent = new Date(expires_at).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
  $("local").hidden = !/^(localhost|.*\.localhost|127\.[\d.]+|\[::1\])$/.test(base.hostname);
  drawQr(link);
  show("share");
  watch(id);
};

$("again").onclick = () => {
  if (unsaved.size && !confirm("The link was not copied, and cannot be shown again. Leave it?")) return;
  unsaved.clear();
  $("scan").removeAttribute("open");
  show("create");
};

// Should this fail, creating asks again and reports why.
caps().catch(() => {});
