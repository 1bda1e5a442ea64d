// A QR encoder (ISO/IEC 18004) for links, which must not leave the page: byte mode, level M, versions 1 to 20.

import { utf8 } from "./bytes.js";

/** @typedef {number[][]} Grid Rows of modules; 1 is dark. */

const BLOCKS = [1, 1, 1, 2, 2, 4, 4, 4, 5, 5, 5, 8, 9, 9, 10, 10, 11, 13, 14, 16];
const CHECK_BYTES = [10, 16, 26, 18, 24, 16, 18, 22, 22, 26, 30, 22, 22, 24, 24, 28, 28, 26, 26, 26];
const FREE = -1;

/** Each gives 0 where it flips a module. @type {((x: number, y: number) => number)[]} */
const MASKS = [
  (x, y) => (x + y) % 2,
  (_, y) => y % 2,
  (x) => x % 3,
  (x, y) => (x + y) % 3,
  (x, y) => (Math.floor(x / 3) + Math.floor(y / 2)) % 2,
  (x, y) => ((x * y) % 2) + ((x * y) % 3),
  (x, y) => (((x * y) % 2) + ((x * y) % 3)) % 2,
  (x, y) => (((x + y) % 2) + ((x * y) % 3)) % 2,
];

/** @type {(length: number) => number[]} */
const range = (length) => [...Array(length).keys()];

/** @type {(value: number, width: number) => string} */
const binary = (value, width) => value.toString(2).padStart(width, "0");

/** The product in GF(256). @type {(a: number, b: number) => number} */
const times = (a, b) =>
  range(8).reduce((sum, bit) => (sum << 1) ^ ((sum >> 7) * 0x11d) ^ (((b >> (7 - bit)) & 1) * a), 0);

/** The Reed-Solomon check bytes of a block. @type {(block: number[], count: number) => number[]} */
const checkBytes = (block, count) => {
  let generator = [1];
  for (let root = 1; generator.length <= count; root = times(root, 2)) {
    generator = [...generator, 0].map((term, at) => term ^ times(generator[at - 1] ?? 0, root));
  }
  return block.reduce(
    (rest, byte) => range(count).map((at) => (rest[at + 1] ?? 0) ^ times(generator[at + 1], byte ^ rest[0])),
    Array(count).fill(0),
  );
};

/** `value`, followed by its `width` BCH check bits. @type {(value: number, generator: number, width: number) => number} */
const withCheckBits = (value, generator, width) =>
  (value << width) | range(width).reduce((rest) => (rest << 1) ^ ((rest >> (width - 1)) * generator), value);

/** Where alignment patterns are centred, on either axis. @type {(version: number, size: number) => number[]} */
const alignments = (version, size) => {
  if (version === 1) return [];
  const gaps = Math.floor(version / 7) + 1;
  const step = 2 * Math.ceil((size - 13) / gaps / 2);
  return [6, ...range(gaps).map((gap) => size - 7 - gap * step)];
};

/** Everything but the data, whose modules are left `FREE`. @type {(version: number, mask: number) => Grid} */
const frame = (version, mask) => {
  const size = 17 + 4 * version;
  const grid = range(size).map(() => Array(size).fill(FREE));
  /** Square rings around a centre, from the inside out. @type {(x: number, y: number, rings: number[]) => void} */
  const target = (x, y, rings) => {
    const offsets = range(2 * rings.length - 1).map((at) => at - rings.length + 1);
    for (const dy of offsets) {
      for (const dx of offsets) {
        if (grid[y + dy]?.[x + dx] === FREE) grid[y + dy][x + dx] = rings[Math.max(Math.abs(dx), Math.abs(dy))];
      }
    }
  };

  const finder = [1, 1, 0, 1, 0];
  target(3, 3, finder);
  target(size - 4, 3, finder);
  target(3, size - 4, finder);
  const centres = alignments(version, size);
  for (const y of centres) for (const x of centres) if (grid[y][x] === FREE) target(x, y, [1, 0, 1]);
  for (let at = 8; at < size - 8; at++) grid[6][at] = grid[at][6] = 1 - (at % 2);

  // Level M is the bits 00, so the format is the mask alone.
  const format = withCheckBits(mask, 0x537, 10) ^ 0x5412;
  for (const at of range(15)) {
    const bit = (format >> at) & 1;
    grid[at < 6 ? at : at < 8 ? at + 1 : size - 15 + at][8] = bit;
    grid[8][at < 8 ? size - 1 - at : at === 8 ? 7 : 14 - at] = bit;
  }
  grid[size - 8][8] = 1;

  for (const at of range(version < 7 ? 0 : 18)) {
    const [near, far] = [Math.floor(at / 3), size - 11 + (at % 3)];
    grid[near][far] = grid[far][near] = (withCheckBits(version, 0x1f25, 12) >> at) & 1;
  }
  return grid;
};

