// What this browser remembers. The version is part of each name, so another version's records are never touched.

import { BASE } from "./api.js";

const PREFIX = `hush/v1${BASE.pathname}`;
export const WEEK = 604_800_000;

/** Storage may be blocked or full. @type {<T>(work: () => T) => T | undefined} */
const tried = (work) => {
  try {
    return work();
  } catch {
    return undefined;
  }
};

/** @type {(name: string) => any} */
export const load = (name) => tried(() => JSON.parse(localStorage[PREFIX + name]));

/** Says whether it worked. @type {(name: string, record: {until: number, [field: string]: unknown}) => boolean} */
export const save = (name, record) => !!tried(() => (localStorage[PREFIX + name] = JSON.stringify(record)));

/** @type {(name: string) => void} */
export const forget = (name) => tried(() => localStorage.removeItem(PREFIX + name));

/** @type {(start: string) => string[]} */
export const names = (start) =>
  (tried(() => Object.keys(localStorage)) ?? [])
    .filter((name) => name.startsWith(PREFIX + start))
    .map((name) => name.slice(PREFIX.length));

for (const name of names("")) if (load(name)?.until < Date.now()) forget(name);
