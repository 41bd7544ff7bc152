//! Tells subscribers that a resource has changed.
//!
//! One thread reads for all of them, and keeps only the newest state of each resource. So a slow subscriber holds up
//! nobody and costs no memory: it hears of several changes as one.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::watch;

use crate::provider::lock;
use crate::state::Error;
use crate::system::System;
use crate::system::resources::Resource;

/// Sources say nothing when they change, so they are read this often. A write in the journal is heard at once.
const INTERVAL: Duration = Duration::from_secs(2);
const MOST_RESOURCES: usize = 1000;

/// Empty while its thread is not running.
type Watched = Arc<Mutex<HashMap<Resource, watch::Sender<u64>>>>;

pub(crate) struct Changes {
    system: Arc<System>,
    /// Entries have a thread of their own, so that a slow digest does not delay a debate.
    lanes: [Watched; 2],
}

impl Changes {
    pub fn new(system: Arc<System>) -> Arc<Self> {
        Arc::new(Self { system, lanes: Default::default() })
    }

    /// The receiver has the resource's fingerprint as it is now, and then each new one.
    pub async fn subscribe(&self, resource: Resource) -> Result<watch::Receiver<u64>, Error> {
        let lane = &self.lanes[usize::from(matches!(resource, Resource::Entry(_)))];
        if let Some(sender) = lock(lane).get(&resource) {
            return Ok(sender.subscribe());
        }
        let (system, own) = (self.system.clone(), resource.clone());
        let now = tokio::task::spawn_blocking(move || system.fingerprint(&own)).await.map_err(Error::new)?;
        let mut watched = lock(lane);
        if watched.len() >= MOST_RESOURCES {
            return Err(Error::bad_input(format_args!(
                "the limit of {MOST_RESOURCES} watched resources is reached"
            )));
        }
        if watched.is_empty() {
            let (system, lane) = (self.system.clone(), lane.clone());
            std::thread::Builder::new().spawn(move || keep_reading(&system, &lane))?;
        }
        Ok(watched.entry(resource).or_insert_with(|| watch::Sender::new(now)).subscribe())
    }
}

/// Ends when nobody listens any more.
fn keep_reading(system: &System, lane: &Watched) {
    let mut wait_for_a_write = system.listener();
    loop {
        wait_for_a_write(INTERVAL);
        let watched: Vec<_> = {
            let mut watched = lock(lane);
            watched.retain(|_, sender| !sender.is_closed());
            if watched.is_empty() {
                return;
            }
            watched.clone().into_iter().collect()
        };
        let start = Instant::now();
        for (resource, sender) in watched {
            let now = system.fingerprint(&resource);
            sender.send_if_modified(|last| std::mem::replace(last, now) != now);
        }
        // So that slow sources are read for at most a fifth of the time.
        std::thread::sleep((start.elapsed() * 4).max(Duration::from_millis(50)));
    }
}
