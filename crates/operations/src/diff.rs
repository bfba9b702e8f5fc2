//! One object's change, as a unified diff of its YAML.

use std::time::Duration;

use hub_core::api::placement::ObjectRef;
use serde_json::{Value, json};
use similar::TextDiff;

/// After that, the rest of a diff is right but no longer the shortest.
const PATIENCE: Duration = Duration::from_millis(200);
/// Some tools keep a copy of the whole object in an annotation.
const SECRET_PARTS: [&str; 3] = ["/data", "/stringData", "/metadata/annotations"];

pub fn of(object: &ObjectRef, old: Option<&Value>, new: Option<&Value>) -> String {
    let Some(new) = new else { return format!("- {object}\n") };
    let (mut shown_old, mut shown_new) = (old.cloned(), new.clone());
    if object.group.is_empty() && object.kind == "Secret" {
        shown_old.iter_mut().for_each(|shown| redact(shown, Some(new), "before"));
        redact(&mut shown_new, old, "after");
    }
    let yaml = |value: &Value| serde_saphyr::to_string(value).unwrap_or_else(|_| format!("{value:#}\n"));
    let (old_text, new_text) = (shown_old.as_ref().map(yaml).unwrap_or_default(), yaml(&shown_new));
    let lines = TextDiff::configure()
        .timeout(PATIENCE)
        .diff_lines(&old_text, &new_text)
        .unified_diff()
        .context_radius(2)
        .to_string();
    let lines: String = lines
        .lines()
        .skip(1)
        .map(|line| format!("    {}\n", if line.starts_with("@@") { "..." } else { line }))
        .collect();
    format!("{} {object}\n{lines}", if old.is_some() { '~' } else { '+' })
}

/// A value that differs from the other side's is marked, so that the change still shows.
fn redact(secret: &mut Value, other: Option<&Value>, side: &str) {
    for part in SECRET_PARTS {
        let other = other.and_then(|other| other.pointer(part)).unwrap_or(&Value::Null);
        let hide = |value: &mut Value, other: &Value| {
            *value = json!(if value == other { "***".to_owned() } else { format!("*** ({side})") })
        };
        match secret.pointer_mut(part) {
            Some(Value::Object(entries)) => {
                entries.iter_mut().for_each(|(key, value)| hide(value, &other[key]))
            }
            Some(odd) => hide(odd, other),
            None => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secrets_change_shows_and_its_values_do_not() {
        let secret = |value: &str| json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "data": {"a": "c2FtZQ", "b": value}});
        let (old, new) = (secret("b2xk"), secret("bmV3"));
        for diff in
            [of(&ObjectRef::of(&old), Some(&old), Some(&new)), of(&ObjectRef::of(&old), None, Some(&new))]
        {
            assert!(
                diff.contains("(after)")
                    && ["c2FtZQ", "b2xk", "bmV3"].iter().all(|value| !diff.contains(value)),
                "{diff}"
            );
        }
    }
}
