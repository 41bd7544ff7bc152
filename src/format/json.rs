//! JSON, with comments and trailing commas allowed.
//!
//! A document stays text, and its parts are parsed when asked for. That takes a fraction of a tree's memory.

use std::ops::Range;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::error_at;
use crate::state::{Error, Text, Value};

/// Where a value stands in its document.
pub(crate) type Span = Range<usize>;

#[derive(Debug)]
pub(crate) struct Document {
    text: String,
    pub root: Span,
}

pub(crate) enum Shape {
    List,
    Map,
    Scalar,
}

impl Document {
    pub fn parse(text: String) -> Result<Self, Error> {
        if text.trim().is_empty() {
            return Err(Error::new("it is empty"));
        }
        let mut document = Self { root: 0..text.len(), text };
        let find_root = |document: &Self| document.read(&document.root).map(|raw| document.span_of(raw));
        document.root = match find_root(&document) {
            Ok(root) => root,
            Err(strict) => {
                document.text = without_comments(&document.text).ok_or(strict)?;
                find_root(&document)?
            }
        };
        Ok(document)
    }

    pub fn shape(&self, span: &Span) -> Shape {
        match self.text.as_bytes()[span.start] {
            b'[' => Shape::List,
            b'{' => Shape::Map,
            _ => Shape::Scalar,
        }
    }

    pub fn value(&self, span: &Span) -> Result<Value, Error> {
        self.read(span)
    }

    pub fn items(&self, list: &Span) -> Result<Vec<Span>, Error> {
        Ok(self.read::<Vec<&RawValue>>(list)?.into_iter().map(|raw| self.span_of(raw)).collect())
    }

    pub fn entries(&self, map: &Span) -> Result<Vec<(Text, Span)>, Error> {
        let entries: IndexMap<Text, &RawValue> = self.read(map)?;
        Ok(entries.into_iter().map(|(key, raw)| (key, self.span_of(raw))).collect())
    }

    fn span_of(&self, raw: &RawValue) -> Span {
        let start = raw.get().as_ptr().addr() - self.text.as_ptr().addr();
        start..start + raw.get().len()
    }

    fn read<'a, T: Deserialize<'a>>(&'a self, span: &Span) -> Result<T, Error> {
        serde_json::from_str(&self.text[span.clone()]).map_err(|error| locate(&self.text, span.start, &error))
    }
}

pub(crate) fn parse(text: String) -> Result<Value, Error> {
    let document = Document::parse(text)?;
    document.value(&document.root)
}

/// The text with comments and trailing commas blanked, and everything else where it was.
fn without_comments(text: &str) -> Option<String> {
    let mut blanked = text.to_owned();
    json_strip_comments::strip(&mut blanked).ok()?;
    let restore = |(old, new): (u8, u8)| if old == b'\n' { old } else { new };
    String::from_utf8(text.bytes().zip(blanked.bytes()).map(restore).collect()).ok()
}

/// `error` came from parsing the part of `text` that begins at `start`.
fn locate(text: &str, start: usize, error: &serde_json::Error) -> Error {
    let lines = text[start..].split_inclusive('\n').take(error.line().saturating_sub(1));
    let offset = start + lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
    let message = error.to_string();
    let cause = match message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause) {
        "recursion limit exceeded" => "nested deeper than the limit of 128",
        "trailing characters" => "more follows the first value; is it JSON lines?",
        cause => cause,
    };
    error_at(text, offset, cause)
}
