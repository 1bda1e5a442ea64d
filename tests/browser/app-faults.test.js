// What the app says when an answer is late, or the relay, a clock, the app's host or the browser is at fault.

import assert from "node:assert/strict";
import { test } from "node:test";

import { puppet } from "./app-puppet.js";
import { exits, listen, named, phone, stage } from "./app-support.js";
import { assertAccessible, eventually, serve } from "./support.js";

const { browser, server, places } = await stage();

const withClock = { prepare: (context) => context.clock.install() };
const MINUTE = 60_000;

/** The words and the colour of each entry of the history. */
const outcomes = (page) =>
  page.locator("#history .outcome").evaluateAll((all) => all.map((it) => [it.textContent, it.classList[1]]));

test("an answer that came too late is listed as such, also after a reload", async (t) => {
  const { page, pairPuppet, tap, sees, asked } = await phone(t, browser);
  const box = await pairPuppet(places);
  for (const [label, reason, words] of [
    ["Deny", "answered", "Answered elsewhere (your Deny came too late)"],
    ["Allow once", "expired", "Timed out (your Allow came too late)"],
  ]) {
    const request = await box.ask(reason);
    await asked(reason);
    await tap(label);
    await request.decision();
    await request.withdraw(reason);
    await sees(`${words}: ${reason}`);
    await page.reload();
    await sees("Nothing is waiting");
    assert.deepEqual((await outcomes(page))[0], [words, "bad"]);
  }
});

test("an answer that reaches the relay after its time is late, even if the machine cannot say so", async (t) => {
  const { page, pairPuppet, tap, sees, asked } = await phone(t, browser, withClock);
  const box = await pairPuppet({ ...places, caps: ["push"] });
  await box.ask("deploy to prod");
  await asked("deploy to prod");
  await page.route("**/v1/boxes/*", async (route) => {
    if (route.request().method() === "POST") await page.clock.setSystemTime(Date.now() + 3 * MINUTE);
    await route.continue();
  });
  await tap("Allow once");
  await sees("Timed out (your Allow came too late)");
});

test("a dead relay shows on a waiting request, and an Allow that never left is not green", async (t) => {
  const relay = await serve();
  const { page, pairPuppet, button, tap, sees, asked } = await phone(t, browser, withClock);
  const box = await pairPuppet({ ...places, relay: relay.url });
  await box.ask("deploy to prod");
  await asked("deploy to prod");
  const before = await button("Allow once").boundingBox();
  relay.child.kill("SIGKILL");
  await page.locator("#request").getByText("Cannot reach the relay").waitFor();
  assert.deepEqual(await button("Allow once").boundingBox(), before);
  await assertAccessible(page);

  await tap("Allow once");
  await sees("Cannot check for requests");
  assert.deepEqual(await outcomes(page), [["Sending your Allow", "plain"]]);
  await page.clock.fastForward("03:00");
  await sees("Your Allow was not delivered: deploy to prod");
  assert.deepEqual(await outcomes(page), [["Your Allow was not delivered", "bad"]]);
  assert.equal(await page.locator("#last").getAttribute("class"), "note bad");
  await assertAccessible(page);
  await tap(/^build-box\s*Needs attention/);
  await page.locator("#machine").getByText("Cannot reach the relay").waitFor();
});

test("a wrong clock is named for as long as it is wrong", async (t) => {
  const { page, pairPuppet, sees, asked } = await phone(t, browser);
  const box = await pairPuppet(places);
  const dated = (minutes) => box.ask(`off by ${minutes}`, { created: Date.now() + minutes * MINUTE });

  await dated(-3);
  await sees("Its clock seems to be about 3 min behind this phone's");
  await dated(120);
  await sees("Its clock is about 2 h ahead of this phone's");
  await page.reload();
  await sees("2 h ahead");
  const early = await dated(3);
  await page.locator("#request").getByText("3 min ahead").waitFor();
  await early.withdraw();
  await sees("Withdrawn: off by 3");
  await sees("3 min ahead");

  const right = await dated(0);
  await asked("off by 0");
  await right.withdraw();
  await sees("Listening");

  // While the app is closed, a request that truly timed out is withdrawn.
  await page.goto("about:blank");
  await (await dated(-4)).withdraw("expired");
  await page.goto(places.app);
  await sees("off by -4");
  await sees("Listening");
  await page.goto("about:blank");
  await dated(-5);
  await page.goto(places.app);
  await sees("its clock or this phone's is wrong");

  await page.goto(`${places.app}/#${(await puppet(server.url, { expires: Date.now() - MINUTE })).code}`);
  await sees("If it is new, the machine's clock or this phone's is wrong");
});

