// What is shown between requests: the paired machines, one machine, and the history.

import { $, attempt, element } from "../assets/ui.js";
import { safetyNumber } from "./hello.js";
import { HISTORY_LENGTH } from "./inbox.js";
import { unpair } from "./pairing.js";
import { askToNotify, canPush } from "./push.js";
import { line, verdict, when } from "./words.js";

/** @import { Inbox } from "./inbox.js" */
/** @import { Peer, Settled } from "./store.js" */

/** Leaves a list alone if nothing in it changed, so that focus and a tap in progress survive.
 * @type {(id: string, items: HTMLElement[]) => void} */
const fill = (id, items) => {
  const old = $(id).children;
  if (old.length !== items.length || items.some((item, index) => !item.isEqualNode(old[index]))) {
    $(id).replaceChildren(...items);
  }
};

/** @type {(className: string, text: string) => HTMLElement} */
const text = (className, content) => element("span", { className }, content);

/** @type {(settled: Settled) => HTMLElement} */
const historyItem = (settled) =>
  element(
    "li",
    {},
    text("summary", line(settled.summary)),
    text(`outcome ${settled.outcome}`, verdict(settled)),
    text("hint", `${line(settled.who)} · ${when(settled.at)}`),
  );

/** @type {(inbox: Inbox, open: (spk: string) => void) => void} */
export const renderHome = ({ peers, history, troubles }, open) => {
  /** @type {(peer: Peer) => HTMLElement} */
  const machine = ({ name, spk }) => {
    const state = troubles.has(spk) ? text("state trouble", "Needs attention") : text("state", "Listening");
    return element("li", {}, element("button", { value: spk, onclick: () => open(spk) }, text("", line(name)), state));
  };
  fill("machines", peers.map(machine));
  fill("history", history.slice(0, HISTORY_LENGTH).map(historyItem));
  $("recent").hidden = !history.length;
  const troubled = peers.find(({ spk }) => troubles.has(spk));
  $("trouble").hidden = !troubled;
  if (troubled) $("trouble").textContent = `${line(troubled.name)}: ${troubles.get(troubled.spk)}`;
  $("idle-hint").textContent = peers.every(({ push }) => push)
    ? "You will get a notification when a machine asks."
    : "Keep this open to see a request arrive.";
};

/** @param {Settled | undefined} settled */
export function renderLatest(settled) {
  $("last").hidden = !settled;
  if (!settled) return;
  const why = settled.outcome === "no-passkey" ? ". This phone has no passkey for it: pair again to add one." : "";
  $("last").className = `note ${settled.outcome}`;
  fill("last", [text("", `${verdict(settled)}: ${line(settled.summary)}${why}`)]);
}

/** @param {Inbox} inbox @param {Peer} peer */
export async function renderMachine(inbox, peer) {
  const name = line(peer.name);
  $("machine-name").textContent = name;
  $("machine-relay").textContent = new URL(peer.relay).host;
  $("machine-passkey").textContent = peer.passkey ? "On" : "Off. Pair again to add it.";
  $("machine-push").textContent = peer.push ? (peer.pushGiven ? "On" : "On, from your next answer") : "Off";
  $("notify").hidden = Boolean(peer.push) || !canPush() || !peer.caps.includes("push");
  $("notify").onclick = () =>
    attempt($("machine-card"), async () => {
      if (!(await askToNotify())) throw new Error("Notifications are blocked. Allow them in this phone's settings.");
      if (!(await inbox.renewPush(peer))) throw new Error("The browser's push service did not answer. Try again.");
    });
  $("unpair").onclick = () =>
    confirm(`Unpair ${name}? Its requests will no longer reach this phone.`) &&
    attempt($("machine-card"), () => unpair(peer).finally(() => inbox.listen()));
  const groups = await safetyNumber(inbox.device.spk, peer.spk);
  fill(
    "safety",
    groups.map((group) => text("", `${group} `)),
  );
}
