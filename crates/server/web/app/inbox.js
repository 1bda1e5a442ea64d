// The requests that wait for this phone: listening for them, and answering each at most once.

import { forTheRecord, readMessage, timing } from "./messages.js";
import { confirm } from "./passkey.js";
import { clearNotifications, stillSubscribed, subscribe } from "./push.js";
import { follow, post, sleep } from "./relay.js";
import * as store from "./store.js";
import { ignoreRefusal, signAndSeal } from "./wire.js";

/** @import { Request } from "./messages.js" */
/** @import { Outcome, Peer, Settled } from "./store.js" */
/** @import { Device } from "./wire.js" */
/** @typedef {{key: string, peer: Peer, request: Request, over: AbortController, renewal?: Promise<void>}} Waiting */

export const HISTORY_LENGTH = 20;

/** Browsers open six connections to an HTTP/1.1 host. Past this many waiting reads, an answer would queue. */
const MAX_LONG_READS = 4;

/** How long an answer waits for a new push subscription, in milliseconds. */
const RENEWAL_PATIENCE = 2000;

/** How long a request is remembered after it expires, in milliseconds: a box's 10 minutes, and 5 for the clocks. */
const MEMORY = 15 * 60_000;

/** @type {(request: {expires: number}) => boolean} */
const longOver = ({ expires }) => expires + MEMORY < Date.now();

export class Inbox {
  /** @type {Peer[]} */
  peers = [];
  /** Newest first. @type {Settled[]} */
  history = [];
  /** In order of arrival. @type {Map<string, Waiting>} */
  waiting = new Map();
  /** What is wrong with a requester, by its key. @type {Map<string, string>} */
  troubles = new Map();
  onchange = () => {};
  /** @type {(settled: Settled) => void} */
  onsettled = () => {};

  #listening = new AbortController();
  /** How each withdrawn request ended, by sender, id and hash. @type {Map<string, Outcome>} */
  #withdrawn = new Map();
  /** @type {Set<string>} */
  #sending = new Set();

  /** @param {Device} device */
  constructor(device) {
    this.device = device;
  }

  /** Takes up what is stored, which another tab may have changed, and reads every box from its start. */
  async listen() {
    this.pause();
    const stop = (this.#listening = new AbortController()).signal;
    await this.#load();
    for (const peer of this.peers) {
      const crowded = this.peers.filter(({ relay }) => relay === peer.relay).length > MAX_LONG_READS;
      follow(peer.relay, peer.toApprover, {
        wait: crowded ? 1 : 25,
        stop,
        receive: (bodies) => this.#receive(peer, bodies),
        trouble: ({ message }) => {
          this.troubles.set(peer.spk, message);
          this.onchange();
        },
      });
    }
  }

  pause() {
    this.#listening.abort();
  }

  /** Settles the requests whose time is up. */
  async expire() {
    for (const waiting of [...this.waiting.values()]) {
      if (timing(waiting.request, Date.now()) === "expired") await this.#settle(waiting, "expired");
    }
  }

  /** @param {Waiting} waiting @param {"once" | "session" | "deny"} decision */
  async answer(waiting, decision) {
    const { peer, request, over } = waiting;
    if (decision === "deny" || !request.biometry) return this.#send(waiting, decision, { decision, via: "dialog" });
    if (!peer.passkey) return this.#send(waiting, "no-passkey", { decision: "deny", via: "none" });
    const assertion = await confirm(peer.passkey, request.hash, decision, over.signal);
    const passkey = peer.caps.includes("passkey") ? assertion : undefined;
    return this.#send(waiting, decision, { decision, via: "biometry", passkey });
  }

  /** Gives `peer` a new push subscription, which its next answer carries. @param {Peer} peer */
  async renewPush({ spk }) {
    const push = await subscribe(spk);
    if (push) await store.update("peers", spk, { push, pushGiven: false });
    await this.#load();
    return Boolean(push);
  }

  /** @param {Peer} peer @param {string[]} bodies */
  async #receive(peer, bodies) {
    const read = bodies.map((wire) => readMessage(wire, this.device, peer).catch(ignoreRefusal));
    const messages = (await Promise.all(read)).filter((message) => message !== undefined);
    this.troubles.delete(peer.spk);
    // Withdrawals go first, so that a request which is over never reaches the screen.
    for (const { id, request, reason } of messages.filter((message) => message.t === "withdraw")) {
      this.#withdrawn.set(`${peer.spk} ${id} ${request}`, reason);
    }
    for (const request of messages.filter((message) => message.t === "request")) await this.#admit(peer, request);
    for (const waiting of [...this.waiting.values()]) {
      const outcome = this.#withdrawal(waiting);
      if (outcome) await this.#settle(waiting, outcome);
    }
    this.onchange();
  }