/** Data and check bytes, interleaved, as bits; or nothing if they do not fit.
 * @type {(bytes: Uint8Array, version: number) => string | undefined} */
const codewords = (bytes, version) => {
  const [count, checks] = [BLOCKS[version - 1], CHECK_BYTES[version - 1]];
  const modules = frame(version, 0).flat();
  const room = (modules.filter((module) => module === FREE).length >> 3) - count * checks;
  const text = Array.from(bytes, (byte) => binary(byte, 8)).join("");
  const bits = `0100${binary(bytes.length, version < 10 ? 8 : 16)}${text}0000`;
  if (bits.length > room * 8) return undefined;

  const data = range(bits.length / 8).map((at) => parseInt(bits.slice(at * 8, at * 8 + 8), 2));
  data.push(...range(room - data.length).map((at) => (at % 2 ? 0x11 : 0xec)));
  // Where the bytes do not divide evenly, the last blocks take one more.
  const blocks = range(count).map((at) => data.splice(0, Math.floor((room + at) / count)));
  /** @type {(rows: number[][]) => number[]} */
  const interleave = (rows) => range(rows[count - 1].length).flatMap((at) => rows.flatMap((row) => row[at] ?? []));
  const words = [...interleave(blocks), ...interleave(blocks.map((block) => checkBytes(block, checks)))];
  return words.map((word) => binary(word, 8)).join("");
};

/** Lays the bits up and down in columns of two, from the bottom right.
 * @type {(bits: string, version: number, mask: number) => Grid} */
const draw = (bits, version, mask) => {
  const grid = frame(version, mask);
  let next = 0;
  for (let right = grid.length - 1, up = true; right > 0; right -= right === 8 ? 3 : 2, up = !up) {
    for (const y of up ? range(grid.length).reverse() : range(grid.length)) {
      for (const x of [right, right - 1]) {
        if (grid[y][x] === FREE) grid[y][x] = Number(bits[next++] ?? 0) ^ Number(!MASKS[mask](x, y));
      }
    }
  }
  return grid;
};

/** How hard a grid is to scan: long runs, false finders, solid squares and an uneven tone. @param {Grid} grid */
function penalty(grid) {
  const lines = [...grid, ...grid.map((_, x) => grid.map((row) => row[x]))].map((line) => line.join("")).join(" ");
  const runs = (lines.match(/0{5,}|1{5,}/g) ?? []).reduce((sum, run) => sum + run.length - 2, 0);
  const finders = lines.match(/(?=10111010000|00001011101)/g) ?? [];
  const squares = grid.flatMap((row, y) =>
    row.filter((module, x) => [row[x + 1], grid[y + 1]?.[x], grid[y + 1]?.[x + 1]].every((other) => other === module)),
  );
  const dark = grid.flat().filter(Boolean).length / grid.length ** 2;
  return runs + 40 * finders.length + 3 * squares.length + 10 * Math.floor(Math.abs(dark - 0.5) * 20);
}

/** The smallest code for `text`, or nothing past 666 bytes. @type {(text: string) => Grid | undefined} */
export const qrCode = (text) => {
  for (let version = 1; version <= BLOCKS.length; version++) {
    const bits = codewords(utf8(text), version);
    if (!bits) continue;
    const grids = MASKS.map((_, mask) => draw(bits, version, mask));
    const penalties = grids.map(penalty);
    return grids[penalties.indexOf(Math.min(...penalties))];
  }
  return undefined;
};
