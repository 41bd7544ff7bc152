// Runs the official conformance suite's scenarios that apply. The rest need prompts, logging, completions, sampling,
// content other than text, or a tool that does just what the suite says.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { text } from "node:stream/consumers";

import { serve } from "./server.js";

const AS_THEY_ARE = ["server-initialize", "ping", "tools-list", "resources-list", "server-sse-polling", "server-sse-multiple-streams", "dns-rebinding-protection"];
// These ask for a tool or a resource by a name of the suite's own, so a proxy puts ours in its place.
const RENAMED = ["tools-call-simple-text", "tools-call-error", "resources-read-text", "resources-subscribe", "resources-unsubscribe"];
const NAMES = {
  test_simple_text: "state_onboard",
  test_error_handling: "state_query",
  "test://static-text": "state://digest",
  "test://watched-resource": "state://digest",
};

const [command, ...args] = process.argv.slice(2);
const cwd = fs.mkdtempSync(path.join(os.tmpdir(), "conformance-"));
process.on("exit", () => fs.rmSync(cwd, { recursive: true }));
const server = await serve(command, args);
const proxy = http.createServer(async (request, response) => {
  const body = Object.entries(NAMES).reduce((body, names) => body.replace(...names), await text(request));
  const headers = { ...request.headers, "content-length": Buffer.byteLength(body) };
  const onward = http.request(server.url + request.url, { method: request.method, headers }, (reply) =>
    reply.pipe(response.writeHead(reply.statusCode, reply.headers)));
  onward.on("error", () => response.destroy()).end(body);
  response.on("close", () => onward.destroy());
});
await once(proxy.listen(0, "127.0.0.1"), "listening");

for (const scenario of [...AS_THEY_ARE, ...RENAMED]) {
  const url = RENAMED.includes(scenario) ? `http://127.0.0.1:${proxy.address().port}` : server.url;
  const suite = spawn("conformance", ["server", "--url", `${url}/mcp`, "--scenario", scenario], { cwd, stdio: ["ignore", "pipe", "inherit"] });
  const [report, [status]] = await Promise.all([text(suite.stdout), once(suite, "exit")]);
  if (status !== 0 || !/Passed: [1-9]\d*\/\d+, 0 failed/.test(report)) throw new Error(report);
}
proxy.close();
await server.stop();
console.log(`Conformance suite, ${AS_THEY_ARE.length + RENAMED.length} scenarios: ok`);
