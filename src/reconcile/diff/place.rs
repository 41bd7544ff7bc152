//! Which settings apply at a place in a record.

use crate::state::pattern::Cursor;
use crate::state::{Kind, Value};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Compare,
    Ignore,
    Exact,
    Partial,
    Unordered,
    Typed(Kind),
}

/// A place in the two records.
#[derive(Clone)]
pub(super) struct Place<'a> {
    pub cursor: Cursor<'a, Role>,
    /// At or below a path that is compared.
    pub compared: bool,
}

impl<'a> Place<'a> {
    pub fn new(cursor: Cursor<'a, Role>, compared: bool) -> Self {
        let compared = compared || cursor.here().any(|role| role == Role::Compare);
        Self { cursor, compared }
    }

    /// `None` if nothing at or below `key` is compared.
    pub fn step(&self, key: &str) -> Option<Self> {
        let next = Self::new(self.cursor.step(key), self.compared);
        let wanted = next.compared || next.cursor.alive().any(|role| role == Role::Compare);
        (wanted && !next.is(Role::Ignore)).then_some(next)
    }

    pub fn is(&self, role: Role) -> bool {
        self.cursor.here().any(|here| here == role)
    }

    pub fn kind(&self) -> Kind {
        let typed = |role| if let Role::Typed(kind) = role { Some(kind) } else { None };
        self.cursor.here().find_map(typed).unwrap_or_default()
    }

    /// Whether any part of a declared value is compared.
    pub fn reaches(&self, value: &Value) -> bool {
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
