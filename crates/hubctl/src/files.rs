//! Reads objects from files as people save them.

use std::path::Path;

use anyhow::{Context, anyhow, ensure};
use serde::Deserialize;
use serde_json::{Map, Value};
use serde_saphyr::Spanned;

/// An object, and where it was found.
pub struct Found {
    pub origin: String,
    pub object: Value,
}

#[derive(Deserialize)]
#[serde(expecting = "a Kubernetes object")]
struct Document {
    items: Option<Vec<Spanned<Value>>>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

pub fn read(path: &Path) -> anyhow::Result<Vec<Found>> {
    let (name, bytes) = match path.to_str() {
        Some("-") => ("standard input".to_owned(), std::io::Read::bytes(std::io::stdin().lock()).collect()),
        _ => (path.display().to_string(), std::fs::read(path)),
    };
    parse(&name, &bytes.with_context(|| format!("cannot read {name}"))?)
}

fn parse(name: &str, mut bytes: &[u8]) -> anyhow::Result<Vec<Found>> {
    // No snippet, since the lines around a mistake may be a Secret's. No budget, since a large fleet exceeds it.
    let options = serde_saphyr::options! { with_snippet: false, budget: None, legacy_octal_numbers: true };
    let mut found = Vec::new();
    for document in serde_saphyr::read_with_options::<_, Spanned<Document>>(&mut bytes, options) {
        let document = document
            .map_err(|error| anyhow!("{name}:{}: {error}", error.location().map_or(1, |at| at.line())))?;
        let Document { items, mut rest } = document.value;
        let is_list = rest.get("kind").and_then(Value::as_str).is_some_and(|kind| kind.ends_with("List"));
        let objects = match items {
            Some(items) if is_list => items.into_iter().map(|item| (item.referenced, item.value)).collect(),
            items => {
                rest.extend(
                    items.map(|items| {
                        ("items".to_owned(), items.into_iter().map(|item| item.value).collect())
                    }),
                );
                vec![(document.referenced, rest.into())]
            }
        };
        for (at, object) in objects {
            let origin = format!("{name}:{}", at.line());
            ensure!(
                object["apiVersion"].is_string() && object["kind"].is_string(),
                "{origin}: an object needs apiVersion and kind"
            );
            found.push(Found { origin, object });
        }
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn origins(text: &str) -> Result<Vec<String>, String> {
        let found = parse("f", text.as_bytes()).map_err(|error| error.to_string())?;
        Ok(found
            .iter()
            .map(|found| format!("{} {}", found.origin, found.object["kind"].as_str().unwrap()))
            .collect())
    }

    #[test]
    fn documents_lists_and_json_are_read_with_their_lines() {
        let text = "\u{feff}# one\r\napiVersion: v1\r\nkind: A\r\n---\r\n---\r\nitems:\r\n- {apiVersion: v1, kind: B}\r\n- apiVersion: v1\r\n  kind: C\r\nkind: List\r\n";
        assert_eq!(origins(text).unwrap(), ["f:2 A", "f:7 B", "f:8 C"]);
        assert_eq!(origins("{\n\t\"apiVersion\": \"v1\",\n\t\"kind\": \"A\"\n}").unwrap(), ["f:1 A"]);
    }

    #[test]
    fn a_mistake_is_named_by_file_and_line_and_is_not_quoted() {
        let error = origins("apiVersion: v1\nkind: A\n---\npassword: hunter2\nkind: a: b\n").unwrap_err();
        assert!(error.starts_with("f:5: ") && !error.contains("hunter2"), "{error}");
        assert_eq!(origins("\nkind: A\n").unwrap_err(), "f:2: an object needs apiVersion and kind");
    }
}
