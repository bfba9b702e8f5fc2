//! `ignoreFields`: the parts of a manifest that the member may keep different.
//!
//! An apply that just left such a field out would remove it if nobody else has set it since. So one that the
//! agent still owns is sent with its live value, and only one that it has lost is left out.

use hub_core::Refusal;
use hub_core::api::work::{IgnoreCondition, IgnoreField};
use serde_json::Value;

use super::jsonpath;
use crate::expression::{Evaluator, Failure};

/// What tells the items of Kubernetes' lists apart, the surest first.
const LIST_KEYS: [&str; 9] =
    ["mountPath", "devicePath", "containerPort", "name", "port", "type", "ip", "topologyKey", "uid"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Key(String),
    Index(usize),
}

/// A field of the manifest.
pub type Path = Vec<Step>;

#[derive(Default)]
pub struct Ignored {
    /// Sent on creation only.
    pub once_present: Vec<Path>,
    /// Sent with each new manifest, and not repaired.
    pub once_changed: Vec<Path>,
}

pub async fn resolve(
    evaluator: &Evaluator,
    rules: &[IgnoreField],
    manifest: &Value,
) -> Result<Ignored, Refusal> {
    let refuse =
        |why: String| Refusal::new("AppliedManifestSSAIgnoreFieldError", format!("ignoreFields: {why}"));
    let mut ignored = Ignored::default();
    for rule in rules {
        let mut paths = by_path_or_pointer(rule, manifest).map_err(refuse)?;
        if !rule.jq_path_expressions.is_empty() {
            let found = evaluator.paths(rule.jq_path_expressions.clone(), manifest).await;
            for path in found.map_err(|(Failure::Expression(why) | Failure::Internal(why))| refuse(why))? {
                paths.extend(from_jq(&path, manifest).map_err(refuse)?);
            }
        }
        if paths.iter().any(names_the_object) {
            return Err(refuse("it covers the object's own apiVersion, kind, name or namespace".to_owned()));
        }
        match rule.condition {
            IgnoreCondition::OnSpokePresent => ignored.once_present.extend(paths),
            IgnoreCondition::OnSpokeChange => ignored.once_changed.extend(paths),
        }
    }
    Ok(ignored)
}

fn by_path_or_pointer(rule: &IgnoreField, manifest: &Value) -> Result<Vec<Path>, String> {
    let mut parts = Vec::new();
    for path in &rule.json_paths {
        parts.extend(jsonpath::query(manifest, path)?);
    }
    for pointer in &rule.json_pointers {
        if !pointer.starts_with('/') {
            return Err(format!("the JSON pointer {pointer:?} does not start with a slash"));
        }
        parts.extend(manifest.pointer(pointer));
    }
    Ok(parts.into_iter().filter_map(|part| locate(manifest, part)).collect())
}

/// Where in `whole` this very value lies.
fn locate(whole: &Value, part: &Value) -> Option<Path> {
    let below = |step: Step, inner| locate(inner, part).map(|rest| [step].into_iter().chain(rest).collect());
    match whole {
        _ if std::ptr::eq(whole, part) => Some(Vec::new()),
        Value::Object(fields) => fields.iter().find_map(|(key, inner)| below(Step::Key(key.clone()), inner)),
        Value::Array(items) => items.iter().enumerate().find_map(|(at, inner)| below(Step::Index(at), inner)),
        _ => None,
    }
}

/// None if the manifest has no such field.
fn from_jq(steps: &[Value], manifest: &Value) -> Result<Option<Path>, String> {
    let mut part = Some(manifest);
    for step in steps {
        part = match (step, step.as_i64()) {
            (Value::String(key), _) => part.and_then(|part| part.get(key)),
            (_, Some(index)) => part.and_then(Value::as_array).and_then(|items| {
                let from_start = if index < 0 { index + i64::try_from(items.len()).ok()? } else { index };
                items.get(usize::try_from(from_start).ok()?)
            }),
            _ => return Err("a jq path may hold keys and indexes, but no slice".to_owned()),
        };
    }
    Ok(part.and_then(|part| locate(manifest, part)))
}

fn names_the_object(path: &Path) -> bool {
    match &path[..] {
        [] => true,
        [Step::Key(key)] => ["apiVersion", "kind", "metadata"].contains(&key.as_str()),
        [Step::Key(outer), Step::Key(key)] => outer == "metadata" && (key == "name" || key == "namespace"),
        _ => false,
    }
}

