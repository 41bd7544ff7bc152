//! `[mcp.NAME]`: each tool of another MCP server. It is started on first use, and again after it has died or hung.

mod link;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, TryLockError, Weak};
use std::time::{Duration, Instant};

use serde_json::json;

use self::link::Link;
use super::{Callable, Failure, Gate, Operation, Prepared, Service, reply, schema};
use crate::provider::paging::{self, Paging};
use crate::provider::template::Expander;
use crate::provider::{child, lock};
use crate::state::{Deadline, Error, Evidence, Json, JsonMap, Reading, record, secret, text};

/// For so long after a start has hung, its error is given at once. Each search would wait again otherwise.
const REST: Duration = Duration::from_secs(30);

pub(crate) struct Launch {
    pub base: PathBuf,
    /// Not empty.
    pub command: Vec<String>,
    /// The values may have variables in them.
    pub env: Vec<(String, String)>,
    /// The instance file's credentials, whose variables it inherits.
    pub withheld: Vec<String>,
}

impl Launch {
    fn expanded_env(&self) -> Result<Vec<(String, String)>, Error> {
        Expander::default().expand_values(&self.env)
    }
}

pub(crate) struct Server {
    name: String,
    launch: Launch,
    gate: Gate,
    /// It takes one call at a time.
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    link: Option<Link>,
    tools: Option<(String, Arc<[Operation]>)>,
    hung: Option<(Instant, Error)>,
}

struct Tool {
    server: Weak<Server>,
    listed: Json,
}

impl Server {
    pub fn new(name: &str, launch: Launch, gate: Gate) -> Arc<Self> {
        let server = Arc::new(Self { name: name.to_owned(), launch, gate, state: Mutex::default() });
        let own = Arc::downgrade(&server);
        child::at_exit(move || {
            own.upgrade().into_iter().for_each(|server| *lock(&server.state) = State::default())
        });
        server
    }

    /// Waits for its turn, and starts the server if it is not running.
    fn running(&self, deadline: &Deadline) -> Result<MutexGuard<'_, State>, Error> {
        let mut state = loop {
            deadline.check()?;
            match self.state.try_lock() {
                Ok(state) => break state,
                Err(TryLockError::Poisoned(state)) => break state.into_inner(),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(2)),
            }
        };
        if let Some((_, error)) = state.hung.as_ref().filter(|(at, _)| at.elapsed() < REST) {
            return Err(error.clone());
        }
        if !state.link.as_mut().is_some_and(Link::is_alive) {
            *state = State::default();
            let started = Link::start(&self.launch, deadline).inspect_err(|error| {
                state.hung = deadline.remaining().is_zero().then(|| (Instant::now(), error.clone()));
            });
            state.link = Some(started?);
        }
        Ok(state)
    }

    fn tools(self: &Arc<Self>, deadline: &Deadline) -> Result<(String, Arc<[Operation]>), Error> {
        let mut state = self.running(deadline)?;
        let State { link: Some(link), tools, .. } = &mut *state else {
            return Err(Error::new("it is not running"));
        };
        if std::mem::take(&mut link.has_new_tools) {
            *tools = None;
        }
        if let Some(tools) = tools {
            return Ok(tools.clone());
        }
        let (mut listed, mut cursors) = (Vec::new(), vec![Json::Null]);
        while let Some(cursor) =
            cursors.last().filter(|last| cursors.iter().filter(|cursor| cursor == last).count() == 1)
        {
            let params = if cursor.is_null() { json!({}) } else { json!({"cursor": cursor}) };
            let mut page = link.request("tools/list", params, deadline).map_err(Failure::into_error)?;
            listed.append(
                page["tools"]
                    .as_array_mut()
                    .ok_or_else(|| Error::new("its answer to tools/list has no tools"))?,
            );
            cursors.push(page["nextCursor"].take());
        }
        if cursors.last() != Some(&Json::Null) {
            return Err(Error::new("its list of tools goes round in a loop"));
        }
        let version = text::hex(&<sha2::Sha256 as sha2::Digest>::digest(
            json!([listed, self.gate.written]).to_string(),
        ));
        let operation = |listed: &Json| {
            let (name, about) = (
                listed["name"].as_str()?,
                link.hidden.mask(listed["description"].as_str().unwrap_or_default()),
            );
            let (tool, only_reads) = (
                Tool { server: Arc::downgrade(self), listed: listed.clone() },
                listed["annotations"]["readOnlyHint"] == true,
            );
            self.gate.admit(
                format!("{}.{name}", self.name),
                vec![name.to_owned()],
                ["", &about],
                only_reads,
                tool,
            )
        };
        Ok(tools.insert((version, listed.iter().filter_map(operation).collect())).clone())
    }
}

