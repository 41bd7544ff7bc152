//! An index over a reading in memory, for when one call puts many claims to it.

use std::collections::HashMap;

use crate::state::{Filter, Kind, Path, Record, Value, number};

/// The places of the records by their value of one field.
pub(super) struct Lookup {
    by_value: HashMap<String, Vec<usize>>,
    /// Those whose value is no plain scalar. The matcher must see them for any claim.
    others: Vec<usize>,
}

/// Values that are equal share a bucket, and some that are not.
fn bucket(value: &Value) -> Option<String> {
    let text = value.spelling().filter(|_| !matches!(value, Value::Secret(_)))?;
    Some(match &*text {
        "true" => "1".to_owned(),
        "false" => "0".to_owned(),
        _ => number::parse(&text).map_or_else(|| text.to_string(), |n| (number::float(&n) + 0.0).to_string()),
    })
}

/// A field that the filter pins to one plain value, and that value's bucket.
pub(super) fn pin(filter: &Filter) -> Option<(&Path, String)> {
    let plain = filter
        .conditions
        .iter()
        .filter(|one| matches!(one.kind, Kind::Plain | Kind::NamedLikeVersion | Kind::NamedLikeTag));
    plain.filter_map(|one| Some((&one.path, bucket(filter.pinned(one.path.as_str())?)?))).next()
}

impl Lookup {
    pub fn new(records: &[Record], path: &Path) -> Self {
        let mut lookup = Self { by_value: HashMap::new(), others: Vec::new() };
        for (at, record) in records.iter().enumerate() {
            match path.pick(record).as_ref().and_then(bucket) {
                Some(bucket) => lookup.by_value.entry(bucket).or_default().push(at),
                None => lookup.others.push(at),
            }
        }
        lookup
    }

    /// In order, every record that may match.
    pub fn candidates(&self, bucket: &str) -> Vec<usize> {
        let mut places = [self.by_value.get(bucket).map_or(&[][..], Vec::as_slice), &self.others].concat();
        places.sort_unstable();
        places
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::{Lookup, pin};
    use crate::state::Truth;
    use crate::state::tests::{filter, record, scalar, seeded};

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_record_that_may_match_is_left_out(values in prop::collection::vec(scalar(), 30), wanted in scalar()) {
            let (records, filter) = (Vec::from_iter(values.iter().map(|value| record(&json!({"a": value})))), filter(&json!({"a": wanted})));
            if let Some((path, bucket)) = pin(&filter) {
                let found = Lookup::new(&records, path).candidates(&bucket);
                prop_assert!((0..records.len()).all(|at| found.contains(&at) || filter.matches(&records[at]) == Truth::No));
            }
        }
    }
}
