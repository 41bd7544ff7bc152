//! Bytes to values. No I/O.

pub(crate) mod encoding;
pub(crate) mod json;
pub(crate) mod table;
#[cfg(test)]
mod tests;
pub(crate) mod toml;

use std::fmt::Display;

use crate::state::Error;

/// An error at the byte `offset` of `text`.
fn error_at(text: &str, offset: usize, cause: impl Display) -> Error {
    let (line, column) = position(text, offset);
    Error::new(format_args!("line {line}, column {column}: {cause}"))
}

/// Line and column, from 1.
pub(crate) fn position(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(offset)];
    (before.matches('\n').count() + 1, before.chars().rev().take_while(|&c| c != '\n').count() + 1)
}
