import { call, download, refused } from "./api.js";
import { arrive, dropKey, wrongKey } from "./arrival.js";
import { answerContent, askProof, openQuestion, sealAnswer, supported } from "./exchange.js";
import { $, element, fileSize, inert, input, notice, onSubmit, show, unsaved } from "./ui.js";

/** @import { Link } from "./address.js" */

const MAX_ANSWER_BYTES = 2 ** 20;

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
  return element(
    "div",
    { className: "field", translate: false },
    element("label", { htmlFor: id }, inert(name)),
    element("textarea", { id, rows: 2, required: true, ...typing }),
  );
};

/** @type {(link: Link, names: string[]) => Promise<void>} */
const send = async (link, names) => {
  const texts = Array.from($("fields").children, (_, at) => input(`value-${at}`).value);
  const content = answerContent(names, texts);
  if (content.data.length > MAX_ANSWER_BYTES) throw new Error(`An answer holds at most ${fileSize(MAX_ANSWER_BYTES)}.`);
  const body = await sealAnswer(link.id, link.key, content);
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
    if (refused(error, "gone")) gone();
    else if (refused(error, "wrong_key")) wrongKey();
    else notice("This request could not be read", error.message);
  });
}
