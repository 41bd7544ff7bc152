//! Probes look at this machine and its services directly, so their evidence is live.

mod endpoints;
mod files;
mod ports;
mod processes;

pub(crate) use endpoints::Endpoints;
pub(crate) use files::FileFacts;
pub(crate) use ports::Ports;
pub(crate) use processes::{Processes, is_running, own_identity};
