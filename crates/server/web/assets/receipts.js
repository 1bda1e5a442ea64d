// The links that this browser made, and what became of them.

import { call, download, refused } from "./api.js";
import { openAnswer } from "./exchange.js";
import { showSecret } from "./secret.js";
import { forget, load, names, save, WEEK } from "./store.js";
import { $, attempt, copyable, element, show, unsaved } from "./ui.js";

/** @import { Ask } from "./exchange.js" */
/** @typedef {{id: string, receipt: string, label: string, expires_at: string, ask?: Ask & {link: string}}} Made */
/** @typedef {Made & {made: number, until: number, state: string, at?: string}} Sent */

const POLL_MILLISECONDS = 3000;
const WORDS = new Intl.RelativeTimeFormat("en");

/** Each row, with the record that it shows. A row is redrawn only when that changes, so focus and errors stay.
 * @type {Map<string, {row: HTMLElement, shown: string}>} */
const rows = new Map();
/** The link just made. */
let watched = "";

/** @type {(sent: Sent) => boolean} */
const live = ({ state }) => !["opened", "revoked", "expired"].includes(state);

/** @type {() => Sent[]} */
const everySent = () =>
  names("sent/")
    .flatMap((name) => load(name) ?? [])
    .sort((a, b) => b.made - a.made);

/** @param {string} time */
function relative(time) {
  const minutes = (Date.parse(time) - Date.now()) / 60_000;
  if (Math.abs(minutes) < 1) return minutes > 0 ? "within a minute" : "just now";
  if (Math.abs(minutes) < 59) return WORDS.format(Math.round(minutes), "minute");
  if (Math.abs(minutes) < 23.5 * 60) return WORDS.format(Math.round(minutes / 60), "hour");
  return WORDS.format(Math.round(minutes / 1440), "day");
}

/** Reads the link's state, or with DELETE revokes it first. @type {(id: string, method: string) => Promise<void>} */
const update = async (id, method) => {
  const name = `sent/${id}`;
  const receipt = await call(`receipts/${id}`, { "Hush-Receipt": load(name)?.receipt }, { method }).then(
    (response) => response.json(),
    (error) => (refused(error, "no_receipt") ? { state: "unknown" } : Promise.reject(error)),
  );
  // Read afresh: another tab, or a later call, may have moved it on.
  const before = load(name);
  if (before && live(before)) {
    const sent = {
      ...before,
      state: receipt.state,
      at: receipt.at,
      expires_at: receipt.expires_at ?? before.expires_at,
    };
    save(name, live(sent) ? sent : { ...sent, ask: undefined });
  }
  render();
};

/** @type {(sent: Sent, ask: Ask) => Promise<void>} */
const collect = async ({ id, receipt }, ask) => {
  if (unsaved.size && !confirm("What is on this page was not copied, and cannot be shown again. Leave it?")) return;
  const fields = { "Hush-Receipt": receipt };
  const response = await call(`asks/${id}/collect`, fields).catch((error) => {
    if (!refused(error, "gone")) throw error;
  });
  if (response?.status !== 200) return update(id, "GET");
  const content = await openAnswer(id, ask, await download(response));
  unsaved.clear();
  showSecret(content, () => {
    // Should this fail, the row still says "Answered", and can be revealed again or revoked.
    call(`asks/${id}/confirm`, fields, { keepalive: true })
      .then(() => update(id, "GET"))
      .catch(() => {});
  });
};

/** @type {(sent: Sent, when: string) => HTMLElement} */
const drawRow = (sent, when) => {
  const { id, label, state, ask } = sent;
  const actions = element("div", { className: "row" });
  const badge = element("span", { className: `badge ${state}` }, state);
  const about = element("div", {}, element("p", {}, label), element("p", { className: "hint" }, badge, when));
  const row = element("li", { tabIndex: -1 }, about, actions);
  /** @type {(caption: string, work: () => unknown) => void} */
  const offer = (caption, work) => {
    const props = { className: "quiet", ariaLabel: `${caption}: ${label}`, onclick: () => attempt(row, work) };
    actions.append(element("button", props, caption));
  };

  if (ask && state === "answered") offer("Reveal", () => collect(sent, ask));
  if (ask && state === "waiting") {
    offer("Link", () => row.querySelector("pre") ?? row.append(copyable("Link", ask.link)));
  }
  if (state === "waiting") offer("Revoke", () => revoke(sent));
  else if (state === "answered") offer("Discard", () => confirm("Delete the answer unread?") && revoke(sent));
  else offer("Remove", () => (forget(`sent/${id}`), render()));
  return row;
};

/** @param {Sent} sent */
async function revoke({ id }) {
  await update(id, "DELETE");
  if (id !== watched || $("share").hidden) return;
  unsaved.clear();
  show("create");
}

/** @param {Sent} sent */
function rowFor(sent) {
  const since = sent.at ? relative(sent.at) : `expires ${relative(sent.expires_at)}`;
  const when = sent.state === "unknown" ? "the server has no record of it" : since;
  const shown = `${sent.state} ${when}`;
  const old = rows.get(sent.id);
  if (old?.shown === shown) return old.row;

  const row = drawRow(sent, when);
  const focused = old?.row.contains(document.activeElement);
  old?.row.replaceWith(row);
  if (focused) row.focus();
  if (old && !old.shown.startsWith(sent.state)) {
    $("news").textContent = `${sent.label}: ${sent.state}`;
    if (sent.id === watched && sent.state === "answered") row.scrollIntoView({ block: "nearest" });
  }
  rows.set(sent.id, { row, shown });
  return row;
}

function render() {
  const wanted = everySent().map(rowFor);
  const list = $("receipts");
  if (wanted.length !== list.children.length || wanted.some((row, at) => row !== list.children[at])) {
    list.replaceChildren(...wanted);
  }
  $("history").hidden = !wanted.length;
}

/** Brings the live links up to date. Where the server does not answer, the last known state stays.
 * @param {Sent[]} list */
async function refresh(list) {
  if (document.hidden) return;
  for (const { id } of list.filter(live)) await update(id, "GET").catch(() => {});
}

/** Adds a link to the list, and says whether the browser stored it. @param {Made} made */
export function remember(made) {
  // An ask lasts a week at most, its answer another, and the server keeps the outcome for a third.
  const kept = save(`sent/${made.id}`, { ...made, state: "waiting", made: Date.now(), until: Date.now() + 3 * WEEK });
  render();
  return kept;
}

/** Keeps this link's row up to date while the page is in view. @param {string} id */
export function watch(id) {
  watched = id;
}

/** @type {(sent: Sent) => boolean} */
const awaited = ({ id, ask, state }) => state === "waiting" && (id === watched || !!ask);

setInterval(() => refresh(everySent().filter(awaited)), POLL_MILLISECONDS);
addEventListener("storage", render);
document.addEventListener("visibilitychange", () => refresh(everySent()));
render();
refresh(everySent());
