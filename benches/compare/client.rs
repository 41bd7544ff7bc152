//! Programs under measurement: MCP servers on stdio, and commands.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_state-rag-mcp");

/// `arguments` are split at spaces.
pub fn command(dir: &Path, program: impl AsRef<Path>, arguments: &str) -> Command {
    let mut command = Command::new(program.as_ref());
    command.args(arguments.split_whitespace()).current_dir(dir);
    command
}

/// The time of a whole run, and its output. Exit status 1 is a verdict, and no failure.
pub fn run(command: &mut Command) -> (Duration, String) {
    let start = Instant::now();
    let done = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}; is it installed?"));
    let time = start.elapsed();
    let is_good = done.status.success() || (done.status.code() == Some(1) && done.stderr.is_empty());
    assert!(is_good, "{command:?}: {}", String::from_utf8_lossy(&done.stderr));
    (time, String::from_utf8_lossy(&done.stdout).into_owned())
}

pub fn write(dir: &Path, name: &str, content: impl AsRef<[u8]>) {
    std::fs::write(dir.join(name), content).expect("the folder can be written");
}

pub fn parsed(text: &str) -> Json {
    text.parse().unwrap_or_else(|_| panic!("not JSON: {text:.500}"))
}

/// A file that was written a moment ago is read anew on every call, which is not what is being measured.
pub fn settle() {
    std::thread::sleep(Duration::from_millis(2200));
}

pub struct Client(Child, BufReader<ChildStdout>);

impl Client {
    pub fn start(command: &mut Command) -> Self {
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut child = spawned.unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let output = BufReader::new(child.stdout.take().expect("it is piped"));
        let mut client = Self(child, output);
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "0"}});
        client.exchange(
            &json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}).to_string(),
        );
        client.send(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);
        client
    }

    fn send(&mut self, line: &str) {
        self.0
            .stdin
            .as_mut()
            .expect("it is piped")
            .write_all(format!("{line}\n").as_bytes())
            .expect("it reads");
    }

    pub fn exchange(&mut self, line: &str) -> (Duration, Json) {
        let (start, mut reply) = (Instant::now(), String::new());
        self.send(line);
        self.1.read_line(&mut reply).expect("it answers");
        (start.elapsed(), parsed(&reply))
    }

    /// The time of a call, and the text of its reply or of its refusal.
    pub fn call(&mut self, tool: &str, arguments: Json) -> (Duration, String) {
        let params = json!({"name": tool, "arguments": arguments});
        let (time, reply) = self.exchange(
            &json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).to_string(),
        );
        (
            time,
            reply["result"]["content"][0]["text"].as_str().map_or_else(|| reply.to_string(), str::to_owned),
        )
    }

    /// The time of a call whose reply must have `expected` in it.
    pub fn time(&mut self, tool: &str, arguments: Json, expected: &str) -> Duration {
        let (time, reply) = self.call(tool, arguments);
        assert!(reply.contains(expected), "no {expected} in {reply:.500}");
        time
    }

    /// The most that has been resident, in megabytes.
    pub fn peak(&self) -> f64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.0.id())).expect("it is running");
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).expect("Linux keeps the peak");
        line.trim_end_matches("kB").trim().parse::<f64>().expect("it is a number") * 1024.0 / 1e6
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
