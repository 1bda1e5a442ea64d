// One request at a time. Its text scrolls between two bars, whose buttons keep their places whatever is asked.

import { guard } from "../assets/guard.js";
import { $, attempt, element } from "../assets/ui.js";
import { say } from "./dom.js";
import { byRole } from "./messages.js";
import { countdown, line, span } from "./words.js";

/** @import { Inbox, Waiting } from "./inbox.js" */

/** @type {Waiting | undefined} */
let shown;
/** Watches for the end of the shown request's text. @type {IntersectionObserver | undefined} */
let reading;

/** The request on the screen stays there until it is over or passed by. @param {Inbox} inbox @param {boolean} visible */
export function renderRequest(inbox, visible) {
  const queue = visible ? [...inbox.waiting.values()] : [];
  const waiting = shown && queue.includes(shown) ? shown : queue[0];
  if (waiting && waiting !== shown) present(inbox, waiting);
  shown = waiting;
  if (!waiting) return;

  const position = queue.indexOf(waiting);
  $("skip").hidden = $("deny-all").hidden = queue.length === 1;
  $("skip").textContent = `${position + 1} of ${queue.length} · Next`;
  $("skip").onclick = () => {
    present(inbox, queue[(position + 1) % queue.length]);
    renderRequest(inbox, true);
  };

  say("request-trouble", inbox.machines.troubles(waiting.peer)[0]);

  const { created, expires } = waiting.request;
  const left = expires - Date.now();
  $("left").textContent = `${countdown(left)} left`;
  $("fuse").style.scale = `${Math.min(1, left / (expires - created))} 1`;
}

/** Browsers break a line after any hyphen, which makes `--force` read as `- -force`. @param {string} text */
const withWholeOptions = (text) =>
  line(text)
    .split(/(?<!\S)(-\S+)/)
    .map((part, at) => (at % 2 ? element("span", { className: "option" }, part) : part));

/** @type {(id: string, lines: string[]) => void} */
const list = (id, lines) => $(id).replaceChildren(...lines.map((text) => element("li", {}, ...withWholeOptions(text))));

/** @param {Inbox} inbox @param {Waiting} waiting */
function present(inbox, waiting) {
  shown = waiting;
  const { peer, request } = waiting;
  const { summary, warning, secrets, context } = byRole(request);
  if (typeof request.host === "string" && request.host !== peer.name) context.push(`host: ${request.host}`);
  $("who").textContent = line(peer.name);
  list("warnings", warning);
  list("secrets", secrets);
  $("what").replaceChildren(...withWholeOptions(summary));
  $("what").classList.toggle("long", summary.length > 60);
  list("detail", context);
  $("code").textContent = line(request.code);
  $("needs-passkey").hidden = !request.biometry;

  holdUntilRead(offerAnswers(inbox, waiting));
  // A hidden element cannot be scrolled, and the view may not be showing yet.
  queueMicrotask(() => {
    $("text").scrollTo(0, 0);
    $("text").focus({ preventScroll: true });
  });
}

/** Puts up fresh buttons, so that an error or a slow passkey prompt stays with its own request. Gives those that allow.
 * @param {Inbox} inbox @param {Waiting} waiting */
function offerAnswers(inbox, waiting) {
  const answers = element("div", { id: "answers" });
  /** @type {(label: string, decision: "once" | "session" | "deny", className: string) => HTMLElement} */
  const button = (label, decision, className) =>
    element("button", { className, onclick: () => attempt(answers, () => inbox.answer(waiting, decision)) }, label);
  const { ttlSeconds, action } = waiting.request;
  const grant = ttlSeconds ? [button(`Allow for ${span(ttlSeconds)}`, "session", "grant")] : [];
  // `hush allow` asks for hours, which its summary gives.
  const allow = action === "allow" ? "Allow" : "Allow once";
  const [deny, once] = [button("Deny", "deny", "danger"), button(allow, "once", "primary")];
  answers.append(...grant, guard(deny), once);
  $("answers").replaceWith(answers);
  $("deny-all").onclick = () => attempt(answers, () => inbox.denyAll());
  return [...grant, once];
}

/** Disables `buttons` until the end of the text has been on the screen. @param {HTMLElement[]} buttons */
function holdUntilRead(buttons) {
  for (const button of buttons) button.toggleAttribute("disabled", true);
  $("more").hidden = true;
  $("more").onclick = () => $("text").scrollBy(0, 0.75 * $("text").clientHeight);
  reading?.disconnect();
  reading = new IntersectionObserver((entries, observer) => {
    if (observer !== reading) return;
    const atEnd = entries.some(({ isIntersecting }) => isIntersecting);
    $("more").hidden = atEnd;
    if (!atEnd) return;
    observer.disconnect();
    for (const button of buttons) guard(button).removeAttribute("disabled");
  });
  reading.observe($("end"));
}

guard($("deny-all"));
