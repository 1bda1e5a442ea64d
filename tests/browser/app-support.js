// A phone in Chromium, and a machine that pairs with it.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";

import { PATIENCE, machine } from "./support.js";

/** WebAuthn refuses an IP address. */
export const named = (url) => url.replace("127.0.0.1", "localhost");

/** An HTTP server on loopback that ends with test `t`. Gives its URL. */
export async function listen(t, handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://localhost:${server.address().port}`;
}

/** A phone-sized page with a virtual authenticator. Test `t` fails on a script error or a breach of the CSP. */
export async function phone(t, browser, { prepare } = {}) {
  const context = await browser.newContext({ viewport: { width: 390, height: 780 }, isMobile: true, hasTouch: true });
  context.setDefaultTimeout(PATIENCE);
  await prepare?.(context);
  const page = await context.newPage();
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => message.text().includes("Content Security Policy") && errors.push(message.text()));
  page.on("dialog", (dialog) => dialog.accept());
  t.after(async () => {
    await context.close();
    assert.deepEqual(errors, []);
  });

  const devtools = await context.newCDPSession(page);
  await devtools.send("WebAuthn.enable");
  const options = { protocol: "ctap2", transport: "internal", hasUserVerification: true, isUserVerified: true };
  const { authenticatorId } = await devtools.send("WebAuthn.addVirtualAuthenticator", { options });

  const tap = (name) => page.getByRole("button", { name, exact: typeof name === "string" }).tap();
  const sees = (text) => page.getByText(text).filter({ visible: true }).first().waitFor();

  /** Pairs with a new machine, by the link in its QR code. */
  async function pair({ relay, app, name = "build-box", passkey = true, push = false, requester = machine() }) {
    const pairing = requester.spawn(["approvals", "pair", "--relay", relay, "--app", app, "--name", name]);
    const [link] = await pairing.until("stderr", /http\S+#hushpair1\S+/);
    await page.goto(link);
    await sees(`Pair with ${name}?`);
    await page.getByLabel("Fingerprint or face").setChecked(passkey);
    await page.getByLabel("Notifications").setChecked(push);
    await tap("Pair");
    await sees(`Paired with ${name}`);
    const { code, stderr } = await pairing.finished;
    assert.equal(code, 0, stderr);
    assert(stderr.includes((await page.locator("#safety").textContent()).trim()), "both show one safety number");
    await tap("Done");
    return { ...requester, link, ask: (...args) => requester.spawn(["approvals", "ask", ...args]) };
  }

  return {
    page,
    context,
    devtools,
    tap,
    sees,
    pair,
    asked: (summary) => page.getByRole("heading", { name: summary }).waitFor(),
    authenticator: (command, params) => devtools.send(`WebAuthn.${command}`, { authenticatorId, ...params }),
  };
}

/** Asserts how a process ended. */
export async function exits(process, expected, words = /(?:)/) {
  const { code, stderr } = await process.finished;
  assert.equal(code, expected, stderr);
  assert.match(stderr, words);
}
