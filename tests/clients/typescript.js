// Lists and calls every tool and reads every resource with both generations of the TypeScript SDK, on stdio and HTTP.
import assert from "node:assert/strict";

import * as v2 from "@modelcontextprotocol/client";
import * as v2stdio from "@modelcontextprotocol/client/stdio";
import * as v1 from "@modelcontextprotocol/sdk/client/index.js";
import * as v1stdio from "@modelcontextprotocol/sdk/client/stdio.js";
import * as v1http from "@modelcontextprotocol/sdk/client/streamableHttp.js";

import calls from "./calls.json" with { type: "json" };
import { serve } from "./server.js";

const [command, ...args] = process.argv.slice(2);
const server = await serve(command, args);
const clients = [
  ["1.x", v1, v1stdio, v1http, {}],
  ["2.x", v2, v2stdio, v2, {}],
  ["2.x on 2026-07-28", v2, v2stdio, v2, { versionNegotiation: { mode: { pin: "2026-07-28" } } }],
].flatMap(([label, { Client }, stdio, http, options]) => [
  [`${label}, stdio`, Client, options, () => new stdio.StdioClientTransport({ command, args })],
  [`${label}, HTTP`, Client, options, () => new http.StreamableHTTPClientTransport(new URL("/mcp", server.url))],
]);

for (const [label, Client, options, transport] of clients) {
  const client = new Client({ name: "check", version: "0" }, options);
  await client.connect(transport());
  if (options.versionNegotiation) assert.equal(client.getNegotiatedProtocolVersion(), "2026-07-28");

  const { tools } = await client.listTools();
  assert.deepEqual(tools.map((tool) => tool.name), Object.keys(calls.tools));
  for (const [name, call] of Object.entries(calls.tools)) {
    const { content } = await client.callTool({ name, arguments: call.arguments });
    assert.ok(content[0].text.includes(call.has), content[0].text);
  }
  assert.equal((await client.callTool({ name: "state_query", arguments: { domain: "nope" } })).isError, true);

  const { resources } = await client.listResources();
  assert.deepEqual(resources.map((resource) => resource.uri), Object.keys(calls.resources));
  for (const [uri, part] of Object.entries(calls.resources)) {
    const { contents } = await client.readResource({ uri });
    assert.ok(contents[0].text.includes(part), contents[0].text);
  }
  await client.close();
  console.log(`TypeScript SDK ${label}: ok`);
}
await server.stop();