/// The manifest, in which each of `paths` is as in `owned`, or is left out if it is not in there.
///
/// A list or a map that the server does not merge changes owners as a whole, and is sent as a whole. So where the
/// agent has lost what a field is in, the field is as in `live`.
pub fn yielded<'a>(
    manifest: &Value,
    paths: impl Iterator<Item = &'a Path>,
    [owned, live]: [&Value; 2],
) -> Value {
    let mut paths: Vec<_> = paths.collect();
    paths.sort_unstable();
    paths.dedup();
    let mut result = manifest.clone();
    // Backwards, so that removing an item of a list moves none that is still to come.
    for path in paths.into_iter().rev() {
        let Some((last, outer)) = path.split_last() else { continue };
        let parent = outer.iter().try_fold(&mut result, |part, step| match step {
            Step::Key(key) => part.get_mut(key),
            Step::Index(at) => part.get_mut(at),
        });
        let source = if counterpart(manifest, owned, outer).is_some() { owned } else { live };
        match (parent, last, counterpart(manifest, source, path).cloned()) {
            (Some(Value::Object(fields)), Step::Key(key), Some(live)) => fields.insert(key.clone(), live),
            (Some(Value::Object(fields)), Step::Key(key), None) => fields.remove(key),
            (Some(Value::Array(items)), Step::Index(at), live) if *at < items.len() => {
                items.splice(*at..=*at, live).next()
            }
            _ => None,
        };
    }
    result
}

/// The field of `other` that `path` is in `manifest`. The member may have added items to a list, or moved them.
fn counterpart<'a>(mut manifest: &Value, mut other: &'a Value, path: &[Step]) -> Option<&'a Value> {
    for step in path {
        (manifest, other) = match step {
            Step::Key(key) => (manifest.get(key)?, other.get(key)?),
            Step::Index(at) => {
                let (item, siblings) = (manifest.get(at)?, manifest.as_array()?);
                let is_unique = |key: &&&str| {
                    item.get(**key).is_some_and(|value| {
                        siblings.iter().filter(|each| each[**key] == *value).count() == 1
                    })
                };
                let twin = match LIST_KEYS.iter().find(is_unique) {
                    Some(key) => other.as_array()?.iter().find(|each| each[*key] == item[*key]),
                    None => other.get(at),
                };
                (item, twin?)
            }
        };
    }
    Some(other)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn manifest() -> Value {
        json!({"spec": {"replicas": 3, "containers": [{"name": "a", "image": "a:1"}, {"name": "b", "image": "b:1"}]}})
    }

    fn sent(rule: Value, owned: Value) -> Value {
        let paths = by_path_or_pointer(&serde_json::from_value(rule).unwrap(), &manifest()).unwrap();
        yielded(&manifest(), paths.iter(), [&owned; 2])["spec"].take()
    }

    #[test]
    fn an_ignored_field_keeps_its_live_value_while_it_is_ours_and_is_left_out_once_it_is_not() {
        let rule = json!({"jsonPaths": [".spec.replicas"], "jsonPointers": ["/spec/absent"]});
        assert_eq!(sent(rule.clone(), json!({"spec": {"replicas": 2}}))["replicas"], 2);
        assert_eq!(sent(rule, json!({"spec": {}})).get("replicas"), None);
    }

    #[test]
    fn items_of_a_list_are_matched_by_their_key() {
        let owned = json!({"spec": {"containers": [{"name": "b", "image": "b:0"}, {"name": "a"}]}});
        let images = sent(json!({"jsonPaths": [".spec.containers[*].image"]}), owned);
        assert_eq!(images["containers"], json!([{"name": "a"}, {"name": "b", "image": "b:0"}]));
        let both =
            json!({"jsonPointers": ["/spec/containers/0", "/spec/containers/1", "/spec/containers/0"]});
        assert_eq!(sent(both, Value::Null)["containers"], json!([]));
    }

    #[test]
    fn a_jq_path_may_count_from_the_end_or_lead_nowhere() {
        let path = |steps: Value| from_jq(steps.as_array().unwrap(), &manifest());
        assert_eq!(path(json!(["spec", "containers", -1])).unwrap().unwrap().last(), Some(&Step::Index(1)));
        assert_eq!(path(json!(["spec", "volumes", 0])), Ok(None));
        assert!(path(json!(["spec", "containers", {"start": 0}])).is_err());
    }

    #[test]
    fn a_field_of_a_list_that_the_member_has_taken_whole_keeps_the_members_value() {
        let routes = |weight| json!({"spec": {"routes": [{"host": "a", "weight": weight}]}});
        let path = from_jq(json!(["spec", "routes", 0, "weight"]).as_array().unwrap(), &routes(1)).unwrap();
        assert_eq!(yielded(&routes(1), path.iter(), [&json!({"spec": {}}), &routes(9)]), routes(9));
    }
}
