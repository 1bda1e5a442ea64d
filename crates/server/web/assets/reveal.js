import { call, disconnected, download, refused } from "./api.js";
import { arrive, dropKey, INTACT, wrongKey } from "./arrival.js";
import { fromBase64url, random, toBase64url } from "./bytes.js";
import { decrypt, derive, richKeys } from "./crypto.js";
import { openEnvelope } from "./envelope.js";
import { showSecret } from "./secret.js";
import { forget, load, save, WEEK } from "./store.js";
import { $, input, notice, onSubmit, progress, show, unsaved } from "./ui.js";

/** @import { Link } from "./address.js" */

/** A plain link's ciphertext, kept in case the key turns out wrong. @type {string | undefined} */
let ciphertext;
/** Serves for this page where nothing can be stored. */
const freshClaim = toBase64url(random());

const gone = () =>
  notice(
    "This link is gone",
    "It was already opened, has expired or was revoked. Ask the sender for a new one.",
    "If you did not open it, tell them: someone else may have.",
  );

/** @param {Link} link */
async function openPlain(link) {
  const fields = { "Hush-Proof": await derive(link.key, "proof"), "Hush-Require-Check": link.guessed ? "1" : "" };
  ciphertext ??= (await (await call(`secrets/${link.id}/reveal`, fields)).json().catch(disconnected)).ciphertext;
  const data = await decrypt(link.key, fromBase64url(`${ciphertext}`)).catch(() => {});
  if (!data) {
    unsaved.add(ciphertext);
    return notice(
      "Keep this tab open",
      "The key does not fit, and the sender's program left no way to check it first. The link is now used up.",
      "This tab holds the encrypted secret. Paste the correct link into its address bar to read it.",
    );
  }
  unsaved.delete(ciphertext);
  ciphertext = undefined;
  dropKey(link);
  showSecret({ kind: "text", data }, () => {});
}

/** @param {Link} link */
async function openRich(link) {
  const { key, proof, passphraseProof } = await richKeys(link.key, input("passphrase").value);
  // Saved first: only this token can fetch again after a reload or a cut download.
  const name = `claim/${link.id}`;
  const claim = load(name)?.claim ?? freshClaim;
  save(name, { claim, until: Date.now() + WEEK });
  const fields = { "Hush-Proof": proof, "Hush-Passphrase-Proof": passphraseProof, "Hush-Claim": claim };
  const envelope = await download(await call(`rich/${link.id}/claim`, fields), progress);
  showSecret(await openEnvelope(key, envelope, ["text", "file", "values"]), () => {
    dropKey(link);
    forget(name);
    // Should this fail, the envelope expires, and no token can fetch it meanwhile.
    call(`rich/${link.id}/confirm`, { "Hush-Claim": claim }, { keepalive: true }).catch(() => {});
  });
}

/** @param {Link} link */
async function reveal(link) {
  unsaved.add(link);
  try {
    await (link.kind === "s" ? openPlain(link) : openRich(link));
  } catch (error) {
    if (refused(error, "gone")) {
      dropKey(link);
      gone();
    } else if (refused(error, "wrong_key")) wrongKey();
    else if (refused(error, "no_key_check")) notice("This link is damaged", "Its key has stray characters.", INTACT);
    else if (refused(error, "passphrase_required")) {
      $("locked").hidden = input("passphrase").disabled = false;
    } else throw error;
  } finally {
    unsaved.delete(link);
    $("passphrase").focus();
    input("passphrase").select();
  }
}

function start() {
  const link = arrive(gone);
  if (!link) return;
  onSubmit("ready", () => reveal(link));
  show("ready");
}

addEventListener("hashchange", () => (ciphertext ? start() : location.reload()));
start();
