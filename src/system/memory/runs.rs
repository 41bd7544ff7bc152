//! Pinned commands: "the tests pass", tied to the content of the working tree.

use std::process::Command;

use indexmap::IndexMap;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{Memory, Run};
use crate::journal::{Access, Event, EventType, Events, Transaction};
use crate::provider::git;
use crate::state::spelling::{quote, suggest};
use crate::state::{Cancel, Deadline, Error, Record, Value, record, text};
use crate::system::System;
use crate::system::snapshot::Snapshot;

impl Run {
    /// Only a hash is stored, since an argument may be a secret.
    fn command_hash(&self) -> String {
        text::hex(&Sha256::digest(json!(self.command).to_string()))
    }

    /// The journal may be inside the tree, and the run itself changes it.
    fn tree(&self, memory: &Memory, deadline: &Deadline) -> Result<String, Error> {
        git::fingerprint(&self.folder, &memory.path, deadline)
    }
}

impl System {
    /// Runs a pinned command with this program's input and output. Gives its exit status, and why it is not current.
    pub(crate) fn run_pinned(&self, name: &str) -> Result<(i32, Option<String>), Error> {
        let memory = self.memory()?;
        let unknown = || {
            Error::bad_input(format_args!(
                "no [run.NAME] is named {}; {}",
                quote(name),
                suggest(name, memory.runs.keys().map(String::as_str))
            ))
        };
        let run = memory.runs.get(name).ok_or_else(unknown)?;
        // A journal that cannot be opened should not cost a whole run.
        drop(memory.read()?);
        let tree = || run.tree(memory, &Deadline::after(self.timeout, &Cancel::default()));
        let before = tree();
        let program = crate::provider::program::within(&run.folder, &run.command[0]);
        let status = Command::new(program).args(&run.command[1..]).current_dir(&run.folder).status();
        let status = status.map_err(|error| Error::new(error).at(&run.command[0]))?;
        let tree = before.and_then(|before| Ok((before == tree()?).then_some(before)));
        let mut data =
            json!({"ok": status.success(), "exit_code": status.code(), "command": run.command_hash()});
        data["tree"] = tree.as_ref().ok().cloned().flatten().into();
        let mut journal = memory.store.begin(Access::Write)?;
        journal.apply(Event::new(EventType::Run, name, &memory.author(None), data))?;
        journal.commit()?;
        let doubt = tree.map_or_else(
            |error| Some(error.to_string()),
            |same| same.is_none().then(|| "the working tree changed during it".into()),
        );
        Ok((exit_status(status), doubt))
    }
}

/// As a shell reports it.
fn exit_status(status: std::process::ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}

pub(super) fn records(
    snapshot: &Snapshot<'_>,
    memory: &Memory,
    journal: &dyn Transaction,
) -> Result<Vec<Record>, Error> {
    let mut newest = IndexMap::new();
    journal.events(&Events { types: &[EventType::Run], ..Events::default() }, &mut |event| {
        newest.insert(event.subject.clone(), event);
        true
    })?;
    let row = |(name, event): (String, Event)| {
        let run = memory.runs.get(&name).filter(|run| event.data["command"] == run.command_hash());
        let current = run.map_or(false.into(), |run| {
            let now = snapshot.tree.get_or_init(|| run.tree(memory, &snapshot.deadline(None)));
            now.as_ref().map_or_else(Value::unreadable, |now| (event.data["tree"] == *now).into())
        });
        record! { "name" => name, "ok" => &event.data["ok"], "exit_code" => &event.data["exit_code"], "at" => event.at, "current" => current }
    };
    Ok(newest.into_iter().map(row).collect())
}
