//! An operation's arguments as one JSON Schema: gathering it, checking against it, and showing it in few words.

use indexmap::IndexSet;
use serde_json::json;

use crate::state::spelling::{quote, suggest};
use crate::state::text::clip;
use crate::state::{Error, Json, JsonMap, number, regex};

const TYPES: [&str; 7] = ["string", "integer", "number", "boolean", "array", "object", "null"];
/// Of values or fields, in an outline.
const MOST_SHOWN: usize = 12;

/// Follows `$ref` until it comes to something else.
pub(super) fn resolve<'a>(document: &'a Json, mut value: &'a Json) -> Result<&'a Json, Error> {
    for _ in 0..32 {
        let Some(reference) = value["$ref"].as_str() else { return Ok(value) };
        value = target(document, reference)?;
    }
    Err(Error::new("a `$ref` leads only to itself"))
}

fn target<'a>(document: &'a Json, reference: &str) -> Result<&'a Json, Error> {
    let pointer = reference.strip_prefix('#').ok_or_else(|| {
        Error::new(format_args!(
            "the `$ref` {} leads to another file; bundle the document into one",
            quote(reference)
        ))
    })?;
    let found = document.pointer(&percent_encoding::percent_decode_str(pointer).decode_utf8_lossy());
    found.ok_or_else(|| Error::new(format_args!("the `$ref` {} leads nowhere", quote(reference))))
}

/// `schema` in draft 2020-12, with all that it refers to in `document` under `$defs`.
///
/// Published documents are often malformed, so a keyword that could not be checked is left to the API.
pub(super) fn bundle(schema: &Json, document: &Json) -> Result<Json, Error> {
    let mut bundler = Bundler { document, references: IndexSet::new() };
    let (mut root, mut definitions) = (bundler.schema(schema), JsonMap::new());
    while let Some(reference) = bundler.references.get_index(definitions.len()).cloned() {
        definitions.insert(definitions.len().to_string(), bundler.schema(target(document, &reference)?));
    }
    if root.is_object() {
        root["$defs"] = definitions.into();
    }
    Ok(root)
}

struct Bundler<'a> {
    document: &'a Json,
    references: IndexSet<String>,
}

impl Bundler<'_> {
    fn schema(&mut self, schema: &Json) -> Json {
        let Some(keywords) = schema.as_object() else { return (*schema != false).into() };
        let mut own: JsonMap = keywords
            .iter()
            .filter_map(|(name, value)| Some((name.clone(), self.keyword(name, value, schema)?)))
            .collect();
        // OpenAPI 3.0 says these two things in ways of its own.
        for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
            own.extend(
                (schema[flag] == true)
                    .then(|| own.get(bound).cloned())
                    .flatten()
                    .map(|limit| (flag.to_owned(), limit)),
            );
        }
        if schema["nullable"] == true {
            own.insert("description".into(), schema["description"].as_str().unwrap_or_default().into());
            return json!({"if": {"type": "null"}, "else": own});
        }
        own.into()
    }

    fn keyword(&mut self, name: &str, value: &Json, schema: &Json) -> Option<Json> {
        let kept = |fits: bool| fits.then(|| value.clone());
        match name {
            "$ref" => {
                Some(format!("#/$defs/{}", self.references.insert_full(value.as_str()?.to_owned()).0).into())
            }
            "properties" => {
                Some(value.as_object()?.iter().map(|(name, one)| (name.clone(), self.schema(one))).collect())
            }
            "allOf" | "anyOf" | "prefixItems" | "oneOf" => {
                let all = value.as_array().filter(|all| !all.is_empty())?;
                // Many a `oneOf` has choices that overlap, and means `anyOf`.
                let all: Json = all.iter().map(|one| self.schema(one)).collect();
                Some(if name == "oneOf" { json!([{"anyOf": all}]) } else { all })
            }
            "additionalProperties" if schema.get("patternProperties").is_some() => None,
            "items" | "additionalProperties" | "not" | "if" | "then" | "else" => {
                (!value.is_array()).then(|| self.schema(value))
            }
            "required" => {
                // What is `readOnly` is required only of a reply.
                let is_sent = |name: &&str| {
                    resolve(self.document, &schema["properties"][*name])
                        .is_ok_and(|one| one["readOnly"] != true)
                };
                Some(
                    IndexSet::<&str>::from_iter(
                        value.as_array()?.iter().filter_map(Json::as_str).filter(is_sent),
                    )
                    .into_iter()
                    .collect(),
                )
            }
            "type" => {
                let names = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
                let known: Vec<&str> =
                    TYPES.into_iter().filter(|known| names.iter().any(|name| name == known)).collect();
                kept(!known.is_empty() && known.len() == names.len())
            }
            "enum" => kept(value.as_array().is_some_and(|all| !all.is_empty())),
            "pattern" => kept(regex::compile(value.as_str()?).is_ok()),
            "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => kept(value.is_number()),
            "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties" => {
                kept(value.is_u64())
            }
            "uniqueItems" | "readOnly" => kept(value.is_boolean()),
            "description" => kept(value.is_string()),
            "const" => kept(true),
            _ => None,
        }
    }
}

/// What a schema is, behind its references and wrappers.
fn unwrapped<'a>(root: &'a Json, mut schema: &'a Json) -> &'a Json {
    for _ in 0..8 {
        schema = resolve(root, schema).unwrap_or(schema);
        match (
            &schema["if"]["type"],
            schema["allOf"].as_array().or(schema["oneOf"].as_array()).map(Vec::as_slice),
        ) {
            (null, _) if null == "null" => schema = &schema["else"],
            (_, Some([one])) if schema.get("properties").is_none() => schema = one,
            _ => break,
        }
    }
    schema
}