  /** @param {Peer} peer @param {Request} request */
  async #admit(peer, request) {
    const key = `${peer.spk} ${request.id}`;
    const settled = this.history.find((entry) => entry.key === key);
    // The requester repeats itself when the relay may have lost the answer.
    if (settled) return void this.#deliver(peer, settled);
    if (this.waiting.has(key)) return;

    /** @type {Waiting} */
    const waiting = { key, peer, request, over: new AbortController() };
    const when = timing(request, Date.now());
    const ended = this.#withdrawal(waiting) ?? (when === "expired" ? when : undefined);
    if (when === "future") {
      this.troubles.set(peer.spk, "It sent a request dated in the future. Check its clock, and this phone's.");
    } else if (longOver(request)) {
      this.troubles.set(peer.spk, "It sent a request that ran out long ago. Check its clock, and this phone's.");
    } else if (ended) {
      await this.#settle(waiting, ended);
    } else if (request.biometry && !peer.passkey) {
      await this.#send(waiting, "no-passkey", { decision: "deny", via: "none" });
    } else {
      waiting.renewal = this.#renewIfDead(waiting).catch(reportError);
      this.waiting.set(key, waiting);
    }
  }

  /** @param {Waiting} waiting */
  #withdrawal({ key, request }) {
    return this.#withdrawn.get(`${key} ${request.hash}`);
  }

  /** The requester as it is stored now, unless it has been unpaired. @param {Peer} peer */
  #current({ spk }) {
    return this.peers.find((peer) => peer.spk === spk);
  }

  /** @param {Waiting} waiting */
  async #renewIfDead({ peer, request }) {
    const { push, pushGiven } = this.#current(peer) ?? {};
    if (!push) return;
    if ((request.push === false && pushGiven) || !(await stillSubscribed(peer.spk, push))) await this.renewPush(peer);
  }

  /** @param {Waiting} waiting @param {Outcome} outcome @param {object} verdict */
  async #send(waiting, outcome, verdict) {
    const { peer, request } = waiting;
    await Promise.race([waiting.renewal, sleep(RENEWAL_PATIENCE)]);
    if (waiting.over.signal.aborted) return;
    if (timing(request, Date.now()) === "expired") return this.#settle(waiting, "expired");
    const push = this.#current(peer)?.push;
    const answer = { t: "answer", id: request.id, request: request.hash, answeredAt: Date.now(), push, ...verdict };
    if (push) await store.update("peers", peer.spk, { pushGiven: true });
    await this.#settle(waiting, outcome, await signAndSeal(answer, this.device, peer));
  }

  /** An answer is stored before it is sent, and is sent only if nothing was stored for its request before.
   * @param {Waiting} waiting @param {Outcome} outcome @param {string} [answer] */
  async #settle({ key, peer, request }, outcome, answer) {
    const { expires } = request;
    const summary = forTheRecord(request);
    const settled = { key, who: peer.name, summary, at: Math.min(Date.now(), expires), expires, outcome, answer };
    if (await store.add("settled", settled)) {
      this.onsettled(settled);
      this.#deliver(peer, settled);
    }
    await this.#load();
    if (peer.push) clearNotifications(peer.spk);
  }

  /** @param {Peer} peer @param {Settled} settled */
  async #deliver(peer, { key, answer, expires }) {
    if (!answer || this.#sending.has(key)) return;
    this.#sending.add(key);
    while (Date.now() <= expires && this.#current(peer)) {
      try {
        await post(peer.relay, peer.toRequester, answer);
        await store.update("settled", key, { delivered: true });
        break;
      } catch {
        await sleep(1000);
      }
    }
    this.#sending.delete(key);
    await this.#load();
  }

  async #load() {
    const [peers, history] = await Promise.all([store.all("peers"), store.all("settled")]);
    this.peers = peers.sort((a, b) => a.pairedAt - b.pairedAt);
    this.history = history.sort((a, b) => b.at - a.at);
    for (const { key, peer, over } of this.waiting.values()) {
      if (this.#current(peer) && !history.some((entry) => entry.key === key)) continue;
      this.waiting.delete(key);
      over.abort();
    }
    this.onchange();
    // An entry outlives its request's stay in the box, however long the history, so that it is recognised there.
    const stale = history.slice(HISTORY_LENGTH).filter(longOver);
    await Promise.all(stale.map(({ key }) => store.remove("settled", key)));
  }
}
