//! A call's arguments, checked once. A slip that has only one reading is put right.

use std::time::Duration;

use super::tools::{CLAIM, Parameter, Tool, Type};
use crate::state::claim::{Claim, Count};
use crate::state::spelling::{quote, suggest};
use crate::state::{Error, Filter, Json, JsonMap, Path, Truth, number};

const LONGEST_WAIT: f64 = 300.0;

/// Each value has its parameter's type.
pub(super) struct Arguments(JsonMap);

impl Arguments {
    pub fn new(parameters: &[Parameter], given: Json) -> Result<Self, Error> {
        let given = match unwrap_text(given) {
            Json::Object(given) => given,
            Json::Null => JsonMap::new(),
            _ => return Err(Error::bad_input("the arguments must be an object")),
        };
        let mut checked = JsonMap::new();
        for (name, value) in given {
            let Some(Parameter(_, kind, ..)) = parameters.iter().find(|parameter| parameter.0 == name) else {
                let advice = suggest(&name, parameters.iter().map(|parameter| parameter.0));
                return Err(Error::bad_input(format!("unknown argument {}; {advice}", quote(&name))));
            };
            if !value.is_null() {
                let wrong = |needs| Error::bad_input(format!("{} must be {needs}", quote(&name)));
                checked.insert(name.clone(), coerce(*kind, value).map_err(wrong)?);
            }
        }
        Ok(Self(checked))
    }

    pub fn get(&self, name: &str) -> Option<&Json> {
        self.0.get(name)
    }

    pub fn into_json(self) -> Json {
        self.0.into()
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.as_str()
    }

    pub fn whole(&self, name: &str) -> Option<usize> {
        Some(self.get(name)?.as_u64()?.try_into().unwrap_or(usize::MAX))
    }

    pub fn seconds(&self, name: &str) -> Duration {
        Duration::from_secs_f64(self.get(name).and_then(Json::as_f64).unwrap_or_default())
    }

    pub fn paths(&self, name: &str) -> Vec<Path> {
        let names = self.get(name).and_then(Json::as_array).into_iter().flatten();
        names.filter_map(Json::as_str).map(Path::new).collect()
    }

    pub fn filter(&self, name: &str) -> Result<Filter, Error> {
        let parse = |fields| Filter::parse(fields).map_err(|error| error.at(name));
        self.get(name).and_then(Json::as_object).map_or_else(|| Ok(Filter::default()), parse)
    }

    pub fn domain(&self) -> Result<&str, Error> {
        let missing = || Error::bad_input("`domain` is required").with_next(super::catalogue::list_domains());
        self.text("domain").ok_or_else(missing)
    }

    pub fn claim(&self) -> Result<Claim, Error> {
        let claim = Claim {
            domain: self.domain()?.to_owned(),
            args: self.get("args").cloned(),
            filter: self.filter("filter")?,
            expect: self.filter("expect")?,
            count: self.get("count").map(Count::parse).transpose()?,
            live: self.get("live") == Some(&Json::Bool(true)),
        };
        let is_any_count = |count: &Count| count.met_between(0, u64::MAX) == Truth::Yes;
        let why = match &claim.count {
            _ if !claim.expect.is_empty() => return Ok(claim),
            _ if self.get("expect").is_some() => "`expect` is empty",
            Some(count) if is_any_count(count) => "every count meets it",
            None if claim.filter.is_empty() => "give `filter`, `expect` or `count`",
            _ => return Ok(claim),
        };
        Err(Error::bad_input(format!("the claim asserts nothing: {why}")))
    }

    /// Adds to `reply` the same call from another offset.
    pub fn add_next(&self, reply: &mut Json, tool: Tool, offset: usize) {
        let mut arguments = self.0.clone();
        arguments.insert("offset".into(), offset.into());
        let next = tool.call(arguments);
        // Repeating a very long filter would leave no room for records.
        if next.to_string().len() <= 2000 {
            reply["next"] = next;
        } else {
            reply["more"] = format!("repeat this call with offset {offset}").into();
        }
    }
}

pub(crate) fn claim(written: Json) -> Result<Claim, Error> {
    Arguments::new(CLAIM, written)?.claim()
}

/// A value that was sent as a string of JSON.
fn unwrap_text(value: Json) -> Json {
    value.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(value)
}

/// The error says what the value should have been.
fn coerce(kind: Type, value: Json) -> Result<Json, &'static str> {
    let value = if kind == Type::Text { value } else { unwrap_text(value) };
    match (kind, value) {
        (Type::Text, text @ Json::String(_)) => Ok(text),
        (Type::Text, Json::Number(n)) => Ok(n.to_string().into()),
        (Type::Text, Json::Array(mut one)) if one.len() == 1 => coerce(kind, one.remove(0)),
        (Type::Text, _) => Err("a string"),
        (Type::Whole, value) => {
            let whole = value.as_number().and_then(|n| number::spell(n).parse::<u64>().ok());
            whole.map(Into::into).ok_or("a whole number from 0")
        }
        (Type::Seconds, value) => {
            let in_range = value.as_f64().is_some_and(|seconds| (0.0..=LONGEST_WAIT).contains(&seconds));
            in_range.then_some(value).ok_or("a number of seconds from 0 to the limit of 300")
        }
        (Type::Flag, flag @ Json::Bool(_)) => Ok(flag),
        (Type::Flag, _) => Err("true or false"),
        (Type::Object, object @ Json::Object(_)) => Ok(object),
        (Type::Object, _) => Err(r#"an object, such as {"name":"api"}"#),
        (Type::Fields, Json::Array(names)) => {
            names.into_iter().map(|name| coerce(Type::Text, name)).collect()
        }
        (Type::Fields, one) => {
            coerce(Type::Text, one).map(|name| vec![name].into()).or(Err("a list of fields"))
        }
        (Type::Claims, claims @ Json::Array(_)) => Ok(claims),
        (Type::Claims, one @ Json::Object(_)) => Ok(vec![one].into()),
        (Type::Claims, _) => Err("a list of claims"),
        (Type::Count, count) => Ok(count),
    }
}
