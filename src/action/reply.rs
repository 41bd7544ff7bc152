//! An operation's JSON reply as records, marked where it is only one page of a list.

use crate::format::{Documents, Format, Reader};
use crate::state::{Error, Evidence, Json, Reading, Record, Value, text};

const MORE: &str = "this is one page of a list, and others may have more";

/// What is known of paging before the reply's body is read.
#[derive(Default)]
pub(super) struct Paging {
    /// The operation has a parameter for it.
    pub is_offered: bool,
    pub goes_on: bool,
    pub total: Option<u64>,
}

fn has(name: &str, any_of: &str) -> bool {
    text::words(name).iter().any(|word| any_of.split(' ').any(|one| one == word))
}

pub(super) fn is_for_paging(parameter: &str) -> bool {
    let is = |any_of| has(parameter, any_of);
    (is("page offset cursor limit skip marker top continue continuation") && !is("id"))
        || is("after")
        || (is("max") && is("results count items records keys"))
        || (is("start") && is("at index"))
        || (is("next") && is("token"))
}

/// `documents` are the JSON texts of one reply. Several are the items of a list.
pub(super) fn records(documents: &[&[u8]], mut paging: Paging, evidence: Evidence) -> Result<Reading, Error> {
    let (reader, mut read) = (Reader::default(), Documents::default());
    if documents.iter().all(|text| text.trim_ascii().is_empty()) {
        return Err(Error::new("it is empty"));
    }
    documents.iter().try_for_each(|text| reader.add(Format::Json, text.to_vec(), &mut read))?;
    let mut reading = reader.reading(read, evidence)?;
    let wrapper = match documents {
        [text] => serde_json::from_slice::<Json>(text).ok().filter(Json::is_object),
        _ => None,
    };
    if let Some(wrapper) = &wrapper {
        // The reader has taken a Kubernetes list apart, and knows how one says that it goes on.
        if wrapper["kind"].as_str().is_some_and(|kind| kind.ends_with("List")) && wrapper["items"].is_array()
        {
            return Ok(reading);
        }
        paging.learn(wrapper, 1);
    }
    let mut lists = match &mut reading.records[..] {
        [record] if wrapper.is_some() => lists_in(record, 2),
        _ => Vec::new(),
    };
    // The wrapper's other fields, such as a total, are whole and can still be verified.
    match lists.iter().map(|list| list.len()).max() {
        Some(longest) if paging.has_more_than(longest) => {
            lists.iter_mut().for_each(|list| list.push(Value::unreadable(MORE)))
        }
        None if paging.has_more_than(reading.records.len()) => reading.evidence.gap = Some(MORE.into()),
        _ => {}
    }
    Ok(reading)
}

impl Paging {
    fn learn(&mut self, wrapper: &Json, depth: usize) {
        for (name, value) in wrapper.as_object().into_iter().flatten() {
            let is = |any_of| has(name, any_of);
            let is_pointer =
                is("next") && (name.len() == 4 || is("page cursor token link url offset marker"));
            self.goes_on |= (is_pointer && !value.is_null() && *value != "" && *value != false)
                || (is("more truncated incomplete") && *value == true);
            // A bare `total` may be a sum of money.
            if is("total")
                && (is("count results items records elements") || (name.len() == 5 && self.is_offered))
            {
                self.total = self.total.max(value.as_u64());
            }
            if depth > 0 {
                self.learn(value, depth - 1);
            }
        }
    }

    fn has_more_than(&self, seen: usize) -> bool {
        self.goes_on || self.total.map_or(self.is_offered, |total| total != seen as u64)
    }
}

fn lists_in(record: &mut Record, depth: usize) -> Vec<&mut Vec<Value>> {
    let within = record.iter_mut().flat_map(|(_, value)| match value {
        Value::List(items) => vec![items],
        Value::Map(inner) if depth > 0 => lists_in(inner, depth - 1),
        _ => Vec::new(),
    });
    within.collect()
}

/// A reply that is not JSON.
pub(super) fn plain(record: Record, is_page: bool, evidence: Evidence) -> Reading {
    Reading { records: vec![record], evidence: evidence.with_gap(is_page.then(|| MORE.to_owned())) }
}
