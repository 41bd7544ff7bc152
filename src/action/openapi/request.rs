//! One request of an API, and its reply as records.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;
use url::form_urlencoded::Serializer;

use super::Route;
use crate::action::{Failure, Prepared, check_placeable, fill, reply, spelt};
use crate::provider::file::read_all;
use crate::provider::http::{self, Headers, Target};
use crate::provider::paging::{self, Paging};
use crate::state::spelling::quote;
use crate::state::{Deadline, Error, Evidence, Json, JsonMap, Reading, Value, record, secret, text};

const LARGEST_REPLY: u64 = 16 << 20;
/// All but RFC 3986's unreserved characters.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// What the arguments add to the base URL and the configured headers.
struct Parts {
    path: String,
    query: Vec<(String, String)>,
    headers: Headers,
    body: Option<String>,
}

pub(super) fn prepare<'a>(route: &'a Route, args: &JsonMap, is_read: bool) -> Result<Prepared<'a>, Error> {
    let (method, given) = (route.method.to_uppercase(), Json::from(args.clone()));
    let (sent, shown) = (parts(route, &given)?, parts(route, &secret::marked(&given).to_json())?);
    let mut target = Target::new(&route.remote.base_url, &route.remote.headers)?;
    let hidden = target.credentials().and(secret::Known::of_marked(&given));
    target.url.set_path(&format!("{}{}", target.url.path().trim_end_matches('/'), sent.path));
    if !sent.query.is_empty() {
        target.url.query_pairs_mut().extend_pairs(&sent.query);
    }
    target.headers.extend(sent.headers);
    let exact = json!([method, target.url.as_str(), target.headers, sent.body]).to_string();

    let base =
        secret::marked(route.remote.base_url.split('?').next().unwrap_or_default().trim_end_matches('/'));
    let query = Serializer::new(String::new()).extend_pairs(&shown.query).finish();
    let line = format!("{method} {base}{}{}{query}", shown.path, if query.is_empty() { "" } else { "?" });
    let headers = shown.headers.iter().map(|(name, value)| format!("{name}: {value}"));
    let preview = Vec::from_iter([line.clone()].into_iter().chain(headers).chain(shown.body)).join("\n");
    let has_pages = is_paged(route)?;
    let run = move |deadline: &Deadline| {
        let evidence = Evidence::live(text::clip(&line, 100));
        let response = match method.as_str() {
            "GET" => target
                .redirected(target.url.clone(), deadline)
                .map(|(_, response)| response)
                .map_err(Failure::Unknown)?,
            _ => target
                .send(&method, &target.url, sent.body.as_deref(), deadline.remaining(), true)
                .map_err(|error| {
                    let cause = target.variables.error(hidden.mask(&error.to_string()));
                    if http::never_left(&error) { Failure::Failed(cause) } else { Failure::Unknown(cause) }
                })?,
        };
        if !(http::is_whole(&response) || (response.status() == 202 && !is_read)) {
            // A gateway says 5xx of a request that may well have arrived, and 303 follows one that succeeded.
            let is_refusal = response.status().is_client_error();
            let error = target.refusal(response, &hidden);
            return Err(if is_refusal { Failure::Failed(error) } else { Failure::Unknown(error) });
        }
        let mut reading = reply(response, evidence, has_pages, is_read)
            .map_err(|error| Failure::Unknown(target.variables.error(error)))?;
        hidden.hide_in(&mut reading.records);
        Ok(reading)
    };
    Ok(Prepared { preview, hidden: 0, exact, check: None, run: Box::new(run) })
}

fn is_paged(route: &Route) -> Result<bool, Error> {
    let own = route
        .parameters()?
        .into_iter()
        .filter(|one| one["in"] != "path")
        .filter_map(|one| one["name"].as_str());
    let body = route
        .body()?
        .and_then(|(_, schema, _)| super::resolve(&route.document, schema).ok()?["properties"].as_object());
    let of_body = body.into_iter().flatten().map(|(name, _)| name.as_str());
    Ok(own.chain(of_body).any(paging::is_for_paging))
}

