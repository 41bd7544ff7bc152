//! Today's drift against drift that was accepted earlier.

use std::collections::BTreeMap;

use serde_json::json;

use crate::state::{Error, Json};

/// Gives a `verdict` (`same`, `changed` or `unknown`), and the drift items that are `new` and `gone`.
pub(crate) fn compare(baseline: &Json, report: &Json) -> Result<Json, Error> {
    if baseline.get("verdict").is_none() || baseline.get("drift").is_some_and(|drift| !drift.is_array()) {
        return Err(Error::bad_input("it is not the output of `reconcile --json`"));
    }
    if baseline.get("next").is_some() {
        return Err(Error::bad_input("it is only one page of a report; save `reconcile --json` instead"));
    }
    let is_unknown = report.get("unknown").is_some() || report["verdict"] == "unknown";
    // Drift that could not be looked for has not gone.
    let (new, gone) =
        (only_in(report, baseline), if is_unknown { Vec::new() } else { only_in(baseline, report) });
    let verdict = match (new.is_empty() && gone.is_empty(), is_unknown) {
        (false, _) => "changed",
        (true, true) => "unknown",
        (true, false) => "same",
    };
    Ok(json!({"verdict": verdict, "new": new, "gone": gone}))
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

/// The drift items of `report` that `other` lacks.
pub(super) fn only_in(report: &Json, other: &Json) -> Vec<Json> {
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
