//! The arguments of `state_record` as the fields of an entry.

use std::str::FromStr;

use jiff::Timestamp;
use serde_json::json;

use crate::journal::{Cite, Entry, EntryKind, Level, Status, Verb};
use crate::state::spelling::{quote, suggest};
use crate::state::{Error, Json, Value, secret, time};
use crate::system::arguments::Arguments;
use crate::system::tools::CLAIM;

const LONGEST_TEXT: usize = 16 << 10;
/// Of tags, and of the links of one verb.
const MOST_ITEMS: usize = 100;

/// All but the check. Links are added to those of `old`, and an empty list takes a verb's links away.
pub(super) fn given(arguments: &Arguments, kind: EntryKind, old: Option<&Entry>) -> Result<Json, Error> {
    let mut fields = json!({});
    let text = match (arguments.text("text"), arguments.get("edit").zip(old)) {
        (Some(_), Some(_)) => return Err(Error::bad_input("give `text` or `edit`, not both")),
        (_, Some((edit, old))) => Some(edited(&old.text, edit)?),
        (text, None) => text.map(str::to_owned),
    };
    text.map(|text| checked_text(&text))
        .transpose()?
        .into_iter()
        .for_each(|text| fields["text"] = text.into());
    if let Some(level) = named::<Level>(arguments, "level")? {
        fields["level"] = json!(level);
    }
    if let Some(status) = named::<Status>(arguments, "status")? {
        fields["status"] = json!(status);
    }
    if let Some(tags) = arguments.get("tags") {
        fields["tags"] = json!(words(tags, "tags")?.iter().map(|tag| masked(tag)).collect::<Vec<_>>());
    }
    if let Some(priority) = arguments.whole("priority") {
        fields["priority"] = Some(priority)
            .filter(|n| (1..=5).contains(n))
            .ok_or_else(|| Error::bad_input("`priority` is from 1, the highest, to 5"))?
            .into();
    }
    if let Some(given) = arguments.get("links").and_then(Json::as_object) {
        let mut links = old.map(|old| old.links.clone()).unwrap_or_default();
        for (verb, ids) in given {
            let (verb, ids) =
                (verb.parse::<Verb>().map_err(|error| error.at("links"))?, words(ids, "links")?);
            let kept = links.remove(&verb).filter(|_| !ids.is_empty()).unwrap_or_default();
            let all = Vec::from_iter(indexmap::IndexSet::<String>::from_iter(kept.into_iter().chain(ids)));
            links.extend((!all.is_empty()).then_some((verb, all)));
        }
        fields["links"] = json!(links);
    }
    add_times(arguments, kind, &mut fields).map(|()| fields)
}

fn add_times(arguments: &Arguments, kind: EntryKind, fields: &mut Json) -> Result<(), Error> {
    let from_now = |name: &str, written: &str| {
        let end = time::duration(written)
            .filter(|time| !time.is_zero())
            .and_then(|time| Timestamp::now().checked_add(time).ok());
        end.ok_or_else(|| Error::bad_input(format_args!("`{name}` is a length of time, such as 72h or 7d")))
    };
    if let Some(ttl) = arguments.text("ttl") {
        (fields["ttl"], fields["expires"]) = (ttl.into(), format!("{:.3}", from_now("ttl", ttl)?).into());
    }
    if let Some(due) = arguments.text("due") {
        fields["due"] = time::show(time::parse(due).map_or_else(|| from_now("due", due), Ok)?).into();
    }
    if let Some(every) = arguments.text("every") {
        from_now("every", every)?;
        fields["every"] = (kind == EntryKind::Todo)
            .then_some(every)
            .ok_or_else(|| Error::bad_input("only a todo can recur"))?
            .into();
    }
    Ok(())
}

pub(super) fn check(arguments: &Arguments) -> Result<Option<Json>, Error> {
    arguments.get("check").map(checked_claim).transpose()
}

