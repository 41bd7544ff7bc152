//! A server of your own: mail queues as folders, with a provider, a reconciler and a rule.
//!
//! `cargo run --example spool -- DIR` serves `DIR/queues.txt` (one name a line) against `DIR/spool/NAME/*`.

use std::fs;
use std::path::PathBuf;

use serde_json::json;
use state_rag_mcp::{Domain, Error, Evidence, Query, Reconciler, StateProvider, System};

struct Spool(PathBuf);

impl StateProvider for Spool {
    fn list_domains(&self) -> Result<Vec<Domain>, Error> {
        Ok(vec![Domain::new("spool").fields(["name", "waiting"])])
    }

    fn query(&self, query: &mut Query<'_>) -> Result<Evidence, Error> {
        // `?` makes a folder that cannot be read `unknown`. An empty list would be a lie.
        for queue in fs::read_dir(self.0.join("spool"))? {
            let queue = queue?;
            let waiting = fs::read_dir(queue.path())?.count();
            query.push(json!({"name": queue.file_name().to_string_lossy(), "waiting": waiting}));
        }
        Ok(Evidence::live("spool/"))
    }
}

impl Reconciler for Spool {
    fn declared(&self, query: &mut Query<'_>) -> Result<Evidence, Error> {
        let list = self.0.join("queues.txt");
        fs::read_to_string(&list)?.lines().for_each(|name| query.push(json!({"name": name})));
        Ok(Evidence::recorded("queues.txt", list.metadata()?.modified()?))
    }

    fn observe(&self, query: &mut Query<'_>) -> Result<Evidence, Error> {
        self.query(query)
    }
}

pub(crate) fn system(dir: PathBuf) -> Result<System, Error> {
    let drained = json!({"domain": "spool", "expect": {"waiting": {"$lte": 2}}});
    System::builder()
        .name("mail")
        .provider("mail", Spool(dir.clone()))
        .reconciler("queues", &["name"], Spool(dir))
        .rule("drained", "No queue has more than two messages waiting", drained)
        .build()
}

fn main() -> Result<(), Error> {
    state_rag_mcp::serve_stdio(system(std::env::args_os().nth(1).unwrap_or_default().into())?)
}
