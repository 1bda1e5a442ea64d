import { call, download, refused } from "./api.js";
import { arrive, dropKey, wrongKey } from "./arrival.js";
import { blanksNote } from "./blanks.js";
import { answerContent, askProof, openQuestion, sealAnswer, supported } from "./exchange.js";
import { $, element, fileSize, inert, input, notice, onSubmit, show, unsaved } from "./ui.js";

/** @import { Link } from "./address.js" */
/** @import { Bytes } from "./bytes.js" */

const MAX_ANSWER_BYTES = 2 ** 20;

/** The last try. If the server's reply to it was lost, the server takes the same bytes again, and no others.
 * @type {{typed: string, body: Bytes} | undefined} */
let sealed;

const gone = () =>
  notice(
    "This request is closed",
    "It was already answered, has expired or was revoked.",
    "If you did not answer it, tell whoever asked: someone else may have.",
  );

/** @type {(name: string, at: number) => HTMLElement} */
const field = (name, at) => {
  const id = `value-${at}`;
  const typing = { autocomplete: "off", autocapitalize: "off", autocorrect: false, spellcheck: false };
  const label = element("label", { htmlFor: id, translate: false }, inert(name));
  const box = element("textarea", { id, rows: 2, required: true, translate: false, ...typing });
  return element("div", { className: "field" }, label, box, blanksNote(box));
};

/** @type {(link: Link, names: string[]) => Promise<void>} */
const send = async (link, names) => {
  const texts = Array.from($("fields").children, (_, at) => input(`value-${at}`).value);
  const content = answerContent(names, texts);
  if (content.data.length > MAX_ANSWER_BYTES) throw new Error(`An answer holds at most ${fileSize(MAX_ANSWER_BYTES)}.`);
  const typed = JSON.stringify(texts);
  if (sealed?.typed !== typed) sealed = { typed, body: await sealAnswer(link.id, link.key, content) };
  const { body } = sealed;
  await call(`asks/${link.id}/answer`, { "Hush-Proof": await askProof(link.key) }, { body }).catch((error) => {
    // The form stays, so that nothing typed is lost.
    if (!refused(error, "gone")) throw error;
    throw new Error("This request has closed. Ask whether an answer arrived, and for a new link if not.");
  });
  unsaved.clear();
  dropKey(link);
  $("fields").replaceChildren();
  notice("Your answer is on its way", "Only whoever made this link can read it. You can close this page.");
};

/** @param {Link} link */
async function showQuestion(link) {
  const response = await call(`asks/${link.id}/question`, { "Hush-Proof": await askProof(link.key) });
  const { note, names = [] } = await openQuestion(link.key, await download(response));
  $("note").textContent = inert(`${note ?? ""}`);
  $("about").hidden = !note;
  $("fields").replaceChildren(...(names.length ? names : ["Your answer"]).map(field));
  $("fields").oninput = () => unsaved.add(link);
  onSubmit("answer", () => send(link, names));
  show("answer");
}

addEventListener("hashchange", () => location.reload());

const link = arrive(gone);
if (link && (await supported("hush send --to LINK"))) {
  await showQuestion(link).catch((error) => {
    if (refused(error, "gone")) {
      dropKey(link);
      gone();
    } else if (refused(error, "wrong_key")) wrongKey();
    else notice("This request could not be read", error.message);
  });
}