pub(super) fn cite(arguments: &Arguments) -> Result<Option<Cite>, Error> {
    let Some(written) = arguments.get("cite") else { return Ok(None) };
    let is_sound = |cite: &Cite| {
        cite.quote.contains(char::is_alphanumeric) && cite.quote.len() + cite.source.len() <= LONGEST_TEXT
    };
    let cite = serde_json::from_value::<Cite>(written.clone()).ok().filter(is_sound);
    let cite = cite.ok_or_else(|| {
        Error::bad_input("`cite` is {source, quote}: a path in a library, and some of its words")
    })?;
    Ok(Some(Cite { source: cite.source.trim_start_matches("./").to_owned(), quote: masked(&cite.quote) }))
}

/// The claim in its plain form, with no secret in it.
pub(in crate::system) fn checked_claim(written: &Json) -> Result<Json, Error> {
    let plain =
        Arguments::new(CLAIM, written.clone()).and_then(|claim| claim.claim().map(|_| claim.into_json()));
    let plain = plain.map_err(|error| error.at("check"))?;
    if plain.to_string().len() > LONGEST_TEXT {
        return Err(Error::bad_input("`check` is larger than the limit of 16 KiB"));
    }
    if secret::marked(Value::from(&plain)).to_json() != plain {
        return Err(Error::bad_input(
            "`check` has a secret's value in it, which can never be tested; use $exists",
        ));
    }
    Ok(plain)
}

/// With its secrets masked.
pub(in crate::system) fn checked_text(text: &str) -> Result<String, Error> {
    if text.trim().is_empty() || text.len() > LONGEST_TEXT {
        return Err(Error::bad_input(format_args!(
            "`text` has {} bytes; it takes some words, up to the limit of 16 KiB",
            text.len()
        )));
    }
    Ok(masked(text))
}

fn masked(text: &str) -> String {
    secret::mask_text(text).unwrap_or_else(|| text.to_owned())
}

fn named<T: FromStr<Err = Error>>(arguments: &Arguments, name: &str) -> Result<Option<T>, Error> {
    arguments.text(name).map(|text| text.parse().map_err(|error: Error| error.at(name))).transpose()
}

/// A list of short strings, or one.
fn words(given: &Json, name: &str) -> Result<Vec<String>, Error> {
    let items = given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice);
    let word = |item: &Json| item.as_str().filter(|word| (1..=100).contains(&word.len())).map(str::to_owned);
    let words = items.iter().map(word).collect::<Option<Vec<_>>>().filter(|all| all.len() <= MOST_ITEMS);
    words.ok_or_else(|| Error::bad_input(format_args!("`{name}` takes up to {MOST_ITEMS} short strings")))
}

fn edited(text: &str, edit: &Json) -> Result<String, Error> {
    const KEYS: [&str; 3] = ["find", "replace", "nth"];
    if let Some(key) =
        edit.as_object().into_iter().flat_map(|edit| edit.keys()).find(|key| !KEYS.contains(&key.as_str()))
    {
        return Err(Error::bad_input(format_args!(
            "unknown key {} in `edit`; {}",
            quote(key),
            suggest(key, KEYS)
        )));
    }
    let (Some(find), Some(replace)) =
        (edit["find"].as_str().filter(|find| !find.is_empty()), edit["replace"].as_str())
    else {
        return Err(Error::bad_input("`edit` needs the strings `find` and `replace`"));
    };
    let places: Vec<usize> = text.match_indices(find).map(|(at, _)| at).collect();
    let nth = Value::from(&edit["nth"]).spelling().map(|nth| nth.parse::<usize>().unwrap_or(0));
    let at = match (nth, &places[..]) {
        (_, []) => {
            let likeness = |line: &&str| {
                (strsim::sorensen_dice(&line.to_lowercase(), &find.to_lowercase()) * 1e6) as u32
            };
            let nearest = text.lines().max_by_key(likeness).unwrap_or_default();
            return Err(Error::bad_input(format_args!(
                "`find` is not in the text; the nearest line is {}",
                quote(nearest)
            )));
        }
        (None, [only]) => Some(only),
        (nth, places) => nth.and_then(|nth| places.get(nth.checked_sub(1)?)),
    };
    let count = places.len();
    let at = at.ok_or_else(|| {
        Error::bad_input(format_args!(
            "`find` matches {count} times; quote more, or give `nth` from 1 to {count}"
        ))
    })?;
    Ok(format!("{}{replace}{}", &text[..*at], &text[at + find.len()..]))
}
