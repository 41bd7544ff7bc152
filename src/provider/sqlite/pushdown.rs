//! A filter as a `WHERE` clause that lets SQLite use its indexes.
//!
//! The matcher still sees every row that comes back, so the clause may let through too much. It must let through
//! every row that could match or be undecided, and SQL's equality is not ours: here `8080` equals `'8080'`.

use std::cmp::Ordering;

use rusqlite::types::Value as Sql;

use super::BLOB_MARK;
use super::schema::{Relation, RelationKind, identifier};
use crate::state::filter::{Condition, Test};
use crate::state::{Filter, Kind, Value, number, secret};

/// Well below SQLite's limits on parameters and on the depth of an expression.
const MOST_OPERANDS: usize = 500;
const MOST_TESTS: usize = 12;

pub(super) fn condition(filter: &Filter, relation: &Relation) -> (String, Vec<Sql>) {
    let usable = |condition: &&Condition| {
        let column = condition.path.as_str();
        relation.kind != RelationKind::Virtual
            && relation.columns.iter().any(|name| name == column)
            && condition.kind.is_untyped()
    };
    let tests =
        filter.conditions.iter().filter(usable).flat_map(|condition| {
            condition.tests.iter().filter_map(|test| clause(test, condition, relation))
        });
    let (clauses, parameters): (Vec<String>, Vec<Vec<Sql>>) = tests.take(MOST_TESTS).unzip();
    if clauses.is_empty() {
        return Default::default();
    }
    (format!(" WHERE ({})", clauses.join(") AND (")), parameters.concat())
}

fn clause(test: &Test, condition: &Condition, relation: &Relation) -> Option<(String, Vec<Sql>)> {
    let name = condition.path.as_str();
    let column = format!("t.{}", identifier(name));
    match test {
        Test::Exists(true) => Some((format!("{column} IS NOT NULL"), vec![])),
        Test::Exists(false) => Some((format!("{column} IS NULL"), vec![])),
        // A test on a secret is undecided, and leaving its row out would decide it.
        _ if can_be_secret(name, relation) => None,
        Test::OneOf(values) if values.len() <= MOST_OPERANDS => {
            let forms = values.iter().map(stored_forms).collect::<Option<Vec<_>>>()?.concat();
            let null =
                if values.contains(&Value::Null) { format!(" OR {column} IS NULL") } else { String::new() };
            Some((format!("{column} IN ({}){null}", vec!["?"; forms.len()].join(",")), forms))
        }
        // In a view, a column's affinity may not be that of its values.
        Test::Order { bound: Value::Number(bound), side, .. }
            if relation.kind == RelationKind::Table && condition.kind == Kind::Plain =>
        {
            let bound = bound
                .as_i64()
                .map(Sql::Integer)
                .or(bound.is_f64().then(|| Sql::Real(number::float(bound))))?;
            let operator = if *side == Ordering::Greater { ">=" } else { "<=" };
            // Null, text and infinity are the matcher's to judge. Text sorts above every number.
            let others =
                format!("{column} IS NULL OR {column} >= '' OR {column} > 1e308 OR {column} < -1e308");
            Some((format!("{column} {operator} ? OR {others}"), vec![bound]))
        }
        _ => None,
    }
}

fn can_be_secret(column: &str, relation: &Relation) -> bool {
    secret::is_secret_name(column)
        || (secret::may_be_hidden(column) && relation.columns.iter().any(|name| secret::is_context(name)))
}

/// Every stored value that could equal `wanted`; `None` if they cannot be listed.
fn stored_forms(wanted: &Value) -> Option<Vec<Sql>> {
    let mut forms = Vec::new();
    let numeric = match wanted {
        Value::Null => None,
        Value::Bool(flag) => {
            forms.push(Sql::Text(flag.to_string()));
            Some(u8::from(*flag).into())
        }
        Value::Number(n) => {
            forms.extend([Sql::Text(number::spell(n)), Sql::Text(n.to_string())]);
            Some(n.clone())
        }
        Value::Text(text) => {
            // These may be our spelling of something that is stored otherwise.
            let is_ours = text.contains("\\x") || text.starts_with(BLOB_MARK) || text.ends_with("Infinity");
            if is_ours || secret::looks_secret(text) {
                return None;
            }
            forms.push(Sql::Text(text.to_string()));
            number::parse(text)
        }
        _ => return None,
    };
    if let Some(n) = numeric {
        forms.extend(n.as_i64().map(Sql::Integer));
        forms.push(Sql::Real(number::float(&n)));
    }
    Some(forms)
}
