// What a request looks like on a small phone, what a tap can do, and the ways between the views.

import assert from "node:assert/strict";
import { test } from "node:test";

import { puppet } from "./app-puppet.js";
import { SCREEN, assertTouchable, exits, phone, stage } from "./app-support.js";
import { assertAccessible, machine } from "./support.js";

const { browser, places } = await stage();

const GRANT = { ttlSeconds: 900 };
const withClock = { prepare: (context) => context.clock.install() };
const manyLines = Array.from({ length: 60 }, (_, index) => `line ${index}`);

/** Whether all of `locator` can be seen without scrolling. */
const isOnScreen = (locator) =>
  locator.evaluate((node) => {
    const { left, top, right, bottom } = node.getBoundingClientRect();
    const hits = [top + 2, bottom - 2].map((y) => document.elementFromPoint((left + right) / 2, y));
    return hits.every((hit) => node.contains(hit));
  });

test("no button moves as requests come and go, and Allow takes no tap meant for the request before", async (t) => {
  const { page, pairPuppet, button, tap, sees, asked } = await phone(t, browser, withClock);
  const box = await pairPuppet(places);
  const names = ["Deny", "Allow once", "Allow for 15 min"];
  const positions = () => Promise.all(names.map((name) => button(name).boundingBox()));

  const first = await box.ask("first", GRANT);
  await asked("first");
  const before = await positions();
  const second = await box.ask("second", { ...GRANT, detail: ["warning: one", "two", "three"] });
  await sees("1 of 2");
  assert.deepEqual(await positions(), before);

  await page.clock.pauseAt(Date.now() + 10_000);
  await first.withdraw();
  await page.clock.runFor(250);
  await asked("second");
  assert.deepEqual(await positions(), before);
  for (const { x, y, width, height } of before) await page.touchscreen.tap(x + width / 2, y + height / 2);
  await page.clock.resume();

  await box.ask("third", { detail: manyLines });
  await tap("1 of 2 · Next");
  await asked("third");
  assert.deepEqual([await button("Deny").boundingBox(), await button("Allow once").boundingBox()], before.slice(0, 2));
  assert.deepEqual(await box.heard("answer"), []);
  await tap("2 of 2 · Next");
  await tap("Allow for 15 min");
  assert.equal(await second.decision(), "session");
});

test("a grant for a day is not called once", async (t) => {
  const { pair, button, tap, asked } = await phone(t, browser);
  const box = machine();
  await box.ok(["vault", "add", "KEY"], "not-real-1234");
  await pair({ ...places, requester: box });
  const allowing = box.spawn(["allow", "--dir", "."]);
  await asked("for 8h");
  assert.equal(await button("Allow once").count(), 0);
  await tap("Allow");
  await exits(allowing, 0);
  await box.ok(["run", "--", "true"]);
});

test("a real run leads with its warning and its secrets, and is judged without scrolling", async (t) => {
  const { page, pair, button, tap, asked } = await phone(t, browser);
  const box = machine();
  for (const name of ["DATABASE_URL", "STRIPE_SECRET_KEY"])
    await box.ok(["vault", "add", `prod/${name}`], "not-real-1234");
  await pair({ ...places, requester: box });
  const running = box.spawn(["run", "--set", "prod", "--no-mask", "--", "true", "migrate", "--env", "production"]);
  await asked("true migrate");

  assert.match(await page.locator("#warnings").innerText(), /--no-mask/);
  assert.match(await page.locator("#secrets").innerText(), /DATABASE_URL/);
  assert.match(await page.locator("#text").innerText(), /--no-mask[^]*DATABASE_URL, STRIPE_SECRET_KEY[^]*true migrate/);
  for (const part of [...["#warnings", "#secrets", "#what", "#code"].map((id) => page.locator(id)), button("Deny")]) {
    assert(await isOnScreen(part), `${part}`);
  }
  await assertAccessible(page);
  await tap("Deny");
  await exits(running, 125);
});

