//! Whether a large library may have changed, without a look at each of its files.
//!
//! The kernel queues an event before the write returns, so reading the queue here misses none. A watcher on a
//! thread of its own could.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::{Library, Listing};

/// Fewer files are quick to look at.
const LARGE: usize = 500;
/// Network file systems and the folders above the library send no events.
const TRUSTED_FOR: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(in crate::search) struct Watch {
    #[cfg(target_os = "linux")]
    queue: Option<inotify::Inotify>,
    folders: HashMap<i32, PathBuf>,
    /// When the index was last seen to be current, with every folder watched since before then.
    current_at: Option<Instant>,
}

impl Watch {
    /// Once it is false, it stays so until `settle`.
    pub fn is_quiet(&mut self, library: &Library) -> bool {
        let has_changed = self.has_events(library);
        self.current_at = self.current_at.filter(|at| !has_changed && at.elapsed() < TRUSTED_FOR);
        self.current_at.is_some()
    }

    /// Says that the index has all of `listing`.
    pub fn settle(&mut self, listing: &Listing) {
        // A folder that is watched only now may have changed unseen, so the next search looks again.
        let known =
            listing.folders.iter().filter(|_| listing.files.len() >= LARGE).map(|folder| self.add(folder));
        let is_watched = known.filter(|was_known| *was_known).count() == listing.folders.len();
        self.current_at = (is_watched && listing.problems.is_empty()).then(Instant::now);
    }
}

#[cfg(target_os = "linux")]
impl Watch {
    /// True if it was watched before.
    fn add(&mut self, folder: &std::path::Path) -> bool {
        use inotify::WatchMask as Mask;
        self.queue = self.queue.take().or_else(|| inotify::Inotify::init().ok());
        let changes =
            Mask::MODIFY | Mask::ATTRIB | Mask::CREATE | Mask::DELETE | Mask::MOVE | Mask::MOVE_SELF;
        let added = self.queue.as_ref().and_then(|queue| queue.watches().add(folder, changes).ok());
        added.is_some_and(|watch| {
            self.folders.insert(watch.get_watch_descriptor_id(), folder.into()).is_some()
        })
    }

    fn has_events(&mut self, library: &Library) -> bool {
        let Some(queue) = &mut self.queue else { return true };
        let (mut buffer, mut any) = ([0; 4096], false);
        loop {
            let events = match queue.read_events(&mut buffer) {
                Ok(events) => events,
                Err(error) => return any || error.kind() != std::io::ErrorKind::WouldBlock,
            };
            for event in events {
                any |= match event.name.zip(self.folders.get(&event.wd.get_watch_descriptor_id())) {
                    Some((name, folder)) if !event.mask.contains(inotify::EventMask::ISDIR) => {
                        name.to_string_lossy().ends_with("ignore") || library.may_hold(&folder.join(name))
                    }
                    _ => true,
                };
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
impl Watch {
    fn add(&mut self, _: &std::path::Path) -> bool {
        false
    }

    fn has_events(&mut self, _: &Library) -> bool {
        self.folders.is_empty()
    }
}
