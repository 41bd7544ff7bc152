//! Which observed items may fit a declared one, so that long lists are not compared each with each.
//!
//! An item fits only if it has every scalar that is declared, at the same path.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::place::Place;
use crate::reconcile::kubernetes;
use crate::state::lookup::bucket;
use crate::state::typed::canonical;
use crate::state::{Kind, Value};

/// A list this short is quicker to compare than to index.
const SHORT: usize = 4;

/// The hash of a path, and the bucket of the value there.
type Leaf = (u64, u32);

pub(super) struct Index<'a> {
    at: &'a Place<'a>,
    kubernetes: bool,
    all: Vec<usize>,
    places: HashMap<Leaf, Vec<usize>>,
    /// The paths at which some observed value has no bucket, and so might equal anything.
    unsure: HashSet<u64>,
}

/// For each scalar of one declared item, the places that have it. The shortest list comes first.
pub(super) struct Shortlist<'a>(Vec<&'a [usize]>);

impl<'a> Index<'a> {
    pub fn new(observed: &[Value], at: &'a Place<'a>, kubernetes: bool) -> Self {
        let (mut places, mut unsure) = (HashMap::<Leaf, Vec<usize>>::new(), HashSet::new());
        for (place, item) in observed.iter().enumerate().filter(|_| observed.len() > SHORT) {
            scalars(item, 0, at, &mut |path, value, kind| match typed_bucket(value, kind) {
                Some(bucket) => {
                    let places = places.entry((path, bucket)).or_default();
                    places.extend((places.last() != Some(&place)).then_some(place));
                }
                None => _ = unsure.insert(path),
            });
        }
        Self { at, kubernetes, all: (0..observed.len()).collect(), places, unsure }
    }

    pub fn shortlist(&self, declared: &Value) -> Shortlist<'_> {
        let mut lists = Vec::new();
        if self.all.len() > SHORT {
            scalars(declared, 0, self.at, &mut |path, value, kind| {
                let is_sure = !(self.unsure.contains(&path)
                    || (self.kubernetes && kubernetes::may_be_stored_otherwise(value)));
                let bucket = typed_bucket(value, kind).filter(|_| is_sure);
                lists.extend(
                    bucket.map(|bucket| self.places.get(&(path, bucket)).map_or(&[][..], Vec::as_slice)),
                );
            });
        }
        lists.sort_by_key(|places| places.len());
        Shortlist(if lists.is_empty() { vec![&self.all] } else { lists })
    }
}

impl<'a> Shortlist<'a> {
    /// In order. It has more than the shortlist `admits`.
    pub fn places(&self) -> &'a [usize] {
        self.0[0]
    }

    pub fn admits(&self, place: usize) -> bool {
        self.0[1..].iter().all(|places| places.binary_search(&place).is_ok())
    }
}

/// Visits the scalars that are compared and not empty.
fn scalars(value: &Value, path: u64, at: &Place<'_>, visit: &mut impl FnMut(u64, &Value, Kind)) {
    match value.revealed() {
        Value::Map(record) => {
            for (key, value, at) in record.iter().filter_map(|(key, value)| Some((key, value, at.step(key)?)))
            {
                scalars(value, BuildHasherDefault::<DefaultHasher>::new().hash_one((path, key)), &at, visit);
            }
        }
        Value::List(items) => items.iter().for_each(|item| scalars(item, path, at, visit)),
        scalar if at.compared && !super::is_empty(scalar) => visit(path, scalar, at.kind()),
        _ => {}
    }
}

/// Only text has one form under a type: `true` equals 1 whatever the type, and a commit id equals its prefixes.
fn typed_bucket(value: &Value, kind: Kind) -> Option<u32> {
    match value {
        _ if kind.is_untyped() => bucket(value),
        Value::Text(_) if kind != Kind::Commit => bucket(&canonical(value, kind)?.into()),
        _ => None,
    }
}
