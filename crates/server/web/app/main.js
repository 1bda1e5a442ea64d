// Starts the app, and decides which view is on the screen.

import { $ } from "../assets/ui.js";
import { loadDevice } from "./device.js";
import { renderHome, renderLatest, renderMachine } from "./home-view.js";
import { Inbox } from "./inbox.js";
import { setUpPairing } from "./pair-view.js";
import { renderRequest, settle } from "./request-view.js";

/** @typedef {{view: "home" | "enter-code" | "invite"} | {view: "machine", spk: string}} Place */

/** @param {string} id */
function show(id) {
  if (!$(id).hidden) return;
  for (const view of document.querySelectorAll("main > *")) view.toggleAttribute("hidden", view.id !== id);
  scrollTo(0, 0);
  $(id).querySelector("h1")?.focus({ preventScroll: true });
}

/** Takes a pairing code out of the address, and so out of the browser's history. */
function takeFragment() {
  const code = location.hash.slice(1);
  if (code) history.replaceState(null, "", location.pathname);
  return code;
}

async function start() {
  const code = takeFragment();
  // A static host may not forbid framing, and a frame can be covered with someone else's buttons.
  if (top !== self) throw new Error("hush does not run inside another page. Open it in a tab of its own.");
  if (!isSecureContext) throw new Error("Browsers offer no encryption on plain http. Open this app over https.");

  const inbox = new Inbox(await loadDevice());
  /** @type {Place} */
  let place = { view: "home" };
  /** The request that ended last, until the person moves on. @type {string | undefined} */
  let latest;
  /** @param {Place} next */
  const go = (next) => {
    place = next;
    latest = undefined;
    render();
  };

  function render() {
    const here = place;
    const pairing = here.view === "enter-code" || here.view === "invite";
    const peer = here.view === "machine" && inbox.peers.find(({ spk }) => spk === here.spk);
    const view = pairing ? here.view : peer ? "machine" : inbox.peers.length ? "home" : "enter-code";
    const asked = renderRequest(inbox);
    if (peer) renderMachine(inbox, peer);
    renderHome(inbox, (spk) => go({ view: "machine", spk }));
    renderLatest(inbox.history.find(({ key }) => key === latest));
    $("cancel-code").hidden = !inbox.peers.length;
    document.title = asked ? `(${inbox.waiting.size}) hush` : "hush";
    show(asked ? "request" : view);
  }

  inbox.onchange = render;
  inbox.onsettled = (settled) => {
    latest = settled.key;
    if (place.view === "machine") place = { view: "home" };
  };

  const submitCode = setUpPairing(inbox.device, {
    found: () => go({ view: "invite" }),
    paired: async ({ spk }) => {
      await inbox.listen();
      go({ view: "machine", spk });
    },
  });
  /** @param {string} code */
  const arrive = (code) => {
    if (!code) return;
    go({ view: "enter-code" });
    submitCode(code);
  };

  $("add").onclick = () => go({ view: "enter-code" });
  for (const id of ["cancel-code", "cancel-invite", "done"]) $(id).onclick = () => go({ view: "home" });
  addEventListener("online", () => inbox.listen());
  document.addEventListener("visibilitychange", () => {
    if (document.hidden) return inbox.pause();
    settle();
    inbox.listen();
  });
  setInterval(() => inbox.waiting.size && inbox.expire().then(render), 500);

  await inbox.listen();
  addEventListener("hashchange", () => arrive(takeFragment()));
  // A code may have come while the app was starting.
  arrive(takeFragment() || code);
}

start().catch((error) => {
  $("failure").textContent = error.message;
  show("failed");
});
