// The app's protocol code, in Chromium, against the vectors that the Rust code passes.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import { ROOT, launch, serve } from "./support.js";

const load = (name) => JSON.parse(readFileSync(join(ROOT, "tests/data", name)));
const vectors = load("vectors.json");

const [browser, server] = await Promise.all([launch(), serve(["--approver-app"])]);
after(() => Promise.all([browser.close(), server.stop()]));
const page = await browser.newPage();
await page.goto(`${server.url}/app/`);
await page.evaluate(async (devices) => {
  const paths = ["app/wire", "app/hello", "app/messages", "app/passkey", "app/words", "assets/bytes"];
  const app = Object.assign({}, ...(await Promise.all(paths.map((path) => import(`./${path}.js`)))));
  const privateKey = (crv, hex, publicText, use) => {
    const jwk = { kty: "OKP", crv, d: app.toBase64url(Uint8Array.fromHex(hex)), x: publicText.slice(-43) };
    return crypto.subtle.importKey("jwk", jwk, crv, false, [use]);
  };
  for (const device of Object.values(devices)) {
    device.opening = await privateKey("X25519", device.x25519_private_hex, device.x, "deriveBits");
    device.signing = await privateKey("Ed25519", device.ed25519_seed_hex, device.spk, "sign");
  }
  Object.assign(window, { app, devices });
}, vectors.devices.cases);

/* global app, devices */

/** Runs `compute` on each case in the page, and compares it with `expected`. */
function check(name, cases, compute, expected) {
  test(name, async () => {
    assert(cases.length > 0);
    for (const item of cases)
      assert.deepEqual(await page.evaluate(compute, item), expected(item), item.name ?? item.code);
  });
}

check(
  "canonical JSON",
  vectors.canonical_json.cases,
  ({ input }) => app.hex(app.utf8(app.canonical(JSON.parse(input)))),
  ({ output_hex }) => output_hex,
);

check(
  "pairing codes",
  vectors.pairing_codes.cases,
  ({ code }) =>
    Promise.try(app.parseCode, code).then(
      ({ secret, relay }) => [app.toBase64url(secret), relay],
      () => "refused",
    ),
  ({ accepted, secret, relay }) => (accepted ? [secret, relay] : "refused"),
);

check(
  "box ids",
  vectors.pairing.cases,
  ({ code }) => app.openChannel(app.parseCode(code)).then(({ toApprover, toRequester }) => [toApprover, toRequester]),
  ({ to_approver, to_requester }) => [to_approver, to_requester],
);

const hellos = vectors.hellos.cases.map((item) => ({ ...item, secret: vectors.hellos.secret }));
check(
  "reading hellos",
  hellos,
  async ({ wire, expect_role, secret }) =>
    app.readHello(wire, expect_role, await app.openChannel({ secret: app.fromBase64url(secret) })).then(
      ({ name }) => name.toWellFormed(),
      (error) => error instanceof app.Refusal,
    ),
  ({ accepted, wire, peer_name }) => !accepted || (peer_name ?? JSON.parse(wire).name).toWellFormed(),
);

check(
  "writing hellos",
  hellos.filter(({ made_from }) => made_from?.device === "approver"),
  async ({ made_from: { name, peer }, secret }) => {
    const { x, spk } = devices.approver;
    return app.writeHello({ name, x, spk, peer }, await app.openChannel({ secret: app.fromBase64url(secret) }));
  },
  ({ wire }) => wire,
);

check(
  "safety numbers",
  vectors.safety_numbers.cases,
  ({ a, b }) => app.safetyNumber(a, b),
  ({ number }) => number.split(" "),
);

check(
  "seals",
  vectors.seals.cases,
  ({ wire, recipient }) => app.unseal(wire, devices[recipient]).then(app.hex),
  ({ plaintext_hex }) => plaintext_hex,
);

/** Why each refused request is refused. */
function reason({ name, unseals }) {
  if (name === "not JSON") return "malformed";
  if (!unseals) return "unsealable";
  if (/wrong signer|answer prefix|after signing/.test(name)) return "bad-signature";
  return { "from mismatch": "wrong-sender", "future created": "future", expired: "expired" }[name] ?? "malformed";
}

check(
  "requests",
  vectors.requests.cases,
  ({ wire, now }) =>
    app.readMessage(wire, devices.approver, devices.requester).then(
      (request) => (app.timing(request, now) === "live" ? request.hash : app.timing(request, now)),
      (error) => error.reason,
    ),
  (item) => (item.accepted ? item.hash : reason(item)),
);

// The app does not announce forwarding, so it knows no such message.
check(
  "withdrawals and forwards",
  load("relay-extension-vectors.json").to_approver.cases,
  ({ wire }) => app.readMessage(wire, devices.approver, devices.requester).catch((error) => error.reason),
  ({ body, expect }) => {
    if (JSON.parse(body).t !== "withdraw") return "malformed";
    return { BadSignature: "bad-signature", Malformed: "malformed" }[expect.rejected] ?? { t: "withdraw", ...expect };
  },
);

check(
  "writing answers",
  vectors.answers.cases.filter(({ basis, answered_by }) => basis === "spec" && answered_by),
  async ({ body, answered_by }) => {
    const wire = await app.signAndSeal(JSON.parse(body), devices[answered_by], devices.requester);
    return new TextDecoder().decode(await app.unseal(wire, devices.requester));
  },
  ({ plaintext }) => plaintext,
);

check(
  "passkey challenges",
  load("phone-vectors.json").challenges,
  ({ request, decision }) => app.challenge(request, decision).then(app.toBase64url),
  ({ challenge }) => challenge,
);

test("text cut inside an emoji, with line ends and direction marks, is shown on one line", async () => {
  assert.equal(await page.evaluate(() => app.line("a\r\nb\u202ec\ud83d")), "a ⏎ b\ufffdc\ufffd");
});
