//! Drives the real executable and the public library, as users do.

mod actions;
mod changes;
mod command_line;
mod commands;
mod debate;
mod demo;
mod documents;
mod git;
mod http;
mod install;
mod instance_file;
mod instances;
mod journal;
mod journal_file;
mod layers;
mod library;
#[cfg(target_os = "linux")]
mod limits;
mod operations;
#[cfg(feature = "postgres")]
mod postgres;
mod probes;
mod protocol;
mod reconciler;
#[cfg(feature = "documents")]
mod search;
#[cfg(feature = "http")]
mod serve;
mod setup;
#[cfg(target_os = "linux")]
mod soak;
mod sqlite;
mod state_file;
mod support;
#[cfg(all(feature = "http", feature = "postgres"))]
mod team;
mod tokens;
mod verify;
