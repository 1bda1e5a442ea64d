// docs/http-api.md describes the calls.

import { concat, toBase64url } from "./bytes.js";

/** @import { Bytes } from "./bytes.js" */
/** @typedef {Record<string, Bytes | string | undefined>} Fields */

/** The server's address, with any sub-path and a final slash. */
export const BASE = new URL("..", import.meta.url);

export class Refusal extends Error {
  /** @param {{code?: string, tries_left?: number}} error @param {Response} response */
  constructor({ code, tries_left: tries }, { status, headers }) {
    const minutes = Math.ceil(Number(headers.get("Retry-After")) / 60) || 1;
    const later = `Try again in ${minutes} minute${minutes > 1 ? "s" : ""}.`;
    /** @type {Record<string, string>} */
    const messages = {
      unauthorized: "The create token is missing or wrong. Ask whoever runs this server for it.",
      wrong_passphrase: `Wrong passphrase. ${tries} ${tries === 1 ? "try" : "tries"} left before an hour's lock.`,
      locked: `Too many wrong passphrases. The link is locked, not lost. ${later}`,
      rate_limited: `Too many requests from your network. ${later}`,
      storage_full: "The server is full. Tell whoever runs it.",
    };
    const other =
      status === 413 ? "This is larger than the server accepts." : `The server failed (${status}). ${later}`;
    super(messages[code ?? ""] ?? other);
    this.code = code;
  }
}

/** @type {(error: unknown, ...codes: string[]) => boolean} */
export const refused = (error, ...codes) => error instanceof Refusal && codes.includes(error.code ?? "");

export const disconnected = () => {
  throw new Error("The connection failed. Check your network and try again.");
};

/** @type {(fields: Fields) => [string, string][]} */
export const headers = (fields) =>
  Object.entries(fields).flatMap(([name, value]) =>
    value ? [[name, typeof value === "string" ? value : toBase64url(value)]] : [],
  );

/** @param {Response} response */
export async function checked(response) {
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new Refusal(body.error ?? {}, response);
}

/** @type {(path: string, fields?: Fields, init?: RequestInit) => Promise<Response>} */
export const call = (path, fields = {}, init) =>
  fetch(`${BASE}api/${path}`, { method: "POST", headers: headers(fields), redirect: "error", ...init }).then(
    checked,
    disconnected,
  );

/** @type {(response: Response, progress?: (fraction: number) => void) => Promise<Bytes>} */
export const download = async ({ body, headers }, progress) => {
  const reader = body?.getReader();
  const parts = [];
  for (let length = 0, part; (part = (await reader?.read().catch(disconnected))?.value);) {
    parts.push(part);
    progress?.((length += part.length) / Number(headers.get("Content-Length")));
  }
  return concat(parts);
};