/// The arguments, once they fit the schema. A number for a string, or the other way round, is put right.
pub(super) fn check(schema: &Json, mut args: JsonMap) -> Result<JsonMap, Error> {
    let own = unwrapped(schema, schema);
    let takes_any =
        own.get("additionalProperties").map_or(own.get("properties").is_none(), |others| *others != false);
    let required = || own["required"].as_array().into_iter().flatten().filter_map(Json::as_str);
    args.retain(|name, value| !value.is_null() || required().any(|needed| needed == name));
    for (name, value) in &mut args {
        let Some(wanted) = own["properties"].get(name).map(|one| &unwrapped(schema, one)["type"]) else {
            let known = own["properties"].as_object().into_iter().flatten().map(|(name, _)| name.as_str());
            if takes_any {
                continue;
            } else {
                return Err(Error::bad_input(format_args!(
                    "unknown argument {}; {}",
                    quote(name),
                    suggest(name, known)
                )));
            }
        };
        let mended = match (wanted.as_str(), &*value) {
            (Some("string"), Json::Number(n)) if !n.is_f64() => Some(n.to_string().into()),
            (Some("integer" | "number"), Json::String(text)) => {
                number::parse(text).filter(|n| number::is_spelt(n, text)).map(Json::Number)
            }
            (Some("boolean" | "object" | "array"), Json::String(text)) => text.parse().ok(),
            _ => None,
        };
        mended.into_iter().for_each(|mended| *value = mended);
    }
    if let Some(name) = required().find(|name| !args.contains_key(*name)) {
        return Err(Error::bad_input(format_args!("`args` needs {}", quote(name))));
    }
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    let malformed = |error| Error::new(format_args!("its schema is malformed: {error}"));
    compiler.add_resource("urn:args", schema.clone()).map_err(malformed)?;
    let compiled = compiler.compile("urn:args", &mut schemas).map_err(malformed)?;
    if let Err(error) = schemas.validate(&args.clone().into(), compiled) {
        let is_choice = |error: &boon::ValidationError<'_, '_>| {
            matches!(error.kind, boon::ErrorKind::AnyOf) && error.causes.len() > 1
        };
        let cause =
            std::iter::successors(Some(&error), |error| error.causes.first().filter(|_| !is_choice(error)))
                .last()
                .unwrap_or(&error);
        let place = format!("args{}", cause.instance_location).replace('/', ".");
        return Err(Error::bad_input(match &cause.kind {
            // The crate's own words quote the value, which may be a secret.
            boon::ErrorKind::Pattern { want, .. } => format!("{place} does not match {}", quote(want)),
            boon::ErrorKind::AnyOf => {
                format!("{place} fits none of its choices; open the operation to see them")
            }
            kind => format!("{place}: {}", clip(&kind.to_string(), 300)),
        }));
    }
    Ok(args)
}

/// Each parameter's type, with `?` after the name of one that is optional. `in_full` adds what each is for, and goes deeper.
pub(super) fn outline(schema: &Json, in_full: bool) -> Json {
    Outline { root: schema, in_full, room: 80 }.of(schema, if in_full { 3 } else { 1 })
}

struct Outline<'a> {
    root: &'a Json,
    in_full: bool,
    /// How many more fields may be taken apart.
    room: usize,
}

impl<'a> Outline<'a> {
    fn of(&mut self, written: &'a Json, depth: usize) -> Json {
        let schema = unwrapped(self.root, written);
        let parts: Vec<&Json> = [schema]
            .into_iter()
            .chain(schema["allOf"].as_array().into_iter().flatten().map(|one| unwrapped(self.root, one)))
            .collect();
        let fields: Vec<_> = parts
            .iter()
            .filter_map(|part| part["properties"].as_object())
            .flatten()
            .filter(|(_, one)| one["readOnly"] != true)
            .collect();
        if std::ptr::eq(written, self.root) || (depth > 0 && self.room > 0 && !fields.is_empty()) {
            self.room = self.room.saturating_sub(fields.len());
            let is_required = |name: &str| {
                parts.iter().filter_map(|part| part["required"].as_array()).flatten().any(|one| one == name)
            };
            let field = |(name, one): (&String, &'a Json)| {
                (
                    format!("{name}{}", if is_required(name) { "" } else { "?" }),
                    self.of(one, depth.saturating_sub(1)),
                )
            };
            return Json::Object(fields.into_iter().map(field).collect());
        }
        if schema["type"] == "array" && depth > 0 {
            return json!([self.of(&schema["items"], depth - 1)]);
        }
        let listed = |all: &Vec<Json>, word: &dyn Fn(&Json) -> String| {
            let more = (all.len() > MOST_SHOWN).then(|| "…".to_owned());
            Vec::from_iter(all.iter().take(MOST_SHOWN).map(word).chain(more)).join("|")
        };
        let type_of = |one: &Json| match &unwrapped(self.root, one)["type"] {
            Json::Array(names) => listed(names, &super::spelt),
            name => name
                .as_str()
                .unwrap_or(if parts.len() > 1 || !fields.is_empty() { "object" } else { "any" })
                .to_owned(),
        };
        let mut said =
            match (schema["enum"].as_array(), schema["anyOf"].as_array(), schema["pattern"].as_str()) {
                (Some(values), ..) => listed(values, &super::spelt),
                (_, Some(choices), _) => listed(choices, &type_of),
                (.., Some(pattern)) => format!("/{pattern}/"),
                _ => type_of(schema),
            };
        let about = [written, schema].into_iter().find_map(|one| one["description"].as_str()?.lines().next());
        said.extend(
            about.filter(|_| self.in_full && self.room > 40).map(|about| format!(": {}", clip(about, 100))),
        );
        said.into()
    }
}
