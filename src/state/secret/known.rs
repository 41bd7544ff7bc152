//! Secrets whose value is known, such as a credential that was sent. A reply may echo one under any name.

use super::{MASK, marked};
use crate::state::{Json, Record, Value};

/// A shorter one would mask ordinary words.
const SHORTEST: usize = 6;

#[derive(Clone, Default)]
pub(crate) struct Known(Vec<String>);

impl Known {
    /// Each value, and its last word, as in `Bearer TOKEN`.
    pub fn new<'a>(values: impl IntoIterator<Item = &'a str>) -> Self {
        let words = values
            .into_iter()
            .flat_map(|value| [value.trim(), value.trim().rsplit(' ').next().unwrap_or(value)])
            .filter(|word| word.len() >= SHORTEST);
        let escaped = |word: &str| Json::from(word).to_string().trim_matches('"').to_owned();
        let forms = |word: &str| {
            [
                word.to_owned(),
                escaped(word),
                escaped(word).replace('/', "\\/"),
                url::form_urlencoded::byte_serialize(word.as_bytes()).collect(),
            ]
        };
        Self::default().and(Self(words.flat_map(forms).collect()))
    }

    /// The values in `args` that are named like secrets.
    pub fn of_marked(args: &Json) -> Self {
        let found = std::cell::RefCell::new(Vec::new());
        marked(args).any(&|value| {
            found.borrow_mut().extend(
                matches!(value, Value::Secret(secret) if secret.shown.is_none())
                    .then(|| value.revealed().to_string()),
            );
            false
        });
        Self::new(found.into_inner().iter().map(String::as_str))
    }

    pub fn and(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        // Masking a part first would leave the rest of the whole in the open.
        self.0.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        self.0.dedup();
        self
    }

    pub fn mask(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK))
    }

    /// Marks the usual secrets, and each value that has a known one in it.
    pub fn hide_in(&self, records: &mut [Record]) {
        for record in records {
            let mut whole = marked(std::mem::take(record));
            self.hide(&mut whole);
            *record = whole.into_record();
        }
    }

    fn hide(&self, value: &mut Value) {
        match value {
            Value::Map(record) => {
                *record = std::mem::take(record)
                    .into_iter()
                    .map(|(name, mut one)| {
                        self.hide(&mut one);
                        (self.mask(&name), one)
                    })
                    .collect()
            }
            Value::List(items) => items.iter_mut().for_each(|item| self.hide(item)),
            scalar
                if scalar
                    .revealed()
                    .spelling()
                    .is_some_and(|text| self.0.iter().any(|secret| text.contains(secret))) =>
            {
                super::hide(scalar)
            }
            _ => {}
        }
    }
}
