// The README's commands, run as they are written, and the docs' links.

import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { HUSH, machine, ROOT, start } from "../browser/support.js";
import { attachScreen } from "../mcp/support.js";

const read = (file) => readFileSync(join(ROOT, file), "utf8");
const blocks = [...read("README.md").matchAll(/^```sh\n(.*?)\n```/gms)].map(([, block]) => block);

function shell(user, script, input) {
  const env = { ...user.env, PATH: `${dirname(HUSH)}:${user.env.PATH}`, npm_config_update_notifier: "false" };
  return start("bash", ["-e", "-o", "pipefail", "-c", script], { cwd: user.dir, env, input });
}

async function stdoutOf(running) {
  const { code, stdout, stderr } = await running.finished;
  assert.equal(code, 0, stderr);
  return stdout;
}

test("a newcomer gets from an empty home through every block", async (t) => {
  const [setUp, links, vault, agent, approvals, ...untested] = blocks;
  assert.deepEqual(untested, []);

  // Its other two lines are this suite, and the install that scripts/check-install tries.
  const [, serve] = setUp.match(/^cargo run --release -- (.*)/);
  const server = shell(machine({ HUSH_LISTEN: "127.0.0.1:0" }), `exec hush ${serve}`);
  t.after(() => server.stop());
  const url = await server.firstLine();
  assert.match(await (await fetch(url)).text(), /<title>/);

  const laptop = machine({ HUSH_BASE_URL: url });
  const screen = await attachScreen(t, laptop);
  const allow = async () => (await screen.next()).press("Allow once");
  assert.equal(await stdoutOf(shell(laptop, links)), "correct horse\n");

  writeFileSync(join(laptop.dir, ".env"), "API_KEY=plum-fern-7391\n");
  writeFileSync(join(laptop.dir, "package.json"), JSON.stringify({ scripts: { test: "echo got $API_KEY" } }));
  const [output] = await Promise.all([stdoutOf(shell(laptop, vault)), allow()]);
  assert.match(output, /got \[hush:API_KEY\]/);
  assert(!existsSync(join(laptop.dir, ".env")));

  await stdoutOf(shell(laptop, agent));
  assert.equal(JSON.parse(readFileSync(join(laptop.dir, ".claude.json"))).mcpServers.hush.command, HUSH);

  const box = machine();
  writeFileSync(join(box.dir, "deploy"), "#!/bin/sh\necho deployed\n", { mode: 0o755 });
  const [pair, accept, listen, ask] = approvals.replace("http://localhost:8787", url).split("\n");
  const pairing = shell(box, pair);
  await stdoutOf(shell(laptop, accept, await pairing.firstLine()));
  await stdoutOf(pairing);
  const listener = shell(laptop, `exec ${listen}`);
  t.after(() => listener.stop());
  assert.equal((await Promise.all([stdoutOf(shell(box, ask)), allow()]))[0], "deployed\n");
});

test("every file that the docs link to exists", () => {
  const pages = [".", "docs"].flatMap((dir) => readdirSync(join(ROOT, dir)).map((name) => join(dir, name)));
  for (const page of pages.filter((name) => name.endsWith(".md"))) {
    for (const [, target] of read(page).matchAll(/(?:\]\(|src=")(?!https?:|#)([^)#"]+)/g)) {
      assert(existsSync(join(ROOT, dirname(page), target)), `${page} links to ${target}`);
    }
  }
});
