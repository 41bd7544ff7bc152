//! The signs that a reply is only one page of a list. APIs share no standard, so they are told by their names.

use ureq::http::Response;

use crate::state::{Reading, Record, Value, text};

pub(crate) const MORE: &str = "this is one page of a list, and others may have more";
/// How far into a wrapper its lists and its signs are looked for.
const DEPTH: usize = 3;

#[derive(Default)]
pub(crate) struct Paging {
    /// The operation has a parameter for it.
    pub is_offered: bool,
    /// A later page is named.
    goes_on: bool,
    has_pages: bool,
    /// Of all pages. If that is what came, there is no other.
    total: Option<u64>,
    /// A count that may be of all pages, or only of this one.
    at_least: u64,
    /// The length of the wrapper's longest list.
    longest: Option<usize>,
    is_object: bool,
}

fn has(words: &[String], any_of: &str) -> bool {
    words.iter().any(|word| any_of.split(' ').any(|one| one == word))
}

pub(crate) fn is_for_paging(parameter: &str) -> bool {
    let words = text::words(parameter);
    let is = |any_of| has(&words, any_of);
    (is("page offset cursor limit skip marker top continue continuation") && !is("id"))
        || is("after")
        || (is("max") && is("results count items records keys"))
        || (is("start") && is("at index"))
        || (is("next") && is("token"))
}

impl Paging {
    pub fn of(response: &Response<ureq::Body>) -> Self {
        let header = |name| response.headers().get(name)?.to_str().ok().filter(|value| !value.is_empty());
        let range = header("content-range").and_then(|range| range.rsplit('/').next());
        let pages = header("x-total-pages").and_then(|pages| pages.parse::<u64>().ok());
        Self {
            is_offered: range.is_some(),
            goes_on: super::http::next_link(response).is_some() || header("x-next-page").is_some(),
            has_pages: pages > Some(1),
            total: header("x-total-count").or(header("x-total")).or(range).and_then(|all| all.parse().ok()),
            ..Self::default()
        }
    }

    pub fn learn(&mut self, document: &Value) {
        let Value::Map(wrapper) = document else { return };
        self.is_object = true;
        // Kubernetes always says when a list goes on, whatever parameters it offers.
        self.is_offered &= wrapper.get("apiVersion").is_none() || wrapper.get("metadata").is_none();
        self.learn_within(wrapper, DEPTH);
    }

    /// From data that came beside the records, and so says nothing of their shape.
    pub fn learn_beside(&mut self, data: &Value) {
        if let Value::Map(fields) = data {
            self.learn_within(fields, DEPTH);
        }
    }

    fn learn_within(&mut self, fields: &Record, depth: usize) {
        // The `total` of an order is a sum of money.
        let is_thing = ["id", "currency"].iter().any(|name| fields.get(name).is_some());
        for (name, value) in fields.iter() {
            match value {
                Value::List(items) => self.longest = self.longest.max(Some(items.len())),
                Value::Map(inner) if depth > 0 => self.learn_within(inner, depth - 1),
                _ => {}
            }
            self.learn_field(&text::words(name), value, is_thing);
        }
    }

    fn learn_field(&mut self, words: &[String], value: &Value, is_thing: bool) {
        let (is, said) = (|any_of| has(words, any_of), value.spelling());
        let is_only = |any_of| words.len() == 1 && is(any_of);
        let (said, number) = (said.as_deref(), said.as_ref().and_then(|said| said.parse::<u64>().ok()));
        let is_pointer = is_only("next continue")
            || is("continuation")
            || (is("next") && is("page cursor token link url uri href offset marker"));
        let is_next = |link: &Value| matches!(link, Value::Map(link) if link.text("rel") == Some("next"));
        self.goes_on |= match (value, said) {
            (Value::Null, _) | (_, Some("" | "0")) => false,
            (Value::List(links), _) => links.iter().any(is_next),
            (_, Some("false")) => {
                is("last") && words.iter().all(|word| ["is", "last", "page"].contains(&&**word))
            }
            (_, Some("true")) => is_pointer || is("more truncated incomplete") || (is("next") && is("has")),
            _ => is_pointer,
        };
        if is("pages") || (is("page") && is("count last")) {
            self.has_pages |= number > Some(1);
        } else if is("total") && is("count results items records elements entries size") && !is("bytes") {
            // `totalSize` is a count to some, and bytes to others.
            match is("size") {
                true => self.at_least = self.at_least.max(number.unwrap_or(0)),
                false => self.total = self.total.max(number),
            }
        } else if is_only("total") && self.is_offered {
            self.total = self.total.max(number);
        } else if is_only("total count") && !is_thing {
            self.at_least = self.at_least.max(number.unwrap_or(0));
        }
    }

    /// For the last of several pages, whose counts are of all of them.
    pub fn after_others(self) -> Self {
        Self { goes_on: self.goes_on, longest: self.longest, is_object: self.is_object, ..Self::default() }
    }

    /// For a reply whose items cannot be counted, so that no total can show it to be whole.
    pub fn has_any_sign(&self) -> bool {
        self.is_offered || self.goes_on || self.has_pages || self.total.is_some()
    }

    /// `seen` is the length of the list, if the reply has one.
    fn is_partial(&self, seen: Option<usize>) -> bool {
        let Some(seen) = seen.map(|seen| seen as u64) else { return self.goes_on || self.is_offered };
        self.goes_on
            || self.has_pages
            || self.at_least > seen
            || self.total.map_or(self.is_offered, |total| total != seen)
    }

    /// `is_wrapper` says that the one record is the whole reply. Its other fields, such as a total, stay whole.
    pub fn mark(&self, reading: &mut Reading, is_wrapper: bool) {
        if !self.is_partial(self.longest.or((!self.is_object).then_some(reading.records.len()))) {
            return;
        }
        match &mut reading.records[..] {
            [wrapper] if is_wrapper && self.longest.is_some() => cut_lists(wrapper, DEPTH),
            _ => _ = reading.evidence.gap.get_or_insert_with(|| MORE.into()),
        }
    }
}

fn cut_lists(record: &mut Record, depth: usize) {
    for (_, value) in record.iter_mut() {
        match value {
            Value::List(items) => items.push(Value::unreadable(MORE)),
            Value::Map(inner) if depth > 0 => cut_lists(inner, depth - 1),
            _ => {}
        }
    }
}
