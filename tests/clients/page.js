// Uses the web page in Chromium as a person would. With SCREENSHOTS set to a folder, it leaves pictures there.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { chromium } from "playwright-core";

import { serve } from "./server.js";

const binary = process.argv[2];
const cwd = fs.mkdtempSync(path.join(os.tmpdir(), "page-"));
process.on("exit", () => fs.rmSync(cwd, { recursive: true }));
const token = (name) => `${name}-0123456789abcdef`;
const write = (name, text) => fs.writeFileSync(path.join(cwd, name), text);

const wanted = [["api", "2.4.0"], ["worker", "2.4.0"], ["cache", "7.2.5"], ["db", "16.4"]];
const run = (services) => write("running.json", JSON.stringify(services.map(([name, version]) => ({ name, version }))));
const settings = `
system = "shop"
journal = "journal.db"
[domain.wanted]
records = [${wanted.map(([name, version]) => `{ name = "${name}", version = "${version}" }`)}]
[domain.running]
file = "running.json"
[domain.backups]
file = "backups.json"
[reconcile.services]
declared = "wanted"
observed = "running"
key = "name"
[action.start]
command = ["touch", "started-{service}"]
params = { service = { one_of = ["cache", "db"] } }
check = { domain = "running", filter = { name = "{service}" }, count = 1 }
`;
write("open.toml", settings);
write("team.toml", `${settings}
[http]
admin_token = "${token("admin")}"
tokens = { reasoner = "${token("reasoner")}", executor = "${token("executor")}" }
`);
run(wanted);
const server = await serve(binary, ["--config", "team.toml", "--allow-actions"], { cwd });