/// A write has taken effect whatever its reply holds, so only a read is `strict` about that.
fn reply(
    response: ureq::http::Response<ureq::Body>,
    evidence: Evidence,
    has_pages: bool,
    strict: bool,
) -> Result<Reading, Error> {
    let mut paging = Paging::of(&response);
    paging.is_offered |= has_pages;
    let (status, is_page) = (i64::from(response.status().as_u16()), paging.has_any_sign());
    let is_json = response.body().mime_type().is_some_and(|media| media.contains("json"));
    let body = read_all(std::io::Read::take(response.into_body().into_reader(), LARGEST_REPLY + 1), 0)?;
    let as_json = match body.len() as u64 {
        ..=LARGEST_REPLY => reply::records(&[&body], paging, evidence.clone()),
        _ => Err(Error::new("the reply is larger than the limit of 16 MiB")),
    };
    Ok(match as_json {
        Ok(reading) => reading,
        // A page of HTML is a login form or an error more often than an answer.
        Err(error)
            if strict
                && (is_json
                    || body.len() as u64 > LARGEST_REPLY
                    || body.trim_ascii().first().is_none_or(|first| *first == b'<')) =>
        {
            return Err(error.at("its reply"));
        }
        // Not `status`, which a claim about the records in the text could take for theirs.
        Err(_) if body.trim_ascii().is_empty() => {
            Reading { records: vec![record! { "http_status" => status }], evidence }
        }
        Err(_) => reply::plain(
            record! { "http_status" => status, "text" => Value::from(&*text::from_bytes(&body)) },
            is_page,
            evidence,
        ),
    })
}

fn parts(route: &Route, args: &Json) -> Result<Parts, Error> {
    let mut mistake = None;
    let path = fill(&route.path, |name| {
        let value = args.get(name)?;
        mistake = mistake.take().or(check_placeable(name, value).err());
        if ["", "."].contains(&joined(value, ",").as_str()) {
            mistake = Some(Error::bad_input(format_args!(
                "{} may not be empty or `.`, which would name another path",
                quote(name)
            )));
        }
        Some(utf8_percent_encode(&joined(value, ","), ESCAPED).to_string())
    });
    if path.split('/').any(|step| step == "..") {
        return Err(mistake.unwrap_or_else(|| Error::bad_input("the path may not have a `..` segment")));
    }
    let mut parts =
        mistake.map_or(Ok(Parts { path, query: Vec::new(), headers: Vec::new(), body: None }), Err)?;
    for parameter in route.parameters()? {
        let name = spelt(&parameter["name"]);
        let Some(value) = args.get(&name) else { continue };
        match (parameter["in"].as_str(), parameter["style"].as_str().unwrap_or("form"), value) {
            (Some("header"), ..) if joined(value, ",").contains(char::is_control) => {
                return Err(Error::bad_input(format_args!(
                    "{} is a header, and may have no control character",
                    quote(&name)
                )));
            }
            (Some("header"), ..) => parts.headers.push((name, joined(value, ","))),
            (Some("path"), ..) => {}
            _ if parameter.get("content").is_some() => parts.query.push((name, value.to_string())),
            (_, "deepObject", _) => nested(name, value, &mut parts.query),
            (_, "form", Json::Array(items)) if parameter["explode"] != false => {
                parts.query.extend(items.iter().map(|item| (name.clone(), spelt(item))))
            }
            (_, "form", Json::Object(fields)) if parameter["explode"] != false => {
                parts.query.extend(fields.iter().map(|(name, one)| (name.clone(), spelt(one))));
            }
            (_, "spaceDelimited", _) => parts.query.push((name, joined(value, " "))),
            (_, "pipeDelimited", _) => parts.query.push((name, joined(value, "|"))),
            _ => parts.query.push((name, joined(value, ","))),
        }
    }
    if let Some(((media, ..), body)) = route.body()?.zip(args.get("body")) {
        let media = if media.contains('*') { "application/json" } else { media };
        parts.headers.push(("Content-Type".into(), media.to_owned()));
        parts.body = Some(match body {
            _ if media.contains("json") => body.to_string(),
            Json::Object(fields) if media.contains("x-www-form-urlencoded") => {
                let mut pairs = Vec::new();
                fields.iter().for_each(|(name, value)| nested(name.clone(), value, &mut pairs));
                Serializer::new(String::new()).extend_pairs(pairs).finish()
            }
            Json::String(text) if !media.starts_with("multipart") => text.clone(),
            _ => {
                return Err(Error::of(
                    crate::state::Class::Unsupported,
                    format_args!("a body of type {media} cannot be sent"),
                ));
            }
        });
    }
    Ok(parts)
}

fn joined(value: &Json, joint: &str) -> String {
    match value {
        Json::Array(items) => Vec::from_iter(items.iter().map(spelt)).join(joint),
        Json::Object(fields) => {
            Vec::from_iter(fields.iter().flat_map(|(name, one)| [name.clone(), spelt(one)])).join(joint)
        }
        scalar => spelt(scalar),
    }
}

/// As `a[b][0]=c`.
fn nested(name: String, value: &Json, pairs: &mut Vec<(String, String)>) {
    match value {
        Json::Object(fields) => {
            fields.iter().for_each(|(key, one)| nested(format!("{name}[{key}]"), one, pairs))
        }
        Json::Array(items) => {
            items.iter().enumerate().for_each(|(at, one)| nested(format!("{name}[{at}]"), one, pairs))
        }
        scalar => pairs.push((name, spelt(scalar))),
    }
}
