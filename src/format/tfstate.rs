//! Terraform's state file, format 4: one record per instance of a managed resource.

use crate::state::{Error, Json, Record, Value, record, secret};

pub(crate) fn parse(text: String) -> Result<Vec<Record>, Error> {
    let state = super::json::parse(text)?.to_json();
    let resources = state["resources"].as_array().filter(|_| state["version"] == 4);
    let resources =
        resources.ok_or_else(|| Error::new("it is not a Terraform state of format 4, or it is encrypted"))?;
    let mut records = Vec::new();
    for resource in resources.iter().filter(|resource| resource["mode"] != "data") {
        let (Some(kind), Some(name), Some(instances)) =
            (resource["type"].as_str(), resource["name"].as_str(), resource["instances"].as_array())
        else {
            return Err(Error::new("a resource lacks its `type`, `name` or `instances`"));
        };
        let module = resource["module"].as_str().map(|module| format!("{module}.")).unwrap_or_default();
        for instance in instances {
            let index = instance.get("index_key").map(|key| format!("[{key}]")).unwrap_or_default();
            let deposed =
                instance["deposed"].as_str().map(|id| format!(" (deposed {id})")).unwrap_or_default();
            let mut attributes =
                Value::from(instance.get("attributes").unwrap_or(&instance["attributes_flat"]));
            for path in instance["sensitive_attributes"].as_array().into_iter().flatten() {
                hide(&mut attributes, path.as_array().map_or(&[], Vec::as_slice));
            }
            let id =
                if let Value::Map(attributes) = &attributes { attributes.get("id").cloned() } else { None };
            let mut record = record! {
                "address" => format!("{module}{kind}.{name}{index}{deposed}"),
                "type" => kind,
                "name" => name,
                "id" => id,
                "attributes" => attributes,
            };
            if let Some(status) = instance["status"].as_str() {
                record.set("status", status);
            }
            records.push(record);
        }
    }
    Ok(records)
}

/// A step is `{"type": "get_attr", "value": NAME}` or `{"type": "index", "value": {"value": KEY}}`.
fn hide(value: &mut Value, steps: &[Json]) {
    let Some((step, rest)) = steps.split_first() else { return secret::hide(value) };
    let key = step["value"].get("value").unwrap_or(&step["value"]);
    let inner = match (&mut *value, key) {
        (Value::Map(record), Json::String(name)) => record.get_mut(name),
        (Value::List(items), Json::Number(at)) => at.as_u64().and_then(|at| items.get_mut(at as usize)),
        // A set is indexed by a whole element, so all of it is hidden.
        _ => return secret::hide(value),
    };
    inner.into_iter().for_each(|inner| hide(inner, rest));
}
