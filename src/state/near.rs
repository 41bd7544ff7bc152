//! When a filter matches nothing: the values that come closest to it.

use super::compare::differs_only_in_case;
use super::filter::{Condition, Test};
use super::spelling::{distance, quote, tolerance};
use super::{Filter, JsonMap, Record, Truth, Value};

const KEPT: usize = 3;
/// Comparing each record with each operand of a long `$in` would cost more than the hint is worth.
const OPERANDS: usize = 5;

pub(crate) struct Near<'a> {
    fields: Vec<Field<'a>>,
    /// Keep the nearest values even when none is close.
    however_far: bool,
    pub hint: Option<String>,
}

struct Field<'a> {
    condition: &'a Condition,
    wanted: Vec<String>,
    /// Some record meets this condition, so the mistake is in another.
    met: bool,
    nearest: Vec<(usize, Value)>,
}

impl<'a> Near<'a> {
    pub fn new(filter: &'a Filter, however_far: bool) -> Self {
        let field = |condition: &'a Condition| {
            let operands = condition.tests.iter().flat_map(|test| match test {
                Test::OneOf(values) => values.as_slice(),
                Test::Contains(value) => std::slice::from_ref(value),
                _ => &[],
            });
            let wanted: Vec<String> =
                operands.filter_map(Value::spelling).take(OPERANDS).map(Into::into).collect();
            (!wanted.is_empty()).then_some(Field { condition, wanted, met: false, nearest: Vec::new() })
        };
        // A number is never a misspelling of another.
        let is_useful = |field: &Field<'_>| {
            however_far
                || !field.condition.operands().all(is_number_or_flag)
                || field.condition.operands().next().is_none()
        };
        let fields = filter.conditions.iter().filter_map(field).filter(is_useful).collect();
        Self { fields, however_far, hint: None }
    }

    pub fn is_idle(&self) -> bool {
        self.fields.is_empty()
    }

    /// Whether a slip of case is possible at all.
    pub fn seeks_text(&self) -> bool {
        self.fields.iter().flat_map(|field| &field.wanted).any(|wanted| wanted.contains(char::is_alphabetic))
    }

    /// With `weigh` off it looks only for slips of case and shape, which is much cheaper.
    pub fn add(&mut self, record: &Record, weigh: bool) {
        for field in &mut self.fields {
            let condition = field.condition;
            if condition.met_by_any(record) == Truth::Yes {
                field.met = true;
                continue;
            }
            condition.path.reach(record, &mut |value| {
                let (items, in_list) = match value {
                    Some(Value::List(items)) => (items.as_slice(), true),
                    Some(value) => (std::slice::from_ref(value), false),
                    None => return,
                };
                for item in items {
                    let hint = field.consider(item, in_list, weigh && !field.met, self.however_far);
                    self.hint = self.hint.take().or(hint);
                }
            });
        }
    }

    /// Field to nearest values. Where some are close, the far ones are left out.
    pub fn values(&self) -> JsonMap {
        let listed = |field: &Field<'_>| {
            let slip = field.wanted.iter().map(|wanted| tolerance(wanted)).max()?;
            let furthest = if field.nearest.first()?.0 <= slip { slip } else { usize::MAX };
            let values = field.nearest.iter().filter(|(edits, _)| *edits <= furthest);
            Some((field.condition.path.to_string(), values.map(|(_, value)| value.to_json()).collect()))
        };
        self.fields.iter().filter(|field| !field.met).filter_map(listed).collect()
    }
}

impl Field<'_> {
    fn consider(&mut self, value: &Value, in_list: bool, weigh: bool, however_far: bool) -> Option<String> {
        let seen = value.spelling().filter(|_| !matches!(value, Value::Secret(_)))?;
        let mut hint = None;
        for wanted in &self.wanted {
            let edits = if differs_only_in_case(&seen, wanted) {
                hint = Some(case_note(&seen, wanted));
                0
            } else if in_list && seen == *wanted {
                hint = Some(format!(
                    "{} is a list: test it with $contains",
                    quote(self.condition.path.as_str())
                ));
                0
            } else if weigh && (however_far || value.as_str().is_some()) {
                distance(&seen, wanted)
            } else {
                continue;
            };
            let is_new = || self.nearest.iter().all(|(_, kept)| kept != value);
            let place = self.nearest.partition_point(|(kept, _)| *kept <= edits);
            if place < KEPT && edits < usize::MAX && (however_far || edits <= tolerance(wanted)) && is_new() {
                self.nearest.insert(place, (edits, value.clone()));
                self.nearest.truncate(KEPT);
            }
        }
        hint
    }
}

fn is_number_or_flag(value: &Value) -> bool {
    matches!(value, Value::Number(_) | Value::Bool(_))
}

pub(crate) fn case_note(seen: &str, wanted: &str) -> String {
    format!("{} differs from {} only in case or spaces", quote(seen), quote(wanted))
}