impl Service for Arc<Server> {
    fn version(&self, deadline: &Deadline) -> Result<String, Error> {
        Ok(self.tools(deadline)?.0)
    }

    fn operations(&self, deadline: &Deadline) -> Result<Arc<[Operation]>, Error> {
        Ok(self.tools(deadline)?.1)
    }
}

impl Callable for Tool {
    fn schema(&self) -> Result<Json, Error> {
        schema::bundle(&self.listed["inputSchema"], &self.listed["inputSchema"])
    }

    fn prepare(&self, args: &JsonMap, _: bool) -> Result<Prepared<'_>, Error> {
        let server = self.server.upgrade().ok_or_else(|| Error::new("the server is gone"))?;
        let (id, params) = (
            format!("{}.{}", server.name, super::spelt(&self.listed["name"])),
            json!({"name": self.listed["name"], "arguments": args}),
        );
        let preview = format!("{id} {}", secret::marked(&params["arguments"]));
        let launch = &server.launch;
        let exact = json!([launch.base.to_string_lossy(), launch.command, launch.expanded_env()?, params])
            .to_string();
        let mut parameters = self.listed["inputSchema"]["properties"].as_object().into_iter().flatten();
        let is_paged = parameters.any(|(name, _)| paging::is_for_paging(name));
        let run = move |deadline: &Deadline| {
            let mut state = server.running(deadline).map_err(Failure::Failed)?;
            let link = state.link.as_mut().ok_or_else(|| Failure::Failed(Error::new("it is not running")))?;
            let hidden = link.hidden.clone().and(secret::Known::of_marked(&params["arguments"]));
            let mut reading =
                reply(&link.request("tools/call", params, deadline)?, is_paged, Evidence::live(id), &hidden)?;
            hidden.hide_in(&mut reading.records);
            Ok(reading)
        };
        Ok(Prepared { preview, hidden: 0, exact, check: None, run: Box::new(run) })
    }
}

/// Text that is JSON gives its records, or else `structuredContent` does. Any other text is one record.
fn reply(
    result: &Json,
    is_paged: bool,
    evidence: Evidence,
    hidden: &secret::Known,
) -> Result<Reading, Failure> {
    let blocks = result["content"].as_array().map_or(&[][..], Vec::as_slice);
    let mut texts: Vec<String> = blocks
        .iter()
        .filter_map(|block| block["text"].as_str().or(block["resource"]["text"].as_str()))
        .map(Into::into)
        .collect();
    let gap = (texts.len() < blocks.len()).then(|| "a part of its reply is not text".to_owned());
    let is_json = |texts: &[String]| {
        !texts.is_empty() && texts.iter().all(|text| text.trim_start().starts_with(['{', '[']))
    };
    // Some servers wrap every text so.
    let says_more = |data: &&Json| data.is_object() && **data != json!({"result": texts.concat()});
    if let Some(data) = result
        .get("structuredContent")
        .filter(says_more)
        .filter(|_| !is_json(&texts) && (texts.is_empty() || result["isError"] != true))
    {
        texts = vec![data.to_string()];
    }
    if result["isError"] == true {
        return Err(Failure::Failed(Error::new(text::clip(
            &Error::new(hidden.mask(&texts.join("\n"))).to_string(),
            500,
        ))));
    }
    if result["resultType"].as_str().is_some_and(|kind| kind != "complete") {
        return Err(Failure::Unknown(Error::new(
            "the tool asks for input or a task, which is not supported",
        )));
    }
    let documents: Vec<&[u8]> = texts.iter().map(String::as_bytes).collect();
    let mut paging = Paging::default();
    paging.is_offered = is_paged;
    // The text may have only the items, and this the cursor.
    result.get("structuredContent").into_iter().for_each(|data| paging.learn_beside(&data.into()));
    let as_json =
        is_json(&texts).then(|| reply::records(&documents, paging, evidence.clone()).ok()).flatten();
    let mut reading =
        as_json.unwrap_or_else(|| reply::plain(record! { "text" => texts.join("\n") }, is_paged, evidence));
    let is_empty = texts.is_empty() && blocks.is_empty();
    reading.evidence.gap = reading.evidence.gap.or(gap).or(is_empty.then(|| "its reply is empty".into()));
    Ok(reading)
}
