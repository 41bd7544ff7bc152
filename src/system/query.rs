//! `state_query`: a slice of one domain.

use std::borrow::Cow;

use indexmap::IndexMap;
use serde_json::json;

use super::arguments::Arguments;
use super::page::{Page, Sort};
use super::snapshot::Snapshot;
use super::tools::Tool;
use super::{Call, System, fields, memory};
use crate::digest::budget::cut;
use crate::provider::{Flow, Hints};
use crate::state::{Domain, Error, Json, Path, Record, Truth, Value};

pub(super) fn run(system: &System, arguments: &Arguments, call: Call<'_>) -> Result<Json, Error> {
    let snapshot = Snapshot::new(system, call.cancel).reusing();
    let (name, filter) = (arguments.domain()?, arguments.filter("filter")?);
    let entry = snapshot.find_with(name, arguments.get("args"))?;
    let filter = filter.for_domain(entry.domain);
    let (shown, sort) =
        (arguments.paths("fields"), arguments.text("sort").map(|sort| sort_by(sort, entry.domain)));
    let mut groups = arguments.text("group_by").map(Groups::new);

    let of_page: Vec<Path> = shown.iter().chain(sort.iter().map(|sort| &sort.path)).cloned().collect();
    let of_records = groups.as_ref().map_or(Ok(of_page.clone()), |groups| groups.required(&of_page))?;
    let named: Vec<Path> = of_records.iter().chain(filter.paths()).cloned().collect();
    let only_named = groups.is_some() || !shown.is_empty();
    let hints = Hints { filter: Some(&filter), named: &named, only_named, tail: None };

    let (offset, limit) = (arguments.whole("offset").unwrap_or(0), arguments.whole("limit"));
    let mut page = Page::new(&shown, sort, offset, limit, call.budget);
    let (mut matched, mut undecided, mut stopped) = (0, 0, false);
    let may_stop = groups.is_none() && (filter.is_empty() || (entry.domain.open_ended && limit != Some(0)));
    let must_count = entry.domain.open_ended && limit == Some(0);
    let required = filter.required_paths().chain(&of_records);
    let scanned = fields::scan(&snapshot, &entry, required, hints, &mut |record| {
        match (filter.matches(&record), &mut groups) {
            (Truth::No, _) => {}
            (Truth::Undecided, _) => undecided += 1,
            (Truth::Yes, Some(groups)) => {
                *if groups.add(&record) { &mut matched } else { &mut undecided } += 1
            }
            (Truth::Yes, None) => {
                matched += 1;
                page.add(record);
            }
        }
        stopped = may_stop && !must_count && page.is_full();
        if stopped { Flow::Enough } else { Flow::More }
    })?;
    let total = if stopped && filter.is_empty() { scanned.count } else { scanned.count.map(|_| matched) };

    let mut extra = json!({});
    let mut listed = total;
    if let Some(groups) = groups {
        listed = Some(groups.counts.len() as u64);
        extra["groups"] = listed.into();
        groups.into_records().for_each(|record| page.add(Cow::Owned(record)));
    }
    if undecided > 0 {
        extra["undecided"] = json!(undecided);
    }
    if let Some((seconds, _)) = snapshot.reused() {
        extra["age"] = format!("{seconds}s").into();
    }
    if let Some(gap) = &scanned.evidence.gap {
        extra["incomplete"] = gap.as_str().into();
    }
    if matched == 0 && !crate::state::near::Near::new(&filter, false).is_idle() {
        let miss = fields::miss(&snapshot, &entry, &filter, false);
        miss.near.into_iter().for_each(|near| extra["near"] = near);
        miss.hint.into_iter().for_each(|hint| extra["hint"] = hint.into());
    }
    let mut reply = call.budget.page(&page.finish(), |records| {
        let mut reply = json!({"total": total, "records": records});
        for (key, value) in extra.as_object().into_iter().flatten() {
            reply[key] = cut(value, 400);
        }
        let end = offset.saturating_add(records.len());
        if !records.is_empty() && listed.is_none_or(|listed| (end as u64) < listed) {
            arguments.add_next(&mut reply, Tool::Query, end);
        }
        reply
    });
    memory::attach(&snapshot, call, &mut reply, |reply, touched| {
        touched.add_records(entry.domain, &filter, &reply["records"])
    });
    Ok(reply)
}

fn sort_by(written: &str, domain: &Domain) -> Sort {
    let path = Path::new(written.strip_prefix('-').unwrap_or(written));
    Sort { kind: domain.kind_of(&path), path, descending: written.starts_with('-') }
}

struct Groups {
    path: Path,
    /// By the masked value's JSON.
    counts: IndexMap<String, (Value, u64)>,
}

impl Groups {
    fn new(field: &str) -> Self {
        Self { path: Path::new(field), counts: IndexMap::new() }
    }

    fn columns(&self) -> [String; 2] {
        [if self.path.as_str() == "count" { "value".into() } else { self.path.to_string() }, "count".into()]
    }

    /// What is needed of the records. `fields` and `sort` name the columns of the groups instead.
    fn required(&self, of_page: &[Path]) -> Result<Vec<Path>, Error> {
        let columns = self.columns();
        match of_page.iter().find(|path| !columns.iter().any(|name| name == path.as_str())) {
            Some(path) => Err(fields::unknown_field(path, "the groups", &columns)),
            None => Ok(vec![self.path.clone()]),
        }
    }

    /// False if the record's value could not be read.
    fn add(&mut self, record: &Record) -> bool {
        let mut values = Vec::new();
        self.path.reach(record, &mut |value| values.push(value.unwrap_or(&Value::Null)));
        if values.iter().any(|value| matches!(value, Value::Unreadable(_))) {
            return false;
        }
        let distinct: IndexMap<_, _> =
            values.into_iter().map(|value| (value.to_json().to_string(), value)).collect();
        for (text, value) in distinct {
            self.counts.entry(text).or_insert_with(|| (value.clone(), 0)).1 += 1;
        }
        true
    }

    fn into_records(mut self) -> impl Iterator<Item = Record> {
        let columns = self.columns();
        self.counts.sort_by(|_, a, _, b| b.1.cmp(&a.1));
        self.counts
            .into_values()
            .map(move |(value, count)| columns.iter().zip([value, count.into()]).collect())
    }
}
