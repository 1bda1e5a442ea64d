// Times the pages in Chromium, from a click to its result. Run it after bench/run has built hush:
//
//   HUSH_BIN=target/release/hush node bench/pages.js

import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

import { launch, scratch, serve } from "../tests/browser/support.js";

/** @typedef {import("playwright-core").Page} Page */

const RUNS = 5;
const file = join(scratch(), "large.bin");
writeFileSync(file, randomBytes(16 << 20));

/**
 * @param {Page} page
 * @param {string} text
 */
async function paste(page, text) {
  await page.evaluate((copied) => navigator.clipboard.writeText(copied), text);
  await page.getByLabel("Secret", { exact: true }).press("ControlOrMeta+V");
}

/** @type {Record<string, (page: Page) => Promise<void>>} */
const INPUTS = {
  "200 B of text": (page) => paste(page, "x".repeat(200)),
  "1 MiB of text": (page) => paste(page, `${"x".repeat(63)}\n`.repeat(1 << 14)),
  "a 16 MiB file": (page) => page.setInputFiles("#file", file),
};

/**
 * Milliseconds from pressing `button` to the frame after a new heading shows, by the page's own clock.
 * @param {Page} page
 * @param {string} button
 * @returns {Promise<number>}
 */
function press(page, button) {
  return page.getByRole("button", { name: button, exact: true }).evaluate(async (target) => {
    const frame = () => new Promise(requestAnimationFrame);
    const heading = () => [...document.querySelectorAll("h1")].find((h1) => h1.checkVisibility())?.textContent;
    const [before, start] = [heading(), performance.now()];
    target.click();
    while (heading() === before) await frame();
    await frame();
    return performance.now() - start;
  });
}

/** @param {number[]} samples */
const median = (samples) => samples.toSorted((a, b) => a - b)[samples.length >> 1].toFixed(0);

const [server, browser] = await Promise.all([serve(["--rate-limit-creates", "0"]), launch()]);
console.log("| Input | Create, ms | Load the link, ms | Reveal, ms |\n|---|--:|--:|--:|");
for (const [name, enter] of Object.entries(INPUTS)) {
  /** @type {number[][]} */
  const [create, load, reveal] = [[], [], []];
  for (let run = 0; run < RUNS; run++) {
    const page = await browser.newPage({ permissions: ["clipboard-write"] });
    await page.goto(server.url);
    await enter(page);
    create.push(await press(page, "Create link"));
    await page.goto(await page.locator("#link pre").first().innerText());
    load.push(await page.evaluate(() => performance.getEntriesByType("navigation")[0].duration));
    reveal.push(await press(page, "Reveal secret"));
    await page.close();
  }
  console.log(`| ${name} | ${[create, load, reveal].map(median).join(" | ")} |`);
}
await Promise.all([browser.close(), server.stop()]);
