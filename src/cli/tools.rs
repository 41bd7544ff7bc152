//! The four tools as commands.

use serde_json::json;

use super::terminal::{emit, spin};
use super::tool_args::{Format, ToolCommand, read_json};
use super::{Status, ci, print};
use crate::digest::{Budget, Layout};
use crate::reconcile::baseline;
use crate::state::{Cancel, Error, Json, text};
use crate::system::tools::Tool;
use crate::system::{Call, Reply, System};

/// People and scripts get the whole reply.
pub(super) fn call(system: &System, tool: Tool, mut arguments: Json) -> Result<Reply, Error> {
    arguments.as_object_mut().into_iter().for_each(|given| given.retain(|_, value| !value.is_null()));
    system.run(
        tool,
        arguments,
        Call { budget: Budget::NONE, cancel: &Cancel::default(), progress: &|_, _| {}, session: None },
    )
}

/// For a tool whose reply is JSON.
pub(super) fn json_of(system: &System, tool: Tool, arguments: Json) -> Result<Json, Error> {
    match spin("working", || call(system, tool, arguments))? {
        Reply::Json(reply) => Ok(reply),
        Reply::Digest(..) => Ok(Json::Null),
    }
}

pub(super) fn run(command: &ToolCommand, system: &System, json: bool) -> Result<Status, Error> {
    let (tool, arguments) = command.call()?;
    if ["since", "focus", "id"].iter().any(|name| !arguments[name].is_null()) {
        system.memory()?;
    }
    let accepted = command.baseline().map(|path| read_json(path).map(|json| (path, json))).transpose()?;
    let doing = if arguments["wait"].is_null() && arguments["stable"].is_null() {
        "reading"
    } else {
        "waiting for the claim"
    };
    let mut reply = match spin(doing, || call(system, tool, arguments))? {
        Reply::Json(reply) => reply,
        Reply::Digest(digest, budget) => {
            // With a budget, the point is to see what an agent would.
            let text = digest.render(
                budget,
                if json || budget.bytes().is_some() { Layout::Compact } else { Layout::Aligned },
            );
            emit(&if json { text::json(&json!({"digest": text})) } else { print::digest(&text) })?;
            return Ok(Status::Good);
        }
    };
    if let Some((path, accepted)) = accepted {
        reply["baseline"] = baseline::compare(&accepted, &reply).map_err(|error| error.at(path.display()))?;
    }
    emit(&match (command.format().unwrap_or(if json { Format::Json } else { Format::Text }), tool) {
        (Format::Json, _) => text::json(&reply),
        (Format::Junit, _) => ci::junit(&reply),
        (Format::Github, _) => ci::github(&reply),
        (Format::Text, Tool::Verify) => print::verdict(&reply),
        (Format::Text, Tool::Reconcile) => print::drift(&reply),
        (Format::Text, _) => print::records(&reply),
    })?;
    Ok(match reply.get("baseline").unwrap_or(&reply).get("verdict").map(Json::as_str) {
        None | Some(Some("holds" | "clean" | "same")) => Status::Good,
        Some(Some("fails" | "drift" | "changed")) => Status::Bad,
        Some(_) => Status::Unknown,
    })
}
