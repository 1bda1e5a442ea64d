import assert from "node:assert/strict";
import { test } from "node:test";

import jsQR from "jsqr";

import * as on from "./site.js";
import { machine } from "./support.js";

const hush = on.site();

const row = (page, label) => page.getByRole("listitem").filter({ hasText: label });

async function drop(page, ...names) {
  const dataTransfer = await page.evaluateHandle((names) => {
    const transfer = new DataTransfer();
    for (const name of names) transfer.items.add(new File(["dropped"], name));
    return transfer;
  }, names);
  await page.getByLabel("Secret", { exact: true }).dispatchEvent("drop", { dataTransfer });
}

test("the keyboard alone makes and copies a link, and the server gets neither secret nor key", async () => {
  const page = await hush.visit(hush.url);
  await on.heading(page, "Send a secret");
  const posted = page.waitForRequest("**/api/secrets");
  for (const key of ["Tab", "Tab", "Tab", ..."plum", "Tab", "Tab", "Tab", "ArrowLeft", "Tab", "Enter"]) {
    await page.keyboard.press(key);
  }
  await on.heading(page, "Your link is ready");
  for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await page.getByText("Copied", { exact: true }).waitFor();
  const link = await on.clipboard(page);
  assert.equal(await hush.cli().ok(["open", link]), "plum");

  const request = await posted;
  assert.equal(request.postDataJSON().ttl_seconds, 3600);
  const seen = JSON.stringify([
    request.postData(),
    request.headers(),
    await page.evaluate(() => ({ ...localStorage })),
  ]);
  assert(!seen.includes("plum") && !seen.includes(link.split("#")[1]));
});

test("the QR code on the screen holds the link", async () => {
  const page = await hush.visit(hush.url, { colorScheme: "dark" });
  const link = await on.sendText(page, "plum");
  await page.getByText("QR code").click();
  const png = await page.getByRole("img", { name: "QR code" }).screenshot();
  const { pixels, width, height } = await page.evaluate(async (png) => {
    const image = await createImageBitmap(new Blob([Uint8Array.fromBase64(png)]));
    const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
    canvas.drawImage(image, 0, 0);
    const { data, width, height } = canvas.getImageData(0, 0, image.width, image.height);
    return { pixels: new Uint8Array(data).toBase64(), width, height };
  }, png.toString("base64"));
  const options = { inversionAttempts: "dontInvert" };
  assert.equal(jsQR(new Uint8ClampedArray(Buffer.from(pixels, "base64")), width, height, options).data, link);
});

test("a generated password replaces only the last one, and the sender can copy it", async () => {
  const page = await hush.visit(hush.url);
  await page.getByLabel("Secret", { exact: true }).fill("sam: ");
  await on.press(page, "Generate");
  await on.press(page, "Generate");
  const link = await on.created(page);
  await on.press(page, "Copy Generated password");
  await page.getByText("Copied", { exact: true }).waitFor();
  assert.equal(await hush.cli().ok(["open", link]), `sam: ${await on.clipboard(page)}`);
});

test("blanks pasted around one line are pointed out and kept; CRLF gives the same as LF", async () => {
  const page = await hush.visit(hush.url);
  const pem = "-----BEGIN KEY-----\nplum\n-----END KEY-----\n";
  for (const [pasted, sent, notes] of [
    [" plum\u00a0\r\n", " plum\u00a0\n", 1],
    [pem.replaceAll("\n", "\r\n"), pem, 0],
  ]) {
    await on.paste(page, "Secret", pasted);
    assert.equal(await page.getByText("will be sent too").count(), notes);
    assert.equal(await hush.cli().ok(["open", await on.created(page)]), sent);
    await on.press(page, "Make another");
    assert.equal(await page.getByText("will be sent too").count(), 0);
  }
});

