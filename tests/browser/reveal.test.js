import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { test } from "node:test";

import * as on from "./site.js";

const hush = on.site(["--host-resolver-rules=MAP hush.test 127.0.0.1", "--no-proxy-server"]);

const GONE = 3;
const openElsewhere = async (link) => (await hush.cli().run(["open", link])).code;
const peerLink = async (input, ...args) => (await on.peerOk(["send", hush.url, ...args], input)).trim();

async function assertGone(page) {
  await on.press(page, "Reveal secret");
  await on.heading(page, "This link is gone");
}

test("revealing takes a click, sends no key, happens once and leaves no key behind", async () => {
  const link = await hush.send("plum");
  const key = link.split("#")[1];
  const page = await hush.visit();
  const requests = [];
  page.on("request", (request) => requests.push(request));
  await page.goto(link);
  await page.reload();
  await on.heading(page, "Someone sent you a secret");
  assert(!requests.some((request) => request.url().includes("/api/")));

  await page.getByRole("button").dblclick();
  assert.deepEqual(await on.shown(page), ["plum"]);
  assert.equal(requests.filter((request) => request.url().includes("/api/")).length, 1);
  for (const request of requests) {
    const headers = await request.allHeaders();
    assert(!headers.referer && !JSON.stringify([headers, request.postData()]).includes(key));
  }
  const devtools = await page.context().newCDPSession(page);
  const { entries } = await devtools.send("Page.getNavigationHistory");
  assert(!entries.some(({ url }) => url.includes(key)));

  await page.goto(hush.url);
  await page.goBack();
  await on.heading(page, "This link is gone");
  await assertGone(await hush.visit(link));
});

test("leaving draws a warning until the secret was copied", async () => {
  for (const copied of [false, true]) {
    const page = await hush.visit(await hush.send("plum"));
    await on.reveal(page);
    if (copied) await Promise.all([on.press(page, "Copy"), page.getByText("Copied").waitFor()]);
    await page.reload();
    assert.equal(page.warnings, copied ? 0 : 1);
  }
});

test("a long text is copied whole while folded away, and unfolds where the clipboard refuses", async () => {
  const long = "plum fern\n".repeat(10_000) + "sage";
  const page = await hush.visit(await hush.send(long));
  await on.reveal(page);
  assert(await page.locator("#content pre").isHidden());
  await on.press(page, "Copy");
  await page.getByText("Copied").waitFor();
  assert((await on.clipboard(page)) === long);

  await page.evaluate(() => void (navigator.clipboard.writeText = () => Promise.reject(new Error("denied"))));
  await on.press(page, "Copy");
  await page.locator("#content pre").waitFor();
  assert((await page.evaluate(() => getSelection().toString())) === long);
});

test("where the clipboard refuses, the text is selected and no success is claimed", async () => {
  const page = await hush.visit(await hush.send("plum"));
  await on.reveal(page);
  await page.evaluate(() => void (navigator.clipboard.writeText = () => Promise.reject(new Error("denied"))));
  await on.press(page, "Copy");
  await page.getByText("copy it yourself").waitFor();
  assert.equal(await page.evaluate(() => getSelection().toString()), "plum");
  assert.equal(await page.getByText("Copied").count(), 0);

  await page.keyboard.press("ControlOrMeta+c");
  assert.equal(await on.clipboard(page), "plum");
  await page.reload();
  assert.equal(page.warnings, 0);
});

test("on plain http every page says what it needs, and the link is intact", async () => {
  const link = await hush.send("plum");
  const asked = (await hush.cli().ok(["ask", "--no-wait"])).trim();
  const page = await hush.visit(undefined, { permissions: [] });
  for (const url of [link, asked, hush.url, `${hush.url}/ask`]) {
    await page.goto(url.replace("127.0.0.1", "hush.test"));
    await on.heading(page, "Needs https or localhost");
    assert.equal(await page.getByRole("button").count(), 0);
  }
  assert.equal(await openElsewhere(link), 0);
});

