//! Changes one entry in a client's settings, and keeps the rest of the text as it is.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::json;
use toml_edit::{DocumentMut, Item, Table};

use super::Client;
use crate::format;
use crate::state::spelling::quote;
use crate::state::{Error, Json};

/// How a client starts the server.
pub(super) struct Launch {
    pub program: String,
    pub arguments: Vec<String>,
    /// For commands that a desktop client's own `PATH` would not find.
    pub path: Option<String>,
}

/// The server's entry as it stands, or null.
pub(super) fn entry_of(client: Client, text: &str, name: &str) -> Json {
    let text = text.trim_start_matches('\u{feff}');
    let settings = if client == Client::Codex {
        format::toml::parse(text)
    } else {
        format::json::parse(text.to_owned())
    };
    settings.map(|settings| settings.to_json()[client.servers_key()][name].clone()).unwrap_or_default()
}

/// Sets the server `name`, or removes it if there is no `launch`. Other keys of its entry are kept.
pub(super) fn server(
    client: Client,
    text: &str,
    name: &str,
    launch: Option<&Launch>,
) -> Result<String, Error> {
    let old = entry_of(client, text, name);
    if launch.is_some() && old.get("url").is_some() {
        return Err(Error::new(format_args!(
            "{} is a remote server there; choose another --name",
            quote(name)
        )));
    }
    let entry = launch.map(|Launch { program, arguments, path }| {
        let (mut entry, environment) = match client {
            Client::Opencode => (
                json!({"type": "local", "command": ([std::slice::from_ref(program), arguments].concat())}),
                "environment",
            ),
            Client::Vscode => (json!({"type": "stdio", "command": program, "args": arguments}), "env"),
            _ => (json!({"command": program, "args": arguments}), "env"),
        };
        if let Some(path) = path {
            // The user's own folders stay, and come first.
            let folders = [old[environment]["PATH"].as_str().unwrap_or(path), path]
                .into_iter()
                .flat_map(|path| path.split(':'));
            entry[environment] =
                json!({"PATH": Vec::from_iter(indexmap::IndexSet::<&str>::from_iter(folders)).join(":")});
        }
        entry
    });
    if client == Client::Codex {
        return toml_server(text, name, entry);
    }
    let servers = client.servers_key();
    edit_json(text, |root| match entry {
        Some(entry) => merge(root, &json!({servers: {name: entry}})),
        None => {
            root.object_value(servers)
                .and_then(|all| all.get(name))
                .into_iter()
                .for_each(|entry| entry.remove());
            Ok(())
        }
    })
}

/// Sets Claude Code's `SessionStart` hook for the server `name`, or removes it if there is no `command`.
pub(super) fn hook(text: &str, name: &str, command: Option<&str>) -> Result<String, Error> {
    // Shown while the hook runs. It also tells ours from the user's.
    let label = format!("Reading the state of {name}");
    edit_json(text, |root| {
        let groups = root.object_value("hooks").and_then(|hooks| hooks.array_value("SessionStart"));
        for group in groups.iter().flat_map(|all| all.elements()).filter_map(|group| group.as_object()) {
            let hooks = group.array_value("hooks").map(|all| all.elements()).unwrap_or_default();
            let is_ours =
                |hook: &CstObject| hook.to_serde_value().is_some_and(|hook| hook["statusMessage"] == label);
            let Some(ours) = hooks.iter().filter_map(|hook| hook.as_object()).find(is_ours) else { continue };
            match command {
                Some(command) => return merge(&ours, &json!({"command": command})),
                None if hooks.len() == 1 => group.remove(),
                None => ours.remove(),
            }
        }
        let Some(command) = command else { return Ok(()) };
        let groups = root
            .object_value_or_create("hooks")
            .and_then(|hooks| hooks.array_value_or_create("SessionStart"));
        let hook = json!({"type": "command", "command": command, "statusMessage": label});
        let groups = groups.ok_or_else(|| Error::new("`hooks.SessionStart` is not a list"))?;
        groups.append(input(&json!({"matcher": "startup|resume|clear|compact", "hooks": [hook]})));
        Ok(())
    })
}