async function agent(name) {
  const client = new Client({ name, version: "0" }, { versionNegotiation: { mode: { pin: "2026-07-28" } } });
  const requestInit = { headers: { Authorization: `Bearer ${token(name)}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", server.url), { requestInit }));
  return async (tool, args) => JSON.parse((await client.callTool({ name: `state_${tool}`, arguments: args })).content[0].text);
}
const [reasoner, executor] = [await agent("reasoner"), await agent("executor")];

const onWorker = (version) => ({ domain: "running", filter: { name: "worker" }, expect: { version } });
await reasoner("reconcile", {});
await reasoner("record", { kind: "fact", text: "The worker is on 2.4.0", check: onWorker("2.4.0") });
const goal = await reasoner("record", { kind: "todo", text: "Finish the 2.4 release" });
await reasoner("record", { kind: "todo", text: "Bring the cache back", links: { child_of: [goal.id] } });
run([wanted[0], ["worker", "2.3.0"], wanted[3]]);
await reasoner("reconcile", {});
const { id } = await reasoner("debate", { move: "propose", text: "Roll the worker forward today", check: onWorker("2.3.0") });
await executor("debate", { move: "object", id, text: "Old jobs may still be in the queue" });
for (const text of ["They drained on Monday", "The queue is empty now", "A rollback takes a minute"]) await reasoner("debate", { move: "respond", id, text });
assert.equal((await executor("debate", { move: "escalate", id })).state, "unresolved");
const start = { operation: "start", args: { service: "cache" } };
const { plan } = await executor("act", start);

const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, colorScheme: "light" });
const [errors, origins] = [[], new Set()];
page.on("pageerror", (error) => errors.push(error));
page.on("request", (request) => origins.add(new URL(request.url()).origin));

const shows = (selector, text) => page.locator(selector).filter({ hasText: text }).waitFor();
const button = (name) => page.getByRole("button", { name, exact: true });
const picture = (name) => process.env.SCREENSHOTS && page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png`, fullPage: true });
async function signIn(name) {
  await page.locator("#login input:focus").waitFor();
  await page.keyboard.type(token(name));
  await page.keyboard.press("Enter");
}
// Fails if the Tab key cannot reach it.
async function press(name) {
  await button(name).waitFor();
  for (let tabs = 0; (await page.evaluate(() => document.activeElement.textContent)) !== name; tabs++) {
    assert.ok(tabs < 60, `no way to ${name}`);
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press("Enter");
}

// A wrong token sees nothing, and an agent's token sees but cannot decide.
await page.goto(server.url);
await signIn("stranger");
await shows("#login-error", "not valid");
assert.ok(!(await page.content()).includes("worker"));
await signIn("executor");
await shows("#waiting", "touch started-cache");
assert.ok((await button("Approve").isDisabled()) && (await button("Adopt").isDisabled()));
await press("Sign in as admin to decide");
await signIn("admin");
await button("Approve").click({ trial: true });
for (const [section, text] of [
  ["#drift", "backups.json"], ["#drift", "running.json (recorded"], ["#stale", "The worker is on 2.4.0"], ["#todos", "Bring the cache back"],
  ["#debates", "The queue is empty now"], ["#timeline", "cache"], ["#domains", "unknown"],
]) await shows(section, text);
await picture("page");

const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
const light = await background();
await press("Dark theme");
await page.reload();
await button("Light theme").waitFor();
await shows("#drift", "worker");
assert.notEqual(await background(), light);
await picture("dark");

// Another origin cannot decide, not even with the token.
const other = http.createServer((_, response) => response.end("another site")).listen(0, "127.0.0.1");
const stranger = await page.context().browser().newPage();
await stranger.goto(`http://127.0.0.1:${other.address().port}`);
const attempts = await stranger.evaluate(
  ([url, body, Authorization]) => Promise.allSettled([{ headers: { Authorization } }, { mode: "no-cors" }].map((how) => fetch(url, { method: "POST", body, ...how }))),
  [`${server.url}/api/decide`, JSON.stringify({ plan, yes: true }), `Bearer ${token("admin")}`],
);
assert.equal(attempts[0].status, "rejected");
assert.equal((await executor("act", { ...start, plan })).error, "denied");
await stranger.close();
other.close();

await press("Approve");
await picture("approve");
await press("Yes, approve it");
await button("Approve").waitFor({ state: "detached" });
assert.equal((await executor("act", { ...start, plan })).done, true);
assert.ok(fs.existsSync(path.join(cwd, "started-cache")));
await press("Adopt");
await press("Yes, adopt it");
await shows("#waiting", "Nothing.");
assert.equal((await executor("verify", { domain: "journal", filter: { id }, expect: { state: "consensus" } })).verdict, "holds");

// Changes arrive with no reload, and markup in them stays text.
const markup = '<img src="x" onerror="document.title=1"><script>document.title=1</script>';
run([...wanted, [markup, "1"]]);
await shows("#drift", markup);
await executor("record", { kind: "todo", text: `Escape ${markup}` });
await shows("#todos", markup);
await page.keyboard.press("/");
await page.keyboard.type("escape");
await page.keyboard.press("Enter");
await shows("dialog", markup);
await page.keyboard.press("Escape");
await press("running");
await shows("dialog table", markup);
await picture("domain");
await page.keyboard.press("Escape");
assert.equal(await page.locator("img, body script").count(), 0);

await page.setViewportSize({ width: 390, height: 800 });
assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), "it fits a phone");
await picture("narrow");

await server.stop();
await shows("#verdict", "unknown");
assert.deepEqual([...origins], [server.url]);

// With no tokens, the printed link makes the first who opens it the admin.
const open = await serve(binary, ["--config", "open.toml", "--allow-actions"], { cwd });
execFileSync(binary, ["--config", "open.toml", "--allow-actions", "act", "start", "--args", '{"service":"db"}'], { cwd });
const link = await open.link();
await page.goto(link);
await press("Refuse");
await press("Yes, refuse it");
await shows("#waiting", "Nothing.");
const late = await browser.newPage();
await late.goto(link);
await late.getByText("That link has been used").waitFor();

assert.deepEqual(errors, []);
await browser.close();
await open.stop();
console.log("The page, in Chromium: ok");
