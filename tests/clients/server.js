// Starts `serve` on a free port of loopback.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

export async function serve(command, args, options = {}) {
  const child = spawn(command, [...args, "serve", "--http", "127.0.0.1:0"], { ...options, stdio: ["ignore", "inherit", "pipe"] });
  process.on("exit", () => child.kill());
  const lines = createInterface(child.stderr)[Symbol.asyncIterator]();
  const printed = async (pattern) => {
    for (let line; !(line = await lines.next()).done; ) if (pattern.test(line.value)) return line.value.match(pattern)[0];
    throw new Error(`the server ended before it printed ${pattern}`);
  };
  const stop = () => child.kill() && once(child, "exit");
  return { url: await printed(/http:\/\/127\.0\.0\.1:\d+/), link: () => printed(/http:\S+#key=\w+/), stop };
}