fn edit_json(text: &str, change: impl FnOnce(&CstObject) -> Result<(), Error>) -> Result<String, Error> {
    let body = text.trim_start_matches('\u{feff}');
    // The editing parser forgives much that a client would not, such as a missing comma.
    if !body.trim().is_empty() {
        format::json::parse(body.to_owned())?;
    }
    let root = CstRootNode::parse(body, &ParseOptions::default()).map_err(Error::new)?;
    let object = root.object_value_or_create().ok_or_else(|| Error::new("it is not a JSON object"))?;
    let before = object.to_serde_value();
    change(&object)?;
    Ok(if object.to_serde_value() == before {
        text.to_owned()
    } else {
        format!("{}{root}", &text[..text.len() - body.len()])
    })
}

fn merge(object: &CstObject, wanted: &Json) -> Result<(), Error> {
    for (key, value) in wanted.as_object().into_iter().flatten() {
        // Clients read the last of two keys, and the first is the one that would be changed.
        if object.properties().iter().filter(|one| one.decoded_name().as_ref() == Some(key)).count() > 1 {
            return Err(Error::new(format_args!("the key {} comes twice", quote(key))));
        }
        match object.get(key) {
            None => _ = object.append(key, input(value)),
            Some(old) if value.is_object() => {
                merge(
                    &old.object_value()
                        .ok_or_else(|| Error::new(format_args!("{} is not an object", quote(key))))?,
                    value,
                )?;
            }
            Some(old) if old.to_serde_value().as_ref() != Some(value) => old.set_value(input(value)),
            Some(_) => {}
        }
    }
    Ok(())
}

/// An entry has only text, lists and objects.
fn input(value: &Json) -> CstInputValue {
    match value {
        Json::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Json::Object(map) => {
            CstInputValue::Object(map.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
        text => text.as_str().into_iter().collect::<String>().into(),
    }
}

fn toml_server(text: &str, name: &str, entry: Option<Json>) -> Result<String, Error> {
    let before = format::toml::parse(text)?;
    let mut document: DocumentMut = text.parse().map_err(Error::new)?;
    match entry {
        Some(entry) => merge_toml(document.as_item_mut(), &json!({"mcp_servers": {name: entry}}))?,
        None => {
            _ = document
                .get_mut("mcp_servers")
                .and_then(Item::as_table_like_mut)
                .and_then(|all| all.remove(name))
        }
    }
    // The editor writes every line with LF.
    let edited = if text.contains("\r\n") {
        document.to_string().replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        document.to_string()
    };
    Ok(if format::toml::parse(&edited)? == before { text.to_owned() } else { edited })
}

fn merge_toml(item: &mut Item, wanted: &Json) -> Result<(), Error> {
    let is_inline = item.is_inline_table();
    let table = item
        .as_table_like_mut()
        .ok_or_else(|| Error::new("`mcp_servers` or the server's entry is not a table"))?;
    for (key, wanted) in wanted.as_object().into_iter().flatten() {
        let mut value: toml_edit::Value = match wanted {
            Json::Object(_) => {
                let mut empty = Table::new();
                empty.set_implicit(true);
                let empty = if is_inline {
                    Item::Value(empty.into_inline_table().into())
                } else {
                    Item::Table(empty)
                };
                merge_toml(table.entry(key).or_insert(empty), wanted)?;
                continue;
            }
            Json::Array(items) => items.iter().filter_map(Json::as_str).collect(),
            text => text.as_str().unwrap_or_default().into(),
        };
        let slot = table.entry(key).or_insert(Item::None);
        if let Some(old) = slot.as_value() {
            value.decor_mut().clone_from(old.decor());
        }
        *slot = Item::Value(value);
    }
    Ok(())
}
