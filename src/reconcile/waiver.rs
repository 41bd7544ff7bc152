//! Drift that someone has accepted, for a reason and for a time.

use jiff::civil::Date;

use super::{Difference, Drift, DriftKind};
use crate::state::pattern::Cursor;

#[derive(Debug)]
pub(crate) struct Waiver {
    pub domain: Option<String>,
    pub key: Option<String>,
    pub kind: Option<DriftKind>,
    pub rule: Option<String>,
    /// Only differences at or below these paths.
    pub fields: Option<Vec<String>>,
    pub reason: String,
    /// The last day on which it counts, in UTC.
    pub until: Date,
}

impl Waiver {
    /// What it is about, for a message.
    pub fn label(&self) -> String {
        let parts = [
            self.kind.map(DriftKind::name),
            self.domain.as_deref(),
            self.key.as_deref(),
            self.rule.as_deref(),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    /// A domain of the instance file is the same with and without its qualifier.
    pub fn is_for(&self, domain: &str) -> bool {
        fn bare(name: &str) -> &str {
            name.strip_prefix("reconcile.").or_else(|| name.strip_prefix("domain.")).unwrap_or(name)
        }
        self.domain.as_deref().is_none_or(|own| own == domain || own == bare(domain) || bare(own) == domain)
    }

    /// Moves what it covers out of `drift`. Of a record that differs in other fields too, those stay.
    pub fn take(&self, drift: &mut Vec<Drift>) -> Vec<Drift> {
        let glob = self.key.as_deref().and_then(|key| glob::Pattern::new(key).ok());
        let is_about = |item: &Drift| {
            self.is_for(&item.domain)
                && self.kind.is_none_or(|kind| kind == item.kind)
                && (self.rule.is_none() || self.rule == item.rule)
                && self
                    .key
                    .as_ref()
                    .is_none_or(|key| *key == item.key || glob.as_ref().is_some_and(|g| g.matches(&item.key)))
        };
        let Some(paths) = &self.fields else { return drift.extract_if(.., |item| is_about(item)).collect() };
        let mut taken = Vec::new();
        drift.retain_mut(|item| {
            let applies = is_about(item);
            let covered: Vec<Difference> =
                item.fields.extract_if(.., |one| applies && covers(paths, &one.field)).collect();
            if covered.is_empty() {
                return true;
            }
            taken.push(item.clone().with_fields(covered));
            *item = item.clone().with_fields(item.fields.clone());
            !item.fields.is_empty()
        });
        taken
    }
}

/// `field` may name list items, as in `containers[web].image`. A path covers it with or without them.
fn covers(paths: &[String], field: &str) -> bool {
    let mut pieces = field.split('[');
    let first = pieces.next().unwrap_or_default().to_owned();
    let bare = pieces.fold(first, |all, piece| all + piece.split_once(']').map_or("", |(_, after)| after));
    [field, &bare].into_iter().any(|field| {
        let mut cursor = Cursor::of(paths);
        field.split('.').any(|key| {
            cursor = cursor.step(key);
            cursor.here().next().is_some()
        })
    })
}
