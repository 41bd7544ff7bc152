//! A total order on values, for `sort`. Unlike a test, a sort must place every value.

use std::cmp::Ordering;

use jiff::Timestamp;
use serde_json::Number;

use super::version::Version;
use super::{Kind, Value, number, time, typed};

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum SortKey {
    Number(ByValue),
    Quantity(i128),
    Time(Timestamp),
    Version(Version),
    Text(String),
    /// Absent, null or unreadable.
    Nothing,
}

impl SortKey {
    pub fn new(value: Option<&Value>, kind: Kind) -> Self {
        let value = match value {
            None | Some(Value::Null | Value::Unreadable(_)) => return Self::Nothing,
            Some(Value::Number(n)) if matches!(kind, Kind::Plain | Kind::NamedLikeTag | Kind::Number) => {
                return Self::Number(ByValue(n.clone()));
            }
            Some(value) => value,
        };
        let text = value.to_string();
        let as_version = || Version::parse(&text).map(Self::Version);
        let as_number = || number::parse(&text).map(|n| Self::Number(ByValue(n)));
        let key = match kind {
            Kind::Commit | Kind::Image => None,
            Kind::Caseless => Some(Self::Text(text.to_lowercase())),
            Kind::Quantity => typed::quantity(&text).map(Self::Quantity),
            Kind::Time => typed::instant(value).map(Self::Time),
            Kind::NamedLikeVersion | Kind::NamedLikeTag | Kind::Version => as_version().or_else(as_number),
            Kind::Plain | Kind::Number => as_number().or_else(as_version),
        };
        key.or_else(|| time::parse(&text).map(Self::Time)).unwrap_or(Self::Text(text))
    }

    /// `Nothing` comes last in either direction.
    pub fn compare(&self, other: &Self, descending: bool) -> Ordering {
        let flip = descending && *self != Self::Nothing && *other != Self::Nothing;
        if flip { other.cmp(self) } else { self.cmp(other) }
    }
}

#[derive(Debug)]
pub(crate) struct ByValue(Number);

impl Ord for ByValue {
    fn cmp(&self, other: &Self) -> Ordering {
        number::compare(&self.0, &other.0)
    }
}

impl PartialOrd for ByValue {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for ByValue {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for ByValue {}
