//! YAML 1.2 with anchors and merge keys, built from the parser's events so that no spelling is lost.

use std::collections::HashMap;

use granit_parser::{Event, Marker, Parser, ScalarStyle, Tag};
use indexmap::IndexMap;

use crate::state::spelling::quote;
use crate::state::{Error, Record, Text, Value, number};

const DEEPEST: usize = 128;
/// Aliases may expand a text to this many times its nodes, or to `ALWAYS_ALLOWED`.
const GROWTH: usize = 100;
const ALWAYS_ALLOWED: usize = 250_000;

#[derive(Clone, Default)]
struct Node {
    value: Value,
    /// Nodes in it once expanded, with a long scalar counting as several.
    weight: usize,
    height: usize,
    is_merge_key: bool,
}

/// A list or map whose end has not come yet.
struct Open {
    children: Vec<Node>,
    anchor: usize,
    tag: Option<String>,
}

#[derive(Default)]
struct Composer {
    open: Vec<Open>,
    anchors: HashMap<usize, Node>,
    written: usize,
    expanded: usize,
    documents: Vec<Value>,
}

pub(crate) fn parse(text: &str) -> Result<Vec<Value>, Error> {
    let mut composer = Composer::default();
    let at =
        |mark: &Marker, cause: String| super::error_at(text, mark.byte_offset().unwrap_or(text.len()), cause);
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| at(error.marker(), error.info()))?;
        composer.take(event).map_err(|cause| at(&span.start, cause))?;
    }
    Ok(composer.documents)
}

impl Composer {
    fn take(&mut self, event: Event<'_>) -> Result<(), String> {
        let custom =
            |tag: Option<&Tag>| tag.filter(|tag| tag.is_custom()).map(Tag::original).filter(|tag| tag != "!");
        let (mut node, anchor, tag) = match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let is_text =
                    tag.as_ref().is_some_and(|tag| tag.core_suffix().is_none_or(|kind| kind == "str"));
                let is_plain = matches!(style, ScalarStyle::Plain { .. }) && !is_text;
                let weight = 1 + value.len() / 64;
                self.written += weight;
                let is_merge_key = is_plain && value == "<<";
                let value = if is_plain { plain(&value) } else { value.as_ref().into() };
                (Node { value, weight, height: 0, is_merge_key }, anchor_id, custom(tag.as_deref()))
            }
            Event::SequenceStart { anchor_id, tag, .. } | Event::MappingStart { anchor_id, tag, .. } => {
                self.written += 1;
                self.open.push(Open { children: Vec::new(), anchor: anchor_id, tag: custom(tag.as_deref()) });
                return self.check_depth(0);
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Open { children, anchor, tag } =
                    self.open.pop().ok_or("a collection ends that never began")?;
                let weight = 1 + children.iter().map(|child| child.weight).sum::<usize>();
                let height = 1 + children.iter().map(|child| child.height).max().unwrap_or(0);
                let value = match event {
                    Event::MappingEnd { .. } => map(children)?.into(),
                    _ => Value::List(children.into_iter().map(|child| child.value).collect()),
                };
                (Node { value, weight, height, is_merge_key: false }, anchor, tag)
            }
            Event::Alias { anchor_id, .. } => (self.expand(anchor_id)?, 0, None),
            _ => return Ok(()),
        };
        // `!Ref a` and `!Sub a` are different things.
        if let Some(tag) = tag {
            node.value = Record::from_unique(vec![(tag.into(), node.value)]).into();
        }
        if anchor != 0 {
            self.anchors.insert(anchor, node.clone());
        }
        match self.open.last_mut() {
            Some(parent) => parent.children.push(node),
            None => self.documents.push(node.value),
        }
        Ok(())
    }

    fn expand(&mut self, anchor: usize) -> Result<Node, String> {
        let node = self.anchors.get(&anchor).ok_or("an alias stands inside its own anchor")?;
        self.written += 1;
        self.expanded += node.weight;
        if self.written + self.expanded > ALWAYS_ALLOWED.max(self.written * GROWTH) {
            return Err(format!("its aliases expand past the limit of {GROWTH} times its size"));
        }
        self.check_depth(node.height).map(|()| node.clone())
    }

    fn check_depth(&self, below: usize) -> Result<(), String> {
        if self.open.len() + below > DEEPEST {
            Err(format!("nested deeper than the limit of {DEEPEST}"))
        } else {
            Ok(())
        }
    }
}

/// A number stays text unless it would be spelt the same again, so `1.10` and `0755` are kept.
fn plain(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        _ => number::parse(text)
            .filter(|n| number::is_spelt(n, text))
            .map_or_else(|| text.into(), Value::Number),
    }
}

fn map(children: Vec<Node>) -> Result<Record, String> {
    let (mut own, mut merged) = (IndexMap::<Text, Value>::new(), Vec::new());
    let mut children = children.into_iter();
    while let (Some(key), Some(Node { value, .. })) = (children.next(), children.next()) {
        if key.is_merge_key {
            merged.extend(if let Value::List(maps) = value { maps } else { vec![value] });
        } else if matches!(key.value, Value::List(_) | Value::Map(_)) {
            return Err("the map that ends here has a key that is not text; is it a template?".into());
        } else if own.insert(key.value.to_string().into(), value).is_some() {
            return Err(format!(
                "the map that ends here has the key {} twice",
                quote(&key.value.to_string())
            ));
        }
    }
    for other in merged {
        let Value::Map(other) = other else { return Err("`<<` takes a map, or a list of them".into()) };
        other.into_iter().for_each(|(key, value)| _ = own.entry(key).or_insert(value));
    }
    Ok(Record::from_unique(own.into_iter().collect()))
}
