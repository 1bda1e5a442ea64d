// A server, a browser, and the things that people do on the link pages.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { after, afterEach, before } from "node:test";

import { launch, machine, PATIENCE, ROOT, serve, start } from "./support.js";

export const data = (name) => JSON.parse(readFileSync(join(ROOT, "tests/data", name), "utf8"));

/** Starts both for a test file. A test fails if a page throws or breaks its content security policy. */
export function site(browserArgs = []) {
  let browser;
  const faults = [];
  const cleanups = [];

  const self = {
    /** A server for this test alone. */
    async server(args, variables) {
      const server = await serve(args, variables);
      cleanups.push(server.stop);
      return server;
    },

    /** A page in a browser profile of its own. It leaves when warned, and counts the warnings. */
    async visit(url, options = {}) {
      const context = await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"], ...options });
      context.setDefaultTimeout(PATIENCE);
      cleanups.push(() => context.close());
      context.on("weberror", (error) => faults.push(error.error().stack));
      context.on("console", (line) => /Security Policy|Trusted/.test(line.text()) && faults.push(line.text()));
      const page = Object.assign(await context.newPage(), { warnings: 0 });
      page.on("dialog", (dialog) => (page.warnings++, dialog.accept()));
      if (url) await page.goto(url);
      return page;
    },

    /** A proxy that serves `upstream` under `prefix`, and gives its URL. `pass` writes each answer's body. */
    async proxy({ prefix = "", upstream = () => self.url, pass = (_, from, to) => from.pipe(to) }) {
      const proxy = createServer((incoming, outgoing) => {
        const { method, headers, url } = incoming;
        if (!url.startsWith(`${prefix}/`)) return (faults.push(`left the prefix: ${url}`), outgoing.end());
        const forwarded = request(upstream() + url.slice(prefix.length), { method, headers }, (answer) =>
          pass(url, answer, outgoing.writeHead(answer.statusCode, answer.headers)),
        );
        incoming.pipe(forwarded.on("error", () => outgoing.destroy()));
      });
      await once(proxy.listen(0, "127.0.0.1"), "listening");
      cleanups.push(() => proxy.close().closeAllConnections());
      return `http://127.0.0.1:${proxy.address().port}${prefix}`;
    },

    cli: () => machine({ HUSH_BASE_URL: self.url }),

    /** A link from `hush send`. */
    send: async (secret, ...args) => (await self.cli().ok(["send", ...args], secret)).trim(),
  };

  let shared;
  before(async () => {
    [shared, browser] = await Promise.all([serve(["--rate-limit-creates", "0"]), launch(browserArgs)]);
    self.url = shared.url;
  });
  afterEach(async () => {
    for (const cleanup of cleanups.splice(0)) await cleanup();
    assert.deepEqual(faults.splice(0), []);
  });
  after(() => Promise.all([browser?.close(), shared?.stop()]));
  return self;
}

/** The independent Python client. */
export const peer = (args, input) =>
  start(process.env.PYTHON ?? join(ROOT, ".venv/bin/python"), [join(ROOT, "tests/peer/link_peer.py"), ...args], {
    input,
  });

export async function peerOk(args, input) {
  const { code, stdout, stderr } = await peer(args, input).finished;
  assert.equal(code, 0, stderr);
  return stdout;
}

export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
export const heading = (page, name) => page.getByRole("heading", { name, exact: true }).waitFor();
export const alert = (page) => page.getByRole("alert").textContent();
export const clipboard = (page) => page.evaluate(() => navigator.clipboard.readText());

/** Presses Create link, and gives the link. */
export async function created(page) {
  await press(page, "Create link");
  await heading(page, "Your link is ready");
  return page.locator("#link pre").first().textContent();
}

export async function sendText(page, text, passphrase = "") {
  await page.getByLabel("Secret", { exact: true }).fill(text);
  await page.getByLabel("Passphrase").fill(passphrase);
  return created(page);
}

/** Through the clipboard, so that the browser treats the text as it treats a person's. */
export async function paste(page, label, text) {
  await page.getByLabel(label, { exact: true }).focus();
  await page.evaluate((text) => navigator.clipboard.writeText(text), text);
  await page.keyboard.press("ControlOrMeta+v");
}

export const attach = (page, name, buffer) => page.setInputFiles("#file", { name, buffer, mimeType: "text/plain" });

export async function ask(page, names = "", note = "") {
  await page.getByLabel("Note").fill(note);
  await page.getByLabel("Fields").fill(names);
  return created(page);
}

/** Fills in each field by its label, and sends the answer. */
export async function answer(page, values) {
  for (const [name, value] of Object.entries(values)) await page.getByLabel(name, { exact: true }).fill(value);
  await press(page, "Send answer");
  await heading(page, "Your answer is on its way");
}

/** Every text that was received, in order. */
export async function shown(page) {
  await heading(page, "Here is your secret");
  return page.locator("#content > div > pre").allTextContents();
}

export async function reveal(page, passphrase) {
  await press(page, "Reveal secret");
  if (passphrase) {
    await page.getByLabel("Passphrase").fill(passphrase);
    await press(page, "Reveal secret");
  }
  return shown(page);
}

/** Reloads the ask page, as someone who comes back to it, and presses Reveal. */
export async function collect(page) {
  await page.reload();
  await page.getByRole("button", { name: /^Reveal: / }).click();
}

export async function save(page) {
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Save file")]);
  return { name: download.suggestedFilename(), bytes: readFileSync(await download.path()) };
}
