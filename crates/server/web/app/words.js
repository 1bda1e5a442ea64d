// How names, times and outcomes are put.

import { inert } from "../assets/ui.js";

/** @import { Outcome, Settled } from "./store.js" */

/** A requester's text, which cannot start a line of its own. @type {(text: string) => string} */
export const line = (text) => inert(text.replace(/\r\n|[\r\n\u0085\u2028\u2029]/g, " ⏎ ")).toWellFormed();

/** Exact, in the largest unit that fits. @type {(seconds: number) => string} */
export const span = (seconds) =>
  seconds % 3600 === 0 ? `${seconds / 3600} h` : seconds % 60 === 0 ? `${seconds / 60} min` : `${seconds} s`;

/** @type {(milliseconds: number) => string} */
export const countdown = (milliseconds) => {
  const seconds = Math.max(0, Math.ceil(milliseconds / 1000));
  return `${Math.floor(seconds / 60)}:${`${seconds % 60}`.padStart(2, "0")}`;
};

/** The time for today, and the date for any other day. @type {(time: number) => string} */
export const when = (time) => {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], today ? { timeStyle: "short" } : { dateStyle: "medium" });
};

/** @type {Record<Outcome, string>} */
const OUTCOMES = {
  once: "Allowed once",
  session: "Allowed for a while",
  deny: "Denied",
  "no-passkey": "Needed a fingerprint",
  answered: "Answered elsewhere",
  cancelled: "Withdrawn",
  expired: "Timed out",
};

/** @type {(settled: Settled) => string} */
export const verdict = ({ outcome, answer, delivered, expires }) => {
  if (!answer || delivered) return OUTCOMES[outcome];
  return `${OUTCOMES[outcome]} (${Date.now() > expires ? "not delivered" : "sending"})`;
};