test("one dropped file is sent, two are refused, and typed text survives both", async () => {
  const page = await hush.visit(hush.url);
  await page.getByLabel("Secret", { exact: true }).fill("typed");
  await drop(page, "a.pem", "b.pem");
  assert.match(await on.alert(page), /one file/);
  await drop(page, "<b>a.pem");
  await on.heading(page, "<b>a.pem");
  await on.press(page, "Remove file");
  assert.equal(await page.inputValue("#secret"), "typed");

  await drop(page, "a.pem");
  await on.heading(page, "a.pem");
  const link = await on.created(page);
  assert.equal(await page.getAttribute("#progress", "value"), "1");
  assert.equal(await hush.cli().ok(["open", link]), "dropped");
});

test("a file at the server's limit is sent; one byte more is refused, naming the limit", async () => {
  const { url } = await hush.server(["--max-file-size", "1MiB"]);
  const page = await hush.visit(url);
  await on.attach(page, "big", Buffer.alloc((1 << 20) + 1));
  assert.match(await on.alert(page), /1,048,577 bytes.*limit here is 1 MiB/);
  await on.attach(page, "big", Buffer.alloc(1 << 20));
  await on.heading(page, "big");
  assert.equal((await hush.cli().run(["open", await on.created(page)])).bytes.length, 1 << 20);
});

test("the page asks for the create token, and a wrong one loses nothing", async () => {
  const { url } = await hush.server(["--require-auth"], { HUSH_CREATE_TOKEN: "made-up-token" });
  const page = await hush.visit(url);
  await on.attach(page, "big", Buffer.alloc(8 << 20));
  await on.heading(page, "big");
  await page.getByLabel("Create token").fill("wrong");
  await on.press(page, "Create link");
  assert.match(await on.alert(page), /token is missing or wrong/);
  await page.getByLabel("Create token").fill("made-up-token ");
  assert.equal((await machine().run(["open", await on.created(page)])).bytes.length, 8 << 20);
  assert.doesNotMatch(await page.evaluate(() => JSON.stringify(localStorage)), /made-up-token/);
});

test("at the rate limit the page says how long to wait, and keeps the text", async () => {
  const page = await hush.visit((await hush.server(["--rate-limit-creates", "1"])).url);
  await on.sendText(page, "plum");
  await on.press(page, "Make another");
  assert.equal(page.warnings, 1, "the link was not copied");
  assert.equal(await page.inputValue("#secret"), "");
  await page.fill("#secret", "fern");
  await on.press(page, "Create link");
  assert.match(await on.alert(page), /Try again in \d+ minutes/);
  assert.equal(await page.inputValue("#secret"), "fern");
});

test("the list tells what became of each link, revokes, and outlives the page", async () => {
  const page = await hush.visit(hush.url);
  const links = {};
  for (const label of ["first", "second", "third"]) {
    await page.getByLabel("Label").fill(label);
    links[label] = await on.sendText(page, "plum");
    await on.press(page, "Make another");
  }
  await hush.cli().ok(["open", links.third]);
  await row(page, "third").getByText("opened").waitFor();

  await hush.cli().ok(["open", links.second]);
  await on.press(page, "Revoke: second");
  await row(page, "second").getByText("opened").waitFor();

  await page.reload();
  await on.press(page, "Revoke: first");
  await row(page, "first").getByText("revoked").waitFor();
  assert.equal((await hush.cli().run(["open", links.first])).code, 3);
  await on.press(page, "Remove: first");
  assert.equal(await page.getByRole("listitem").count(), 2);
});

test("old records are cleared, and another version's are left alone", async () => {
  const page = await hush.visit(hush.url);
  await on.sendText(page, "plum");
  await page.evaluate(() => (localStorage["hush/v2/sent/x"] = '{"until":0}'));
  await page.clock.setFixedTime(Date.now() + 22 * 86_400_000);
  await page.reload();
  await on.heading(page, "Send a secret");
  assert.deepEqual(await page.evaluate(() => ({ ...localStorage })), { "hush/v2/sent/x": '{"until":0}' });
});
