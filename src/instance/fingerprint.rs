//! A short mark of the system that some settings reach, by which staging is not taken for production.

use indexmap::IndexMap;
use sha2::{Digest, Sha256};

use super::spec::{Several, Spanned};
use crate::provider::template::Expander;
use crate::state::{Json, secret, text};

/// A key may choose the account, so it counts. A secret shorter than this could be guessed from the mark.
const SHORTEST_KEY: usize = 20;

/// Of names and their values, in which variables expand. It is empty if there are none.
pub(super) fn of<'a>(settings: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let part = |(name, written): (&str, &str)| {
        let value = Expander::default().expand(written).unwrap_or_else(|_| written.to_owned());
        let is_guessable = secret::is_secret_name(name) && value.len() < SHORTEST_KEY;
        Json::from_iter(
            [name.to_owned()].into_iter().chain((!is_guessable).then(|| secret::marked(value).to_string())),
        )
    };
    let parts: Vec<Json> = settings.into_iter().map(part).collect();
    if parts.is_empty() {
        String::new()
    } else {
        text::hex(&Sha256::digest(Json::from(parts).to_string())[..3])
    }
}

pub(super) fn pairs(map: &Option<Spanned<IndexMap<String, String>>>) -> impl Iterator<Item = (&str, &str)> {
    map.iter().flat_map(|map| map.get_ref()).map(|(name, value)| (name.as_str(), value.as_str()))
}

pub(super) fn words(command: &Spanned<Several>) -> impl Iterator<Item = (&str, &str)> {
    command.get_ref().all().iter().map(|word| ("", word.as_str()))
}
