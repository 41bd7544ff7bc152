//! The client's side of MCP over a child's stdio. It blocks, as providers do, which rmcp's client would not.

use std::sync::mpsc::Sender;
use std::time::Duration;

use serde_json::json;

use super::Launch;
use crate::action::Failure;
use crate::provider::child::Child;
use crate::provider::program;
use crate::state::{Deadline, Error, Json, secret, text};

const LONGEST_LINE: usize = 16 << 20;
const WITH_HANDSHAKE: &str = "2025-11-25";
const WITHOUT_HANDSHAKE: &str = "2026-07-28";

pub(super) struct Link {
    /// Gone once it has died or hung.
    child: Option<(Child, Sender<Vec<u8>>)>,
    /// The start of a line that has not ended.
    pending: Vec<u8>,
    last_id: u64,
    /// What each request carries, for a server that has no handshake.
    meta: Option<Json>,
    /// The credentials that it was given.
    pub hidden: secret::Known,
    pub has_new_tools: bool,
}

impl Link {
    pub fn start(launch: &Launch, deadline: &Deadline) -> Result<Self, Error> {
        let env = launch.expanded_env()?;
        let [given, of_flags] = [Json::from_iter(env.clone()), Json::from(launch.command.clone())]
            .map(|all| secret::Known::of_marked(&all));
        let hidden = crate::action::credentials(&launch.withheld).and(given).and(of_flags);
        let mut command = std::process::Command::new(program::within(&launch.base, &launch.command[0]));
        command.args(&launch.command[1..]).envs(env).current_dir(&launch.base);
        let child =
            Child::spawn_with_input(command).map_err(|error| Error::new(error).at(&launch.command[0]))?;
        let mut link = Self {
            child: Some(child),
            pending: Vec::new(),
            last_id: 0,
            meta: None,
            hidden,
            has_new_tools: false,
        };
        let client = json!({"name": "state-rag-mcp", "version": env!("CARGO_PKG_VERSION")});
        match link.request(
            "initialize",
            json!({"protocolVersion": WITH_HANDSHAKE, "capabilities": {}, "clientInfo": client}),
            deadline,
        ) {
            Ok(_) => link.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"})),
            Err(_) if link.child.is_some() => {
                let keys = ["protocolVersion", "clientCapabilities", "clientInfo"]
                    .map(|key| format!("io.modelcontextprotocol/{key}"));
                link.meta =
                    Some(keys.into_iter().zip([WITHOUT_HANDSHAKE.into(), json!({}), client]).collect());
            }
            Err(failure) => return Err(failure.into_error()),
        }
        Ok(link)
    }

    /// Also takes in what it has sent unasked.
    pub fn is_alive(&mut self) -> bool {
        for _ in 0..100 {
            match self.child.as_ref().and_then(|(child, _)| child.read_ready()) {
                Some(chunk) if chunk.is_empty() => break,
                Some(chunk) if self.take(&chunk).is_ok() => {}
                _ => return false,
            }
        }
        true
    }

    fn send(&self, message: &Json) {
        self.child.iter().for_each(|(_, input)| _ = input.send(format!("{message}\n").into_bytes()));
    }

    /// A server that does not answer in time is ended, since nothing says what it is doing.
    pub fn request(&mut self, method: &str, mut params: Json, deadline: &Deadline) -> Result<Json, Failure> {
        self.last_id += 1;
        self.meta.iter().for_each(|meta| params["_meta"] = meta.clone());
        self.send(&json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}));
        let mut answer = self.answer(deadline).map_err(|error| {
            self.child = None;
            Failure::Unknown(error)
        })?;
        match answer.get("error") {
            Some(error) => {
                let cause =
                    Error::new(text::clip(&self.hidden.mask(&super::super::spelt(&error["message"])), 500));
                // JSON-RPC's codes for a request that was not understood. Any other may come in mid-work.
                let is_refusal = matches!(error["code"].as_i64(), Some(-32700 | -32602..=-32600));
                Err(if is_refusal { Failure::Failed(cause) } else { Failure::Unknown(cause) })
            }
            None => Ok(Some(answer["result"].take())
                .filter(Json::is_object)
                .ok_or_else(|| Failure::Unknown(Error::new("its answer has no result")))?),
        }
    }

    fn answer(&mut self, deadline: &Deadline) -> Result<Json, Error> {
        while let Some(chunk) =
            self.child.as_ref().map(|(child, _)| child.read(deadline)).transpose()?.flatten()
        {
            if let Some(answer) = self.take(&chunk)? {
                return Ok(answer);
            }
        }
        let ended = self
            .child
            .take()
            .and_then(|(child, _)| child.finish(&deadline.anew(Duration::from_secs(1))).ok());
        let cause = ended.map(|mut output| {
            output.stderr = self.hidden.mask(&output.stderr);
            format!(": {}", output.failure())
        });
        Err(Error::new(format_args!("the server ended{}", cause.unwrap_or_default())))
    }

    /// Gives the answer to the last request, if `chunk` completes it. A line that is not JSON is a stray log line.
    fn take(&mut self, chunk: &[u8]) -> Result<Option<Json>, Error> {
        let (mut answer, start) = (None, self.pending.len());
        self.pending.extend(chunk);
        let whole = chunk.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| start + end + 1);
        let lines: Vec<u8> = self.pending.drain(..whole).collect();
        for message in
            lines.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<Json>(line).ok())
        {
            match (message["method"].as_str(), message.get("id")) {
                (Some("ping"), Some(id)) => self.send(&json!({"jsonrpc": "2.0", "id": id, "result": {}})),
                (Some(_), Some(id)) => self.send(&json!({"jsonrpc": "2.0", "id": id, "error": {"code": -32601, "message": "not supported"}})),
                (Some(method), None) => self.has_new_tools |= method == "notifications/tools/list_changed",
                (None, id) if id.is_some_and(|id| *id == self.last_id) => answer = Some(message),
                (None, _) => {}
            }
        }
        if self.pending.len() > LONGEST_LINE {
            Err(Error::new("its reply is larger than the limit of 16 MiB"))
        } else {
            Ok(answer)
        }
    }
}
