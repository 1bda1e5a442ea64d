// What a paired requester may send, and when it may be shown.

import { Refusal, unsealAndVerify } from "./wire.js";

/** @import { Device, PublicKeys } from "./wire.js" */
/** @typedef {{t: "request", hash: string, id: string, created: number, expires: number, host?: unknown,
 *   action: string, summary: string, detail: string[], code: string, ttlSeconds: number | null, biometry: boolean,
 *   push?: unknown}} Request */
/** @typedef {{t: "withdraw", id: string, request: string, reason: "answered" | "cancelled" | "expired"}} Withdrawal */

const MAX_AHEAD = 5 * 60_000;
const MAX_LIFE = 600_000;
const MAX_GRANT_SECONDS = 86_400;

/** @type {(value: unknown) => boolean} */
const isText = (value) => typeof value === "string";

/** @type {(request: Record<string, any>) => boolean} */
const wellFormed = ({ id, action, summary, code, detail, biometry, created, expires, ttlSeconds }) =>
  [id, action, summary, code].every(isText) &&
  id.length >= 16 &&
  Array.isArray(detail) &&
  detail.every(isText) &&
  typeof biometry === "boolean" &&
  [created, expires].every(Number.isFinite) &&
  expires - created <= MAX_LIFE &&
  (ttlSeconds === null || (Number.isInteger(ttlSeconds) && ttlSeconds >= 1 && ttlSeconds <= MAX_GRANT_SECONDS));

/** @type {(message: Record<string, any>) => Withdrawal} */
const withdrawal = ({ id, request, reason }) => {
  if (![id, request].every(isText)) throw new Refusal("malformed");
  return { t: "withdraw", id, request, reason: reason === "answered" || reason === "expired" ? reason : "cancelled" };
};

/** @type {(wire: string, device: Device, from: PublicKeys) => Promise<Request | Withdrawal>} */
export const readMessage = async (wire, device, from) => {
  const { message, hash } = await unsealAndVerify(wire, ["request", "withdraw"], device, from);
  if (message.t === "withdraw") return withdrawal(message);
  if (!wellFormed(message) || "forward" in message) throw new Refusal("malformed");
  if (message.from !== from.spk) throw new Refusal("wrong-sender");
  return /** @type {Request} */ ({ ...message, hash });
};

/** @type {(request: Request, now: number) => "live" | "expired" | "future"} */
export const timing = ({ created, expires }, now) =>
  created > now + MAX_AHEAD ? "future" : now > expires ? "expired" : "live";

/** What the history keeps. A command's arguments may hold a secret, so they stay out. @param {Request} request */
export function forTheRecord({ action, summary }) {
  const words = summary.split(" ");
  return action === "run" && words.length > 2 ? `${words[0]} ${words[1]} …` : summary;
}