test("a mistyped passphrase shows the tries left; the right one opens, once", async () => {
  const link = await peerLink("plum", "--passphrase", "right");
  const page = await hush.visit(link);
  await on.press(page, "Reveal secret");
  await page.getByLabel("Passphrase").fill("wrong");
  await page.keyboard.press("Enter");
  assert.match(await on.alert(page), /4 tries left/);
  const confirmed = page.waitForResponse("**/confirm");
  await page.keyboard.type("right\n");
  assert.deepEqual(await on.shown(page), ["plum"]);
  assert.equal((await confirmed).status(), 204);
  assert.equal(await page.evaluate(() => localStorage.length), 0);
  await assertGone(await hush.visit(link));
});

test("five wrong passphrases lock the link, and the page says for how long", async () => {
  const page = await hush.visit(await peerLink("plum", "--passphrase", "right"));
  await on.press(page, "Reveal secret");
  await page.getByLabel("Passphrase").fill("wrong");
  for (const words of ["4 tries", "3 tries", "2 tries", "1 try", "locked, not lost. Try again in 60 minutes"]) {
    await on.press(page, "Reveal secret");
    await page.getByText(words).waitFor();
  }
});

test("a cut download and two reloads lose nothing, and nobody else gets the file", async () => {
  const bytes = randomBytes(1 << 20);
  const link = await peerLink(bytes, "--file", "key.p12");
  const mishaps = [(to) => to.destroy(), () => {}];
  const proxy = await hush.proxy({
    pass(url, from, to) {
      const mishap = url.endsWith("/claim") && mishaps.shift();
      if (!mishap) return from.pipe(to);
      from.once("data", (chunk) => to.write(chunk.subarray(0, 9000), () => mishap(to)));
    },
  });
  const page = await hush.visit(link.replace(hush.url, proxy));
  await on.press(page, "Reveal secret");
  assert.match(await on.alert(page), /connection failed/);
  assert.equal(await openElsewhere(link), GONE);

  await on.press(page, "Reveal secret");
  await page.getByRole("progressbar").waitFor();
  await page.reload();
  await on.reveal(page);
  await page.reload();
  await on.reveal(page);
  const [saved] = await Promise.all([on.save(page), page.waitForResponse("**/confirm")]);
  assert(saved.bytes.equals(bytes));
  assert(!page.url().includes("#"));
  assert((await on.save(page)).bytes.equals(bytes));
});

test("a failing server is not reported as gone, and a redirect is not followed", async () => {
  const page = await hush.visit(await hush.send("plum"));
  const answers = [
    [{ status: 502, body: "<h1>Bad gateway</h1>" }, "The server failed (502)"],
    [{ status: 307, headers: { location: "reveal?again" } }, "The connection failed"],
  ];
  for (const [answer, words] of answers) {
    await page.route("**/reveal", (route) => route.fulfill(answer), { times: 1 });
    await on.press(page, "Reveal secret");
    await page.getByText(words).waitFor();
  }
  assert.deepEqual(await on.reveal(page), ["plum"]);
});

test("a link opens where the browser stores nothing", async () => {
  const page = await hush.visit();
  await page.addInitScript(() => Object.defineProperty(window, "localStorage", { get: () => null.blocked }));
  await page.goto(await peerLink('{"A":"plum"}', "--values"));
  assert.deepEqual(await on.reveal(page), ["plum"]);
});

test("hostile text and names stay text, and a file is only ever saved", async () => {
  const markup = '<img src=x onerror="document.title=1"></pre><script>document.title=1</script>';
  const values = await hush.visit(await peerLink(JSON.stringify({ [`${markup}\u202e`]: markup }), "--values"));
  assert.deepEqual(await on.reveal(values), [markup]);
  await on.heading(values, `${markup}\ufffd`);
  assert.equal(await values.locator("main img, main script").count(), 0);

  const names = {
    "../../.ssh/page.html": "page.html",
    "C:\\a\\b.svg": "b.svg",
    "a\u202efdp.exe": "a\ufffdfdp.exe",
    "a/": "secret",
  };
  for (const [name, expected] of Object.entries(names)) {
    const page = await hush.visit(await peerLink(markup, "--file", name));
    assert.deepEqual(await on.reveal(page), []);
    await on.heading(page, expected);
    const saved = await on.save(page);
    assert.deepEqual([saved.bytes.toString(), await page.title()], [markup, "A secret for you · hush"]);
    assert.doesNotMatch(saved.name, /[/\\\u202e]/);
  }
});
