//! Today's drift against drift that was accepted earlier.

use std::collections::BTreeMap;

use serde_json::json;

use crate::state::{Error, Json};

/// The drift items that only one of two reports has.
#[derive(Debug)]
pub(crate) struct Change {
    pub new: Vec<Json>,
    pub gone: Vec<Json>,
}

pub(crate) fn compare(baseline: &Json, report: &Json) -> Result<Change, Error> {
    if baseline.get("verdict").is_none() || baseline.get("drift").is_some_and(|drift| !drift.is_array()) {
        return Err(Error::bad_input("it is not the output of `reconcile --json`"));
    }
    if baseline.get("next").is_some() {
        return Err(Error::bad_input("it is only one page of a report; save `reconcile --json` instead"));
    }
    Ok(Change { new: only_in(report, baseline), gone: only_in(baseline, report) })
}

fn items(report: &Json) -> impl Iterator<Item = &Json> {
    report["drift"].as_array().into_iter().flatten()
}

/// Leaves out `detail`, which is prose and may name a pid or a time.
fn identity(item: &Json) -> String {
    let field = |field: &Json| {
        let mut field = field.clone();
        field.sort_all_objects();
        field.to_string()
    };
    let mut fields: Vec<String> = item["fields"].as_array().into_iter().flatten().map(field).collect();
    fields.sort();
    json!([item["kind"], item["domain"], item["key"], item["rule"], fields]).to_string()
}

fn only_in(report: &Json, other: &Json) -> Vec<Json> {
    let mut others = BTreeMap::<String, usize>::new();
    items(other).for_each(|item| *others.entry(identity(item)).or_default() += 1);
    let is_spare = |item: &&Json| match others.get_mut(&identity(item)) {
        Some(left @ 1..) => {
            *left -= 1;
            false
        }
        _ => true,
    };
    items(report).filter(is_spare).cloned().collect()
}