test("a relay that hangs, breaks off or talks nonsense gets a plain message", async (t) => {
  const { page, tap, sees } = await phone(t, browser, withClock);
  await page.goto(places.app);
  const faults = [
    [(response) => response.end("<html>Sign in</html>"), "is not a relay"],
    [(response) => response.end('{"messages":null}'), "is not a relay"],
    [(response) => response.writeHead(502).end("<html>"), "answered 502"],
    [(response) => response.write('{"mess', () => response.destroy()), "Cannot reach the relay"],
    [(response) => response.write("{", () => page.clock.fastForward(15_000)), "Cannot reach the relay"],
  ];
  for (const [fault, words] of faults) {
    const relay = await listen(t, (_, response) => fault(response.setHeader("access-control-allow-origin", "*")));
    await page.getByLabel("paste the pairing code").fill(`hushpair1:${"A".repeat(43)}@${relay}`);
    await tap("Continue");
    await sees(new URL(relay).host);
    await sees(words);
  }
  await page.getByLabel("paste the pairing code").fill("hushpair1%3A%E0%A4");
  await tap("Continue");
  await sees("not a whole pairing code");
});

for (const [fault, script, words] of [
  [
    "has no X25519, as Safari before 18.4",
    () => {
      const generateKey = crypto.subtle.generateKey.bind(crypto.subtle);
      crypto.subtle.generateKey = (name, ...rest) => generateKey(name === "X25519" ? "unknown" : name, ...rest);
    },
    "This browser is too old. hush needs Safari 18.4",
  ],
  [
    "never opens its storage",
    () => {
      indexedDB.open = () => (console.info("opening"), {});
    },
    "storage does not open",
  ],
  [
    "refuses its storage",
    () => {
      indexedDB.open = () => {
        throw new DOMException("The operation is insecure.", "SecurityError");
      };
    },
    "storage does not open",
  ],
]) {
  test(`a browser that ${fault} is told so`, async (t) => {
    const { page, sees } = await phone(t, browser, withClock);
    await page.addInitScript(script);
    page.on("console", (message) => message.text() === "opening" && page.clock.fastForward(15_000));
    await page.goto(places.app);
    await sees(words);
  });
}

test("a browser that fails to make every other key still pairs and answers", async (t) => {
  const failEveryOther = () => {
    const generateKey = crypto.subtle.generateKey.bind(crypto.subtle);
    let calls = 0;
    crypto.subtle.generateKey = (name, ...rest) =>
      /25519/.test(name) && calls++ % 2 === 0
        ? Promise.reject(new DOMException("", "OperationError"))
        : generateKey(name, ...rest);
  };
  const { pairPuppet, tap, asked } = await phone(t, browser, { prepare: (it) => it.addInitScript(failEveryOther) });
  const request = await (await pairPuppet(places)).ask("deploy to prod");
  await asked("deploy to prod");
  await tap("Deny");
  assert.equal(await request.decision(), "deny");
});

test("an app that is cut off while it loads says so", async (t) => {
  const { page, sees } = await phone(t, browser);
  await page.route("**/inbox.js", (route) => route.abort());
  await page.goto(places.app);
  await sees("The app did not load");
});

test("the app opens while its host is down or hangs, and is the newest whenever it is up", async (t) => {
  let mode = "up";
  const host = await listen(t, async ({ url }, response) => {
    if (mode === "down") return response.destroy();
    if (mode === "hanging") return;
    const upstream = await fetch(server.url + url);
    const body = Buffer.from(await upstream.arrayBuffer());
    response.writeHead(upstream.status, { "content-type": upstream.headers.get("content-type") ?? "" });
    response.end(
      url.endsWith("/home-view.js")
        ? `${body}`.replace("Keep this open to see a request arrive.", `Served while ${mode}`)
        : body,
    );
  });
  const { page, pair, tap, sees, asked } = await phone(t, browser);
  const box = await pair({ ...places, app: `${named(host)}/app` });
  await page.evaluate(async () => void (await navigator.serviceWorker.ready));

  for (mode of ["down", "hanging"]) {
    await page.reload();
    await sees("Served while up");
    const asking = box.ask("deploy to prod");
    await asked("deploy to prod");
    await tap("Allow once");
    await exits(asking, 0);
  }
  mode = "updated";
  // A start that finds the host slow runs the old copy, and leaves the new one for the next.
  await eventually("the new app", async () => {
    await page.reload();
    return (await page.getByText(/^Served while/).textContent()) === "Served while updated";
  });
});
