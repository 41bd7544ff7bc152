//! JSON, with comments and trailing commas allowed.
//!
//! A document stays text, and its parts are parsed when asked for. That takes a fraction of a tree's memory.

use std::ops::Range;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::error_at;
use crate::state::spelling::quote;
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

    /// A key that comes twice is an error here, because one would hide a whole record or domain.
    pub fn entries(&self, map: &Span) -> Result<Vec<(Text, Span)>, Error> {
        let mut entries = IndexMap::new();
        for (key, raw) in self.read::<Entries<'_>>(map)?.0 {
            if entries.insert(key.clone(), self.span_of(raw)).is_some() {
                return Err(error_at(
                    &self.text,
                    self.span_of(raw).start,
                    format_args!("the key {} comes twice", quote(&key)),
                ));
            }
        }
        Ok(entries.into_iter().collect())
    }

    fn span_of(&self, raw: &RawValue) -> Span {
        let start = raw.get().as_ptr().addr() - self.text.as_ptr().addr();
        start..start + raw.get().len()
    }

    fn read<'a, T: Deserialize<'a>>(&'a self, span: &Span) -> Result<T, Error> {
        serde_json::from_str(&self.text[span.clone()]).map_err(|error| locate(&self.text, span.start, &error))
    }
}

#[derive(Default)]
struct Entries<'a>(Vec<(Text, &'a RawValue)>);

impl<'a> Deserialize<'a> for Entries<'a> {
    fn deserialize<D: serde::Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'a> serde::de::Visitor<'a> for Entries<'a> {
    type Value = Self;

    fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: serde::de::MapAccess<'a>>(self, mut map: A) -> Result<Self, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Self)
    }
}

pub(crate) fn parse(text: String) -> Result<Value, Error> {
    let document = Document::parse(text)?;
    document.value(&document.root)
}

/// One value, or several that follow each other, as in JSON lines.
pub(crate) fn parse_all(text: String) -> Result<Vec<Value>, Error> {
    let read = |text: &str| {
        let values = serde_json::Deserializer::from_str(text).into_iter();
        values.collect::<Result<_, _>>().map_err(|error| locate(text, 0, &error))
    };
    read(&text).or_else(|strict| read(&without_comments(&text).ok_or(strict)?))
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
