// What the phone keeps, in IndexedDB.

/** @import { StoredDevice } from "./device.js" */
/** @import { Passkey } from "./passkey.js" */
/** @import { Subscription } from "./push.js" */

/** A paired requester. `pushGiven` says that it has been sent `push`.
 * @typedef {{name: string, x: string, spk: string, caps: string[], relay: string, toApprover: string,
 *   toRequester: string, pairedAt: number, passkey?: Passkey, push?: Subscription, pushGiven?: boolean}} Peer */

/** @typedef {"once" | "session" | "deny" | "no-passkey" | "answered" | "cancelled" | "expired"} Outcome */

/** A request that is over, with the answer as it was sent, if there was one.
 * @typedef {{key: string, who: string, summary: string, at: number, expires: number, outcome: Outcome,
 *   answer?: string, delivered?: boolean}} Settled */

/** @typedef {{device: StoredDevice, probe: {id: string, key: CryptoKey}, peers: Peer, settled: Settled}} Tables */

const VERSION = 1;

/** @type {<T>(request: IDBRequest<T>) => Promise<T>} */
const result = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

async function open() {
  const request = indexedDB.open("hush-approver", VERSION);
  request.onupgradeneeded = () => {
    request.result.createObjectStore("device", { keyPath: "id" });
    request.result.createObjectStore("probe", { keyPath: "id" });
    request.result.createObjectStore("peers", { keyPath: "spk" });
    request.result.createObjectStore("settled", { keyPath: "key" });
  };
  return result(request).catch((error) => {
    if (error.name !== "VersionError") throw error;
    throw new Error("This phone's pairings were saved by a newer hush. Update the app where it is hosted.");
  });
}

/** One transaction, on a connection of its own: phones drop those that are kept while the app sleeps.
 * @type {<T>(table: keyof Tables, mode: IDBTransactionMode, work: (store: IDBObjectStore) => IDBRequest<T>) =>
 *   Promise<T>} */
const transact = async (table, mode, work) => {
  const database = await open();
  const transaction = database.transaction(table, mode, { durability: "strict" });
  try {
    const request = work(transaction.objectStore(table));
    return await new Promise((resolve, reject) => {
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error);
    });
  } finally {
    database.close();
  }
};

/** @type {<Name extends keyof Tables>(table: Name) => Promise<Tables[Name][]>} */
export const all = (table) => transact(table, "readonly", (store) => store.getAll());

/** @type {<Name extends keyof Tables>(table: Name, record: Tables[Name]) => Promise<unknown>} */
export const put = (table, record) => transact(table, "readwrite", (store) => store.put(record));

/** False, with nothing changed, if the key is taken: of two tabs, one wins.
 * @type {<Name extends keyof Tables>(table: Name, record: Tables[Name]) => Promise<boolean>} */
export const add = (table, record) =>
  transact(table, "readwrite", (store) => store.add(record)).then(
    () => true,
    (error) => (error?.name === "ConstraintError" ? false : Promise.reject(error)),
  );

/** Changes a record if it is still there, so that slow work cannot bring back what was removed.
 * @type {<Name extends keyof Tables>(table: Name, key: string, change: Partial<Tables[Name]>) => Promise<unknown>} */
export const update = (table, key, change) =>
  transact(table, "readwrite", (store) => {
    const request = store.get(key);
    request.onsuccess = () => request.result && store.put({ ...request.result, ...change });
    return request;
  });

/** @type {(table: keyof Tables, key: string) => Promise<unknown>} */
export const remove = (table, key) => transact(table, "readwrite", (store) => store.delete(key));
