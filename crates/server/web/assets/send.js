import { blanksNote } from "./blanks.js";
import { random, toBase64url, utf8 } from "./bytes.js";
import { caps, create, lifetime } from "./create.js";
import { derive, encrypt, richKeys } from "./crypto.js";
import { sealEnvelope } from "./envelope.js";
import { generatePassword } from "./password.js";
import { $, attempt, copyable, fileSize, inert, input, onSubmit, secure, show } from "./ui.js";

/** @import { Draft } from "./create.js" */
/** @import { Content } from "./envelope.js" */

const MAX_PLAIN_BYTES = 49_124;

/** @type {File | undefined} */
let file;
let generated = "";
const blanks = $("text").appendChild(blanksNote($("secret")));

/** Short text travels as a plain link, which every hush client opens.
 * @type {(content: Content, passphrase: string) => Promise<Draft>} */
const draft = async (content, passphrase) => {
  const key = random();
  const fragment = toBase64url(key);
  if (content.kind === "text" && content.data.length <= MAX_PLAIN_BYTES && !passphrase) {
    const body = JSON.stringify({ ciphertext: toBase64url(await encrypt(key, content.data)), ttl_seconds: lifetime() });
    return { kind: "s", fragment, body, proof: await derive(key, "proof") };
  }
  const { key: envelopeKey, ...proofs } = await richKeys(key, passphrase);
  return { kind: "x", fragment, body: await sealEnvelope(envelopeKey, content), ...proofs };
};

/** @param {number} size */
async function checkSize(size) {
  const limit = (await caps()).max_file_bytes;
  if (size <= limit) return;
  const [given, most] = [size, limit].map((bytes) => bytes.toLocaleString("en"));
  throw new Error(`This is ${given} bytes. The limit here is ${fileSize(limit)} (${most} bytes).`);
}

/** @returns {Promise<Content>} */
async function readContent() {
  if (!file) return { kind: "text", data: utf8(input("secret").value) };
  const buffer = await file.arrayBuffer().catch(() => {
    throw new Error("That could not be read. If it is a folder, zip it first; if it has changed, attach it again.");
  });
  return { kind: "file", name: file.name, data: new Uint8Array(buffer) };
}

/** A file takes the place of the text, which comes back when the file is removed. @param {File} [chosen] */
function setFile(chosen) {
  file = chosen;
  $("text").hidden = input("secret").disabled = !!file;
  $("attached").hidden = !file;
  $("file-name").textContent = inert(file?.name ?? "");
  $("file-size").textContent = fileSize(file?.size ?? 0);
  $(file ? "detach" : "secret").focus();
}

/** @param {FileList | null | undefined} list */
function attach(list) {
  const [first, second] = list ?? [];
  if (!first || $("create").hidden) return;
  attempt($("create"), async () => {
    if (second) throw new Error("A link carries one file. Zip them, or send them one by one.");
    await checkSize(first.size);
    setFile(first);
  });
}

async function send() {
  const content = await readContent();
  const passphrase = input("passphrase").value;
  const made = await draft(content, passphrase);
  if (made.kind === "x") await checkSize(content.data.length);
  await create(made, input("label").value.trim() || (file ? "File" : "Text"));

  // The sender needs a password that was made here, too.
  if (!file && generated && input("secret").value.includes(generated)) {
    $("link").append(copyable("Generated password", generated));
  }
  $("apart").hidden = !passphrase;
  for (const id of ["secret", "passphrase", "label"]) input(id).value = "";
  blanks.replaceChildren();
  setFile();
}

$("generate").onclick = () => {
  // Left selected, so that another click replaces it and nothing typed is lost.
  const secret = input("secret");
  generated = generatePassword();
  secret.setRangeText(generated, secret.selectionStart ?? 0, secret.selectionEnd ?? 0, "select");
  secret.focus();
};
$("attach").onclick = () => $("file").click();
$("detach").onclick = () => setFile();
$("file").onchange = () => {
  attach(input("file").files);
  input("file").value = "";
};

for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    $("create").classList.toggle("dropping", type === "dragover");
    if (type === "drop") attach(event.dataTransfer.files);
  });
}

onSubmit("create", send);
if (secure()) show("create");
