//! Drives the real executable and the public library, as users do.

mod command_line;
mod demo;
mod documents;
mod git;
mod layers;
mod library;
mod protocol;
mod sqlite;
mod state_file;
mod support;
mod tokens;
mod verify;
