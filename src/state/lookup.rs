//! An index from the value of one field to the records that may have it. The matcher still decides.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::{Filter, Path, Record, Value, number};

/// The places of the records by their value at one path.
#[derive(Default)]
pub(crate) struct Lookup {
    by_value: Vec<(u32, u32)>,
    /// Those whose value is no plain scalar. The matcher must see them for any claim.
    others: Vec<u32>,
}

/// Scalars that are equal share a bucket, and some that are not.
pub(crate) fn bucket(value: &Value) -> Option<u32> {
    let text = value.spelling().filter(|_| !matches!(value, Value::Secret(_)))?;
    let number = match &*text {
        "true" => Some(1.0),
        "false" => Some(0.0),
        text => number::parse(text).map(|n| number::float(&n) + 0.0),
    };
    let mut hasher = DefaultHasher::new();
    match number {
        Some(number) => number.to_bits().hash(&mut hasher),
        None => text.hash(&mut hasher),
    }
    Some(hasher.finish() as u32)
}

/// The fields that the filter pins to one plain value, each with that value's bucket.
pub(crate) fn pins(filter: &Filter) -> impl Iterator<Item = (&Path, u32)> {
    let plain = filter.conditions.iter().filter(|one| one.kind.is_untyped());
    plain.filter_map(|one| Some((&one.path, bucket(one.pinned()?)?)))
}

impl Lookup {
    pub fn new(records: &[Record], path: &Path) -> Self {
        let mut lookup = Self::default();
        records.iter().enumerate().for_each(|(at, record)| lookup.add(at, path.pick(record)));
        lookup.sorted()
    }

    /// It must be `sorted` before it is asked.
    pub fn add(&mut self, at: usize, value: Option<Value>) {
        match value.filter(|value| *value != Value::Null).as_ref().map(bucket) {
            Some(Some(bucket)) => self.by_value.push((bucket, at as u32)),
            Some(None) => self.others.push(at as u32),
            None => {}
        }
    }

    pub fn join(&mut self, other: Self) {
        self.by_value.extend(other.by_value);
        self.others.extend(other.others);
    }

    pub fn sorted(mut self) -> Self {
        self.by_value.sort_unstable_by_key(|(bucket, _)| *bucket);
        self
    }

    /// In order, every record that may match.
    pub fn candidates(&self, bucket: u32) -> Vec<usize> {
        let from = &self.by_value[self.by_value.partition_point(|(other, _)| *other < bucket)..];
        let own = from.iter().take_while(|(other, _)| *other == bucket).map(|(_, at)| at);
        let mut places: Vec<usize> = own.chain(&self.others).map(|&at| at as usize).collect();
        places.sort_unstable();
        places
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::{Lookup, pins};
    use crate::state::Truth;
    use crate::state::tests::{filter, record, scalar, seeded};

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_record_that_may_match_is_left_out(values in prop::collection::vec(scalar(), 30), wanted in scalar()) {
            let (records, filter) = (Vec::from_iter(values.iter().map(|value| record(&json!({"a": value})))), filter(&json!({"a": wanted})));
            if let Some((path, bucket)) = pins(&filter).next() {
                let found = Lookup::new(&records, path).candidates(bucket);
                prop_assert!((0..records.len()).all(|at| found.contains(&at) || filter.matches(&records[at]) == Truth::No));
            }
        }
    }
}
