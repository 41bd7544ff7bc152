//! How an observed record differs from a declared one.
//!
//! An observed object may have more keys than were declared, but a declared list is complete.

use std::borrow::Cow;
use std::collections::HashMap;

use super::assign::assign;
use super::{Difference, kubernetes};
use crate::state::compare::equal;
use crate::state::pattern::Cursor;
use crate::state::spelling::quote;
use crate::state::typed::canonical;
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

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Compare,
    Ignore,
    Exact,
    Partial,
    Unordered,
    Typed(Kind),
}

/// A place in the two records.
#[derive(Clone)]
struct Place<'a> {
    cursor: Cursor<'a, Role>,
    /// At or below a path that is compared.
    compared: bool,
}

impl<'a> Place<'a> {
    fn new(cursor: Cursor<'a, Role>, compared: bool) -> Self {
        let compared = compared || cursor.here().any(|role| role == Role::Compare);
        Self { cursor, compared }
    }

    /// `None` if nothing at or below `key` is compared.
    fn step(&self, key: &str) -> Option<Self> {
        let next = Self::new(self.cursor.step(key), self.compared);
        let wanted = next.compared || next.cursor.alive().any(|role| role == Role::Compare);
        (wanted && !next.is(Role::Ignore)).then_some(next)
    }

    fn is(&self, role: Role) -> bool {
        self.cursor.here().any(|here| here == role)
    }

    fn kind(&self) -> Kind {
        let typed = |role| if let Role::Typed(kind) = role { Some(kind) } else { None };
        self.cursor.here().find_map(typed).unwrap_or_default()
    }

    /// Whether any part of a declared value is compared.
    fn reaches(&self, value: &Value) -> bool {
        self.compared
            || match value {
                Value::Map(record) => {
                    record.iter().any(|(k, v)| self.step(k).is_some_and(|at| at.reaches(v)))
                }
                Value::List(items) => items.iter().any(|item| self.reaches(item)),
                _ => false,
            }
    }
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
        let seen = Lookup::new(observed);
        for (key, value) in declared.iter() {
            if let Some(at) = at.step(key) {
                let seen = seen.get(key).unwrap_or(&Value::Null);
                diff.below(".", key, |diff| self.values(value, seen, &at, diff))?;
            }
        }
        if at.is(Role::Exact) || (self.kubernetes && at.compared && observed.get(kubernetes::PORTS).is_some())
        {
            let (declared, all) = (Lookup::new(declared), Place { compared: true, ..at.clone() });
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

    fn lists(
        &self,
        declared: &[Value],
        observed: &[Value],
        whole: &Value,
        at: &Place<'_>,
        diff: &mut Diff,
    ) -> Result<(), Error> {
        if !at.compared && !declared.iter().any(|item| at.reaches(item)) {
            return Ok(());
        }
        let is_object = |item: &Value| matches!(item, Value::Map(_));
        if declared.iter().chain(observed.iter().filter(|_| declared.is_empty())).all(is_object) {
            return self.objects(declared, observed, at, diff);
        }
        let fits = |item: &Value, seen: &Value| self.fits(item, seen, at);
        let among = |item: &Value, others: &[Value], flip: bool| -> Result<bool, Error> {
            for other in others {
                if if flip { fits(other, item)? } else { fits(item, other)? } {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        let mut same = true;
        if at.is(Role::Unordered) {
            for item in declared {
                same = same && among(item, observed, false)?;
            }
            for seen in observed.iter().filter(|_| !at.is(Role::Partial)) {
                same = same && among(seen, declared, true)?;
            }
        } else {
            let mut found = 0;
            for seen in observed {
                found += usize::from(declared.get(found).map_or(Ok(false), |item| fits(item, seen))?);
            }
            same = found == declared.len() && (found == observed.len() || at.is(Role::Partial));
        }
        if !same {
            diff.differ(&Value::List(declared.to_vec()), whole);
        }
        Ok(())
    }

    fn objects(
        &self,
        declared: &[Value],
        observed: &[Value],
        at: &Place<'_>,
        diff: &mut Diff,
    ) -> Result<(), Error> {
        let names = unique_names(declared).zip(unique_names(observed));
        let mut partners = match &names {
            Some((declared, observed)) => declared.keys().map(|name| observed.get(name).copied()).collect(),
            None => assign(declared.len(), observed.len(), |a, b| self.fits(&declared[a], &observed[b], at))?,
        };
        let mut spare = vec![true; observed.len()];
        partners.iter().flatten().for_each(|&place| spare[place] = false);
        let mut spare: Vec<usize> = (0..observed.len()).filter(|&place| spare[place]).collect();
        let list = diff.field();
        spare.retain(|&place| !(self.kubernetes && kubernetes::is_injected(list, &observed[place])));
        // One left over on each side is one item that changed, and its fields say more than two wholes.
        let mut single = partners.iter_mut().filter(|partner| partner.is_none());
        if let (None, Some(partner), None, 1) = (&names, single.next(), single.next(), spare.len()) {
            *partner = spare.pop();
        }
        let label = |items: &[Value], index: usize| match name_of(&items[index]) {
            Some(name) if names.is_some() => format!("[{name}]"),
            _ => format!("[{index}]"),
        };
        for (index, (item, partner)) in declared.iter().zip(partners).enumerate() {
            diff.below("", &label(declared, index), |diff| match partner {
                Some(place) => self.values(item, &observed[place], at, diff),
                None => {
                    diff.differ(item, &Value::Null);
                    Ok(())
                }
            })?;
        }
        for place in spare.into_iter().filter(|_| !at.is(Role::Partial)) {
            diff.below("", &label(observed, place), |diff| diff.differ(&Value::Null, &observed[place]));
        }
        Ok(())
    }

    fn fits(&self, declared: &Value, observed: &Value, at: &Place<'_>) -> Result<bool, Error> {
        self.deadline.check()?;
        let mut diff = Diff::default();
        self.values(declared, observed, at, &mut diff)?;
        Ok(diff.differences.is_empty() && diff.doubt.is_none())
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

/// A record's fields by name, in linear time overall even when there are many.
struct Lookup<'a>(&'a Record, HashMap<&'a str, &'a Value>);

impl<'a> Lookup<'a> {
    fn new(record: &'a Record) -> Self {
        Self(record, if record.len() > 32 { record.iter().collect() } else { HashMap::new() })
    }

    fn get(&self, key: &str) -> Option<&'a Value> {
        if self.1.is_empty() { self.0.get(key) } else { self.1.get(key).copied() }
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

fn name_of(item: &Value) -> Option<&Value> {
    if let Value::Map(record) = item { record.get("name") } else { None }
}

fn unique_names(items: &[Value]) -> Option<indexmap::IndexMap<String, usize>> {
    let named =
        items.iter().enumerate().map(|(at, item)| Some((canonical(name_of(item)?, Kind::Plain)?, at)));
    named.collect::<Option<indexmap::IndexMap<_, _>>>().filter(|names| names.len() == items.len())
}
