//! How an observed record differs from a declared one.
//!
//! An observed object may have more keys than were declared, but a declared list is complete.

mod assign;
mod lists;
mod place;
mod shortlist;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use self::place::{Place, Role};
use super::{Difference, kubernetes};
use crate::state::compare::equal;
use crate::state::pattern::Cursor;
use crate::state::spelling::quote;
use crate::state::{Deadline, Error, Kind, Record, Truth, Value, secret};

/// Path patterns that change the defaults.
#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    /// Only these; the default is every declared field.
    pub compare: Option<Vec<String>>,
    pub ignore: Vec<String>,
    /// Objects whose extra keys are drift.
    pub exact: Vec<String>,
    /// Lists whose extra items are fine.
    pub partial: Vec<String>,
    /// Lists of scalars that are sets.
    pub unordered: Vec<String>,
    pub kinds: Vec<(String, Kind)>,
    /// Allows for what a cluster omits and injects.
    pub kubernetes: bool,
}

pub(super) struct Differ<'a> {
    root: Place<'a>,
    kubernetes: bool,
    deadline: &'a Deadline,
}

#[derive(Debug, Default)]
pub(super) struct Diff {
    pub differences: Vec<Difference>,
    /// Why a value could not be compared.
    pub doubt: Option<String>,
    path: String,
}

impl<'a> Differ<'a> {
    pub fn new(options: &'a Options, deadline: &'a Deadline) -> Self {
        let roles = [
            (Role::Compare, options.compare.as_deref().unwrap_or_default()),
            (Role::Ignore, &options.ignore),
            (Role::Exact, &options.exact),
            (Role::Partial, &options.partial),
            (Role::Unordered, &options.unordered),
        ];
        let plain = roles.into_iter().flat_map(|(role, paths)| paths.iter().map(move |p| (role, p.as_str())));
        let typed = options.kinds.iter().map(|(path, kind)| (Role::Typed(*kind), path.as_str()));
        Self {
            root: Place::new(Cursor::new(plain.chain(typed)), options.compare.is_none()),
            kubernetes: options.kubernetes,
            deadline,
        }
    }

    pub fn diff(&self, declared: &Record, observed: &Record) -> Result<Diff, Error> {
        let mut diff = Diff::default();
        let [declared, observed] = [declared, observed]
            .map(|record| if self.kubernetes { kubernetes::stored(record) } else { Cow::Borrowed(record) });
        self.maps(&declared, &observed, &self.root, &mut diff)?;
        Ok(diff)
    }

    fn values(
        &self,
        declared: &Value,
        observed: &Value,
        at: &Place<'_>,
        diff: &mut Diff,
    ) -> Result<(), Error> {
        match (declared, observed) {
            (Value::Null, _) => {}
            (Value::Unreadable(cause), _) | (_, Value::Unreadable(cause)) => diff.doubt(cause),
            _ if self.kubernetes
                && at.compared
                && let Some(same) = kubernetes::agrees(diff.field(), declared, observed) =>
            {
                if !same {
                    diff.differ(declared, observed);
                }
            }
            (Value::Map(declared), Value::Map(observed)) => self.maps(declared, observed, at, diff)?,
            (Value::Map(declared), _) if is_empty(observed) => {
                self.maps(declared, &Record::default(), at, diff)?;
            }
            (Value::List(items), Value::List(seen)) => self.lists(items, seen, observed, at, diff)?,
            (Value::List(items), _) if is_empty(observed) => self.lists(items, &[], observed, at, diff)?,
            _ if !at.reaches(declared) || (is_empty(declared) && is_empty(observed)) => {}
            _ if equal(observed.revealed(), declared.revealed(), at.kind()) == Truth::Yes => {}
            _ => diff.differ(declared, observed),
        }
        Ok(())
    }

    fn maps(
        &self,
        declared: &Record,
        observed: &Record,
        at: &Place<'_>,
        diff: &mut Diff,
    ) -> Result<(), Error> {
        let seen = observed.by_name();
        for (key, value) in declared.iter() {
            if let Some(at) = at.step(key) {
                let seen = seen.get(key).unwrap_or(&Value::Null);
                diff.below(".", key, |diff| self.values(value, seen, &at, diff))?;
            }
        }
        if at.is(Role::Exact) || (self.kubernetes && at.compared && observed.get(kubernetes::PORTS).is_some())
        {
            let (declared, all) = (declared.by_name(), Place { compared: true, ..at.clone() });
            for (key, value) in observed.iter() {
                let matters = at.is(Role::Exact)
                    || (key == kubernetes::PORTS && all.step(key).is_some_and(|at| !at.is(Role::Partial)));
                if matters && declared.get(key).is_none() && !is_empty(value) && all.step(key).is_some() {
                    diff.below(".", key, |diff| diff.differ(&Value::Null, value));
                }
            }
        }
        Ok(())
    }
}

impl Diff {
    fn below<T>(&mut self, joint: &str, step: &str, work: impl FnOnce(&mut Self) -> T) -> T {
        let length = self.path.len();
        self.path.push_str(if length == 0 { "" } else { joint });
        self.path.push_str(step);
        let result = work(self);
        self.path.truncate(length);
        result
    }

    /// The last key of the path.
    fn field(&self) -> &str {
        self.path.rsplit('.').next().unwrap_or_default()
    }

    fn doubt(&mut self, cause: &str) {
        self.doubt.get_or_insert_with(|| format!("{} could not be read: {cause}", quote(&self.path)));
    }

    fn differ(&mut self, declared: &Value, observed: &Value) {
        let is_unreadable = |value: &Value| matches!(value, Value::Unreadable(_));
        if declared.any(&is_unreadable) || observed.any(&is_unreadable) {
            return self.doubt("a part of it is unknown");
        }
        let (mut declared, mut observed) = (declared.clone(), observed.clone());
        share_secrets(&mut declared, &mut observed);
        self.differences.push(Difference { field: self.path.clone(), declared, observed });
    }
}

/// What is secret on one side is as secret on the other.
pub(super) fn share_secrets(a: &mut Value, b: &mut Value) {
    let is_hidden = |value: &Value| matches!(value, Value::Secret(secret) if secret.shown.is_none());
    match (a.any(&is_hidden), b.any(&is_hidden), a, b) {
        (false, false, ..) => {}
        (.., Value::Map(a), Value::Map(b)) => {
            for (key, value) in a.iter_mut() {
                b.get_mut(key).into_iter().for_each(|other| share_secrets(value, other));
            }
        }
        (.., one @ Value::Map(_), Value::List(many)) | (.., Value::List(many), one @ Value::Map(_)) => {
            many.iter_mut().for_each(|other| share_secrets(one, other));
        }
        (true, false, _, other) | (false, true, other, _) => secret::hide(other),
        _ => {}
    }
}

fn is_empty(value: &Value) -> bool {
    match value.revealed() {
        Value::Null => true,
        Value::Text(text) => text.is_empty(),
        Value::List(items) => items.is_empty(),
        Value::Map(record) => record.is_empty(),
        _ => false,
    }
}
