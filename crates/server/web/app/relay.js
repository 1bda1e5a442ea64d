// The relay's boxes. No request here needs a CORS preflight.

/** How long the relay may take, beyond any wait that it was asked for, in milliseconds. */
const PATIENCE = 10_000;

/** @type {(milliseconds: number) => Promise<void>} */
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** @type {(relay: string, path: string, init: RequestInit) => Promise<any>} */
const call = async (relay, path, init) => {
  const { host } = new URL(relay);
  const url = `${relay}/v1/boxes/${path}`;
  const response = await fetch(url, { ...init, cache: "no-store", credentials: "omit", redirect: "error" }).catch(
    () => {
      throw new Error(`Cannot reach the relay at ${host}. Check that this phone can open that address.`);
    },
  );
  if (!response.ok) throw new Error(`The relay at ${host} answered ${response.status}. Try again in a moment.`);
  return response.json();
};

/** @type {(relay: string, box: string, body: string) => Promise<unknown>} */
export const post = (relay, box, body) =>
  call(relay, box, { method: "POST", body: JSON.stringify({ body }), signal: AbortSignal.timeout(PATIENCE) });

/** @type {(relay: string, box: string, options?: {after?: number, wait?: number, stop?: AbortSignal}) =>
 *   Promise<{bodies: string[], next: number}>} */
export const read = async (relay, box, { after = 0, wait = 0, stop } = {}) => {
  const timeout = AbortSignal.timeout(wait * 1000 + PATIENCE);
  const signal = stop ? AbortSignal.any([stop, timeout]) : timeout;
  /** @type {{messages: {body: string}[], next: number}} */
  const { messages, next } = await call(relay, `${box}?after=${after}&wait=${wait}`, { signal });
  return { bodies: messages.map(({ body }) => body), next: Number(next) };
};

/** Hands `receive` each batch of a box until `stop`, and `trouble` each failure. It starts over after a failure, and
 * when the relay has lost count, so a message may come twice.
 * @type {(relay: string, box: string, options: {wait: number, stop: AbortSignal,
 *   receive: (bodies: string[]) => Promise<void>, trouble: (error: Error) => void}) => Promise<void>} */
export const follow = async (relay, box, { wait, stop, receive, trouble }) => {
  /** @type {number | undefined} */
  let after;
  let failures = 0;
  while (!stop.aborted) {
    // Keeps a relay that answers at once from draining the battery.
    const pace = sleep(250);
    try {
      const { bodies, next } = await read(relay, box, { after, wait: after === undefined ? 0 : wait, stop });
      await receive(bodies);
      after = next < (after ?? 0) || (after && next > after && !bodies.length) ? 0 : next;
      failures = 0;
    } catch (error) {
      if (stop.aborted) return;
      trouble(/** @type {Error} */ (error));
      after = undefined;
      await sleep(Math.min(500 * 2 ** failures++, 5000));
    }
    await pace;
  }
};
