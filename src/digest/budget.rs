//! The size of a reply: how it is estimated, and how values and lists are cut to it.

use crate::state::{Json, text};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    tokens: usize,
    bytes: usize,
}

/// How long a value may be, in characters, in a reply that has to be cut.
pub(crate) const VALUE_LENGTH: usize = 300;

impl Budget {
    pub const AGENT: Self = Self::tokens(2000);
    pub const NOTES: Self = Self { tokens: 280, bytes: 1200 };
    pub const OBJECTIONS: Self = Self { tokens: 120, bytes: 500 };
    #[cfg(feature = "http")]
    pub const PAGE: Self = Self { tokens: 50_000, bytes: 200_000 };
    pub const NONE: Self = Self { tokens: usize::MAX, bytes: usize::MAX };

    /// Clients cut longer texts, so the limit in bytes holds whatever is asked for.
    pub const fn tokens(tokens: usize) -> Self {
        Self { tokens, bytes: 9000 }
    }

    /// What is left once there is room for `other`.
    pub fn without(self, other: Self) -> Self {
        if self.is_unlimited() {
            self
        } else {
            Self { tokens: self.tokens - other.tokens, bytes: self.bytes - other.bytes - 20 }
        }
    }

    fn is_unlimited(self) -> bool {
        self.bytes == usize::MAX
    }

    pub fn bytes(self) -> Option<usize> {
        (!self.is_unlimited()).then_some(self.bytes)
    }

    /// The room for one part of a reply: `bytes`, unless there is no limit.
    pub fn share(self, bytes: usize) -> usize {
        self.bytes().map_or(usize::MAX, |_| bytes)
    }

    /// What an item takes of a page even when it is cut.
    pub fn least_bytes(item: &Json) -> usize {
        cut_fields(item, VALUE_LENGTH).to_string().len()
    }

    /// No reply can hold more items than this.
    pub fn most_items(self) -> usize {
        self.tokens.min(self.bytes) / 2
    }

    pub fn fits(self, text: &str) -> bool {
        self.is_unlimited() || (text.len() <= self.bytes && estimate(text) <= self.tokens)
    }

    pub fn fits_json(self, reply: &Json) -> bool {
        self.is_unlimited() || self.fits(&text::json(reply))
    }

    /// The reply with as many of `items` as fit. `build` makes a reply around some first items.
    ///
    /// Values are cut only if the items do not all fit whole. At least one item is sent, so paging ends.
    pub fn page(self, items: &[Json], build: impl Fn(&[Json]) -> Json) -> Json {
        let whole = build(items);
        if self.fits_json(&whole) {
            return whole;
        }
        let is_single_value = items.iter().all(|item| item.as_object().is_some_and(|item| item.len() == 1));
        let short: Vec<Json> = match is_single_value {
            true => items.to_vec(),
            false => items.iter().map(|item| cut_fields(item, VALUE_LENGTH)).collect(),
        };
        match largest(short.len(), |count| self.fits_json(&build(&short[..count]))) {
            0 => {
                let first =
                    |length| items.iter().take(1).map(|item| cut_fields(item, length)).collect::<Vec<_>>();
                match largest(self.bytes, |length| self.fits_json(&build(&first(length)))) {
                    // Even with its values cut short the record has too many fields.
                    ..20 => self.shrink(|length| {
                        build(&items.iter().take(1).map(|item| cut(item, length)).collect::<Vec<_>>())
                    }),
                    length => build(&first(length)),
                }
            }
            count => build(&short[..count]),
        }
    }

    /// The reply that `build` makes for the greatest length of value that fits.
    pub fn shrink(self, build: impl Fn(usize) -> Json) -> Json {
        build(largest(self.bytes, |length| self.fits_json(&build(length))))
    }
}

/// The largest number up to `most` that passes `test`, given that smaller ones pass too; else 0.
pub(crate) fn largest(most: usize, test: impl Fn(usize) -> bool) -> usize {
    if test(most) {
        return most;
    }
    let (mut passes, mut fails) = (0, most);
    while fails - passes > 1 {
        let middle = passes + (fails - passes) / 2;
        if test(middle) { passes = middle } else { fails = middle }
    }
    passes
}

/// Cuts each field of an object on its own.
pub(crate) fn cut_fields(item: &Json, length: usize) -> Json {
    match item {
        Json::Object(fields) => fields.iter().map(|(key, value)| (key.clone(), cut(value, length))).collect(),
        other => cut(other, length),
    }
}

/// Cuts a value to about `length` characters, with a mark that says how much is missing.
pub(crate) fn cut(value: &Json, length: usize) -> Json {
    cut_within(value, &mut { length })
}

fn cut_within(value: &Json, room: &mut usize) -> Json {
    // The mark takes this much, so a shorter text gains nothing by a cut.
    const MARK: usize = 16;
    match value {
        Json::String(whole) => {
            let length = whole.chars().count();
            let kept = std::mem::replace(room, room.saturating_sub(length + 3));
            match length.saturating_sub(kept) {
                ..=MARK => value.clone(),
                missing => format!("{}(+{missing} chars)", text::clip(whole, kept)).into(),
            }
        }
        Json::Array(items) => {
            *room = room.saturating_sub(2);
            let mut kept: Vec<Json> =
                items.iter().map_while(|item| (*room > 0).then(|| cut_within(item, room))).collect();
            if kept.len() < items.len() {
                kept.push(format!("…(+{} items)", items.len() - kept.len()).into());
            }
            kept.into()
        }
        Json::Object(fields) => {
            *room = room.saturating_sub(2);
            let field = |(key, value): (&String, &Json)| {
                let key = (*room > 0).then(|| text::clip(key, (*room).max(60)).into_owned())?;
                *room = room.saturating_sub(key.len() + 3);
                Some((key, cut_within(value, room)))
            };
            let mut kept: serde_json::Map<_, _> = fields.iter().map_while(field).collect();
            if kept.len() < fields.len() {
                kept.insert("…".into(), format!("+{} fields", fields.len() - kept.len()).into());
            }
            kept.into()
        }
        scalar => {
            *room = room.saturating_sub(6);
            scalar.clone()
        }
    }
}

/// About how many o200k_base tokens `text` takes, erring upward. A real tokenizer would take 150 ms to load.
pub(crate) fn estimate(text: &str) -> usize {
    #[derive(PartialEq)]
    enum Class {
        Letter,
        Digit,
        Space,
        Mark,
        Wide,
    }
    let class = |byte: &u8| match byte {
        b'a'..=b'z' | b'A'..=b'Z' => Class::Letter,
        b'0'..=b'9' => Class::Digit,
        b' ' => Class::Space,
        128.. => Class::Wide,
        _ => Class::Mark,
    };
    let same_token =
        |a: &u8, b: &u8| class(a) == class(b) && !(a.is_ascii_lowercase() && b.is_ascii_uppercase());
    let tokens = |run: &[u8]| match class(&run[0]) {
        // A word has vowels and is short; anything else is split far more finely.
        Class::Letter if run.len() > 14 || !run.iter().any(|byte| b"aeiouy".contains(byte)) => {
            run.len().div_ceil(2)
        }
        Class::Letter => run.len().div_ceil(7),
        Class::Space => usize::from(run.len() > 1),
        Class::Digit | Class::Mark => run.len().div_ceil(3),
        Class::Wide => run.len().div_ceil(2),
    };
    // A space joins the word after it, but not a number.
    let spaces =
        text.as_bytes().windows(2).filter(|pair| pair[0] == b' ' && pair[1].is_ascii_digit()).count();
    spaces + text.as_bytes().chunk_by(same_token).map(tokens).sum::<usize>()
}
