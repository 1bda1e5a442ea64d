// One request at a time, with its buttons after its text: a long one is scrolled through to be answered.

import { $, attempt, element } from "../assets/ui.js";
import { countdown, line, span } from "./words.js";

/** @import { Inbox, Waiting } from "./inbox.js" */

/** A tap this soon after a request appears was meant for something else, in milliseconds. */
const SETTLE = 700;

/** @type {Waiting | undefined} */
let shown;
/** @type {number | undefined} */
let settling;

/** Whether there is a request to show. The one on the screen stays until it is over or passed by.
 * @param {Inbox} inbox */
export function renderRequest(inbox) {
  const queue = [...inbox.waiting.values()];
  const waiting = shown && queue.includes(shown) ? shown : queue[0];
  if (waiting && waiting !== shown) present(inbox, waiting);
  shown = waiting;
  if (!waiting) return false;

  const position = queue.indexOf(waiting);
  $("skip").hidden = queue.length === 1;
  $("skip").textContent = `${position + 1} of ${queue.length} · Next`;
  $("skip").onclick = () => {
    present(inbox, queue[(position + 1) % queue.length]);
    renderRequest(inbox);
  };

  const { created, expires } = waiting.request;
  const left = expires - Date.now();
  $("left").textContent = `${countdown(left)} left`;
  $("fuse").style.scale = `${Math.min(1, left / (expires - created))} 1`;
  return true;
}

/** Holds the buttons back for a moment. */
export function settle() {
  const buttons = $("answers").querySelectorAll("button");
  buttons.forEach((button) => (button.disabled = true));
  clearTimeout(settling);
  settling = setTimeout(() => buttons.forEach((button) => (button.disabled = false)), SETTLE);
}

/** Browsers break a line after any hyphen, which makes `--force` read as `- -force`. @param {string} text */
const withWholeOptions = (text) =>
  line(text)
    .split(/(?<!\S)(-\S+)/)
    .map((part, at) => (at % 2 ? element("span", { className: "option" }, part) : part));

/** @param {Inbox} inbox @param {Waiting} waiting */
function present(inbox, waiting) {
  shown = waiting;
  const { peer, request } = waiting;
  const { host, ttlSeconds } = request;
  const detail = typeof host === "string" && host !== peer.name ? [...request.detail, `host: ${host}`] : request.detail;
  $("who").textContent = line(peer.name);
  $("what").replaceChildren(...withWholeOptions(request.summary));
  $("what").classList.toggle("long", request.summary.length > 80);
  $("detail").replaceChildren(...detail.map((text) => element("li", {}, ...withWholeOptions(text))));
  $("code").textContent = line(request.code);
  $("needs-passkey").hidden = !request.biometry;

  // A fresh element, so that an error or a slow passkey prompt stays with its own request.
  const answers = element("div", { id: "answers" });
  /** @type {(label: string, decision: "once" | "session" | "deny", className: string) => HTMLElement} */
  const button = (label, decision, className) =>
    element("button", { className, onclick: () => attempt(answers, () => inbox.answer(waiting, decision)) }, label);
  if (ttlSeconds) answers.append(button(`Allow for ${span(ttlSeconds)}`, "session", "grant"));
  answers.append(button("Deny", "deny", "danger"), button("Allow once", "once", "primary"));
  $("answers").replaceWith(answers);
  settle();
  scrollTo(0, 0);
  $("what").focus({ preventScroll: true });
}
