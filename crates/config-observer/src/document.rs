//! The observed config as a JSON document. A path has dots between its keys.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

pub fn get<'a>(document: &'a Value, path: &str) -> Option<&'a Value> {
    path.split('.').try_fold(document, |value, key| value.as_object()?.get(key))
}

/// Whatever is in the way and is no object gives way.
pub fn set(document: &mut Value, path: &str, value: Value) {
    let place = path.split('.').fold(document, |parent, key| {
        if !parent.is_object() {
            *parent = json!({});
        }
        &mut parent[key]
    });
    *place = value;
}

/// A document with these values, but for the absent ones.
pub fn of<'a>(entries: impl IntoIterator<Item = (&'a str, Option<Value>)>) -> Value {
    let mut document = json!({});
    for (path, value) in entries {
        value.into_iter().for_each(|value| set(&mut document, path, value));
    }
    document
}

/// Only these paths, with no empty parents.
pub fn prune(document: &Value, paths: &[&str]) -> Value {
    of(paths.iter().map(|path| (*path, get(document, path).cloned())))
}

pub fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

/// Merges fragments key by key. Where they disagree, `previous` stands, and the path is returned.
pub fn merge(fragments: &[Value], previous: &Value) -> (Value, Vec<String>) {
    let mut conflicts = Vec::new();
    let merged = merge_at("", &Vec::from_iter(fragments), Some(previous), &mut conflicts);
    (merged.unwrap_or_else(|| json!({})), conflicts)
}

fn merge_at(
    path: &str,
    offers: &[&Value],
    previous: Option<&Value>,
    conflicts: &mut Vec<String>,
) -> Option<Value> {
    let filled: Vec<_> = offers.iter().copied().filter(|offer| !is_empty(offer)).collect();
    let Some(first) = filled.first() else {
        return offers.first().copied().cloned();
    };
    if filled.iter().all(|offer| offer.is_object()) {
        let keys: BTreeSet<_> =
            filled.iter().filter_map(|offer| offer.as_object()).flat_map(Map::keys).collect();
        let fields = keys.into_iter().filter_map(|key| {
            let offers: Vec<_> = filled.iter().filter_map(|offer| offer.get(key)).collect();
            let previous = previous.and_then(|previous| previous.get(key));
            Some((key.clone(), merge_at(&below(path, key), &offers, previous, conflicts)?))
        });
        return Some(Value::Object(fields.collect()));
    }
    if filled.iter().all(|offer| offer == first) {
        return Some((*first).clone());
    }
    conflicts.push(path.to_owned());
    previous.cloned()
}

/// A line for each path that differs, without the credentials in URLs.
pub fn diff(old: &Value, new: &Value) -> String {
    let (old, new) = (leaves("", old), leaves("", new));
    let paths: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let line = |path: &String| {
        let (from, to) = (old.get(path).copied(), new.get(path).copied());
        (from != to).then(|| format!("{path}: {}", describe_change(from, to)))
    };
    paths.into_iter().filter_map(line).collect::<Vec<_>>().join("\n")
}

/// A long list shows only what came and went.
fn describe_change(from: Option<&Value>, to: Option<&Value>) -> String {
    if let (Some(Value::Array(from)), Some(Value::Array(to))) = (from, to) {
        let only = |sign, these: &[Value], those: &[Value]| -> Vec<_> {
            let only = these.iter().filter(|item| !those.contains(item));
            only.map(|item| format!("{sign}{}", redacted(item))).collect()
        };
        let changes = [only('-', from, to), only('+', to, from)].concat();
        return if changes.is_empty() { "reordered".to_owned() } else { changes.join(" ") };
    }
    let shown = |value: Option<&Value>| value.map_or("absent".to_owned(), redacted);
    format!("{} -> {}", shown(from), shown(to))
}

/// A password may itself hold `@` or `/`, and the scheme may be missing, so all up to the last `@` goes.
fn redacted(value: &Value) -> String {
    let text = value.to_string();
    text.rsplit_once('@').map_or_else(|| text.clone(), |(_, host)| format!("\"***@{host}"))
}

fn leaves<'a>(path: &str, value: &'a Value) -> BTreeMap<String, &'a Value> {
    match value.as_object() {
        Some(fields) => fields.iter().flat_map(|(key, value)| leaves(&below(path, key), value)).collect(),
        None => [(path.to_owned(), value)].into(),
    }
}

fn below(path: &str, key: &str) -> String {
    if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pruning_copies_only_listed_paths_and_leaves_no_empty_parent() {
        let document = json!({"a": {"b": 1, "c": 2}, "d": 3});
        assert_eq!(prune(&document, &["a.b", "x.y", "d.e"]), json!({"a": {"b": 1}}));
    }

    #[test]
    fn an_empty_value_survives_only_where_nobody_else_has_one() {
        let fragments = [json!({"a": "", "b": [], "c": ["x"]}), json!({"a": "1", "c": ["x"]})];
        assert_eq!(merge(&fragments, &json!({})), (json!({"a": "1", "b": [], "c": ["x"]}), vec![]));
    }

    #[test]
    fn a_list_against_an_object_is_a_conflict() {
        let fragments = [json!({"a": {"b": ["x"]}}), json!({"a": {"b": {"c": "x"}, "d": "1"}})];
        assert_eq!(merge(&fragments, &json!({})), (json!({"a": {"d": "1"}}), vec!["a.b".to_owned()]));
    }

    #[test]
    fn a_diff_shows_a_changed_password_without_showing_it() {
        for (old, new) in
            [("http://u:old@proxy:80", "http://u:n@w/x@proxy:80"), ("u:old@proxy:80", "u:new@proxy:80")]
        {
            let changes =
                diff(&json!({"p": {"URL": old}, "same": 1}), &json!({"p": {"URL": new}, "same": 1}));
            assert_eq!(changes, r#"p.URL: "***@proxy:80" -> "***@proxy:80""#);
        }
        assert_eq!(
            diff(&json!({"g": ["a", "b"]}), &json!({"g": ["b", "c"], "n": 1})),
            "g: -\"a\" +\"c\"\nn: absent -> 1"
        );
    }
}