test("each line is shown under its role, and folded lines are whole again", async (t) => {
  const { page, pairPuppet, asked } = await phone(t, browser);
  const box = await pairPuppet(places);
  const detail = ["↳ st", "in /srv", "prod: A, ", "↳ B", "warning: old", "unmasked", "new kind"];
  const roles = ["context", "context", "secrets", "secrets", "context", "warning", "toString"];
  const withoutRoles = [["warning: old"], [], ["in /srv", "prod: A, B", "unmasked", "new kind"]];
  const cases = [
    [roles, [["unmasked"], ["prod: A, B"], ["in /srv", "warning: old", "new kind"]]],
    [undefined, withoutRoles],
    [roles.slice(1), withoutRoles],
    ["warning", withoutRoles],
  ];
  for (const [index, [roles, expected]] of cases.entries()) {
    const request = await box.ask(`${index}: npm te`, { detail, roles });
    await asked(`${index}: npm test`);
    const lists = ["#warnings", "#secrets", "#detail"].map((id) => page.locator(`${id} li`).allTextContents());
    assert.deepEqual(await Promise.all(lists), expected);
    await request.withdraw();
  }
});

test("Allow waits until every line has been on the screen, and Deny does not", async (t) => {
  const { page, pairPuppet, button, tap, asked } = await phone(t, browser, withClock);
  const box = await pairPuppet(places);
  const [read, unread] = [
    await box.ask("read", { ...GRANT, detail: manyLines }),
    await box.ask("then", { detail: manyLines }),
  ];
  await asked("read");
  await button("Read on to allow").waitFor();
  await page.clock.runFor(2000);
  assert((await button("Allow once").isDisabled()) && (await button("Allow for 15 min").isDisabled()));
  assert(await isOnScreen(button("Deny")));
  assert(await page.evaluate((height) => document.documentElement.scrollHeight <= height, SCREEN.height));
  await assertTouchable(page);

  await tap("Read on to allow");
  assert((await page.locator("#text").evaluate((text) => text.scrollTop)) > 0);
  await page.locator("#end").scrollIntoViewIfNeeded();
  await tap("Allow once");
  assert.equal(await read.decision(), "once");

  await asked("then");
  await button("Read on to allow").waitFor();
  await page.clock.runFor(2000);
  assert(await button("Allow once").isDisabled());
  await tap("Deny");
  assert.equal(await unread.decision(), "deny");
});

test("while requests keep coming, Machines stays open, and Deny all denies every one", async (t) => {
  const { page, pairPuppet, tap, sees, asked } = await phone(t, browser);
  const box = await pairPuppet(places);
  const first = await box.ask("first");
  await asked("first");
  await tap("Machines");
  await first.withdraw();
  await sees("Nothing is waiting");
  await tap(/^build-box/);
  const requests = [];
  while (requests.length < 30) requests.push(await box.ask(`request ${requests.length}`, GRANT));
  await sees("30 waiting");
  assert(await page.locator("#machine").isVisible());

  await tap("30 waiting");
  await asked("request 0");
  await assertAccessible(page);
  await tap("Deny all");
  await sees("Nothing is waiting");
  for (const request of requests) assert.equal(await request.decision(), "deny");
});

test("Back leads from every view to the list of machines", async (t) => {
  const { page, pairPuppet, tap, sees, asked } = await phone(t, browser);
  const box = await pairPuppet(places);
  for (const [control, view] of [
    [/^build-box/, "Safety number"],
    ["Pair another machine", "Approve from this phone"],
  ]) {
    await tap(control);
    await sees(view);
    await page.goBack();
    await sees("Nothing is waiting");
    await page.waitForFunction(() => !history.state);
  }
  await box.ask("deploy to prod");
  await asked("deploy to prod");
  await page.goBack();
  await sees("A request is waiting");
  await tap("1 waiting");
  await asked("deploy to prod");
});

test("in Safari on iOS, Copy copies the code and leaves it unused", async (t) => {
  async function prepare(context) {
    await context.grantPermissions(["clipboard-read", "clipboard-write"]);
    await context.addInitScript(() => (navigator.standalone = false));
  }
  const { page, tap, sees } = await phone(t, browser, { prepare });
  const { code } = await puppet(places.relay);
  await page.goto(`${places.app}/#${code}`);
  await page.evaluate(() => addEventListener("submit", () => (window.submitted = true), true));
  await tap("Copy Pairing code");
  await sees("Copied");
  assert.deepEqual(await page.evaluate(async () => [await navigator.clipboard.readText(), window.submitted]), [
    code,
    undefined,
  ]);
  await assertTouchable(page);
});

test("every control of every view is large enough to touch", async (t) => {
  const { page, pairPuppet, button, sees } = await phone(t, browser);
  const box = await pairPuppet(places);
  await assertTouchable(page);
  await Promise.all([box.ask("first", GRANT), box.ask("second", GRANT)]);
  await sees("1 of 2");
  for (const next of ["Machines", /^build-box/, "Done", "Pair another machine", "Cancel"]) {
    await assertTouchable(page);
    await button(next).click();
  }
});
