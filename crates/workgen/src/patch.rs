//! Applies overrides to one manifest.

use hub_core::api::placement::{ObjectRef, OverrideType, PatchOperation};
use hub_core::overrides::{LABEL_VARIABLE, Override};
use hub_core::records::Labels;
use hub_core::{Key, Refusal};
use serde_json::{Value, json};

pub const FAILED: &str = "OverriddenFailed";
const NAME_VARIABLE: &str = "${MEMBER-CLUSTER-NAME}";

/// The overrides of one cluster.
pub struct Patcher<'a> {
    pub cluster: &'a str,
    pub labels: &'a Labels,
    /// Each with its snapshot's key, in order.
    pub overrides: Vec<(&'a Key, &'a Override)>,
}

#[derive(Debug, PartialEq)]
pub enum Patched {
    Untouched,
    Changed(Value),
    Deleted,
}

impl Patcher<'_> {
    pub fn patch(&self, object: &ObjectRef, manifest: &Value) -> Result<Patched, Refusal> {
        let selecting = self.overrides.iter().filter(|(_, content)| content.selects(object));
        let rules: Vec<_> = selecting
            .flat_map(|&(key, content)| content.rules_for(self.labels).map(move |rule| (key, content, rule)))
            .collect();
        if rules.is_empty() {
            return Ok(Patched::Untouched);
        }
        if rules.iter().any(|(.., rule)| rule.override_type == OverrideType::Delete) {
            return Ok(Patched::Deleted);
        }
        let mut manifest = manifest.clone();
        for (key, content, rule) in rules {
            let apply = || {
                rule.json_patch_overrides
                    .iter()
                    .try_for_each(|operation| self.apply(operation, &mut manifest))
            };
            let applied = content.flaw().map_or_else(apply, Err);
            applied.map_err(|why| {
                Refusal::new(FAILED, format!("the override {key} fails on {object}: {why}"))
            })?;
        }
        Ok(Patched::Changed(manifest))
    }

    fn apply(
        &self,
        PatchOperation { op, path, value }: &PatchOperation,
        manifest: &mut Value,
    ) -> Result<(), String> {
        let value = value.as_ref().map(|value| self.fill_in(value)).transpose()?;
        let operation = serde_json::from_value(json!({"op": op, "path": path, "value": value}))
            .map_err(|_| format!("{path} is not a JSON pointer"))?;
        json_patch::patch_unsafe(manifest, &[operation])
            .map_err(|_| format!("it has no place {path} to {}", json!(op).as_str().unwrap_or_default()))
    }

    fn fill_in(&self, value: &Value) -> Result<Value, String> {
        match value {
            Value::String(text) => self.substitute(text).map(Value::String),
            Value::Array(items) => items.iter().map(|item| self.fill_in(item)).collect(),
            Value::Object(map) => {
                map.iter().map(|(key, value)| Ok((self.substitute(key)?, self.fill_in(value)?))).collect()
            }
            plain => Ok(plain.clone()),
        }
    }

    fn substitute(&self, text: &str) -> Result<String, String> {
        let text = text.replace(NAME_VARIABLE, self.cluster);
        let mut pieces = text.split(LABEL_VARIABLE);
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (key, rest) = piece.split_once('}').ok_or("a variable lacks its closing brace")?;
            filled += self.labels.get(key).ok_or_else(|| format!("the cluster has no label {key}"))?;
            filled += rest;
        }
        Ok(filled)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rule(env: Option<&str>, op: &str, path: &str, value: Value) -> Value {
        let terms: Vec<_> =
            env.iter().map(|env| json!({"labelSelector": {"matchLabels": {"env": env}}})).collect();
        json!({"clusterSelector": {"clusterSelectorTerms": terms}, "jsonPatchOverrides": [{"op": op, "path": path, "value": value}]})
    }

    fn on(namespace: &str, kind: &str, name: &str, rules: &[Value]) -> (Key, Override) {
        let selectors = json!([{"group": "", "version": "v1", "kind": kind, "name": name}]);
        let spec = serde_json::from_value(
            json!({"resourceSelectors": selectors, "policy": {"overrideRules": rules}}),
        );
        let key = Key::within(namespace, "o-0");
        (key.clone(), Override::new(&key, spec.unwrap()).unwrap())
    }

    fn patch(
        overrides: &[(Key, Override)],
        label: (&str, &str),
        kind: &str,
        name: &str,
    ) -> Result<Patched, String> {
        let namespace = if kind == "Namespace" { "" } else { "app" };
        let manifest =
            json!({"apiVersion": "v1", "kind": kind, "metadata": {"namespace": namespace, "name": name}});
        let labels = [(label.0.to_owned(), label.1.to_owned())].into();
        let overrides = overrides.iter().map(|(key, content)| (key, content)).collect();
        let patcher = Patcher { cluster: "c1", labels: &labels, overrides };
        patcher.patch(&ObjectRef::of(&manifest), &manifest).map_err(|refusal| refusal.message)
    }

    fn field(patched: Result<Patched, String>, pointer: &str) -> Value {
        let Ok(Patched::Changed(manifest)) = patched else { panic!("{patched:?}") };
        manifest.pointer(pointer).unwrap().clone()
    }

    #[test]
    fn a_namespace_stands_for_its_content_and_later_rules_win() {
        let tier = "/metadata/labels/tier";
        let overrides = [
            on("", "Namespace", "app", &[rule(None, "add", "/metadata/labels", json!({"tier": "a"}))]),
            on(
                "app",
                "ConfigMap",
                "cfg",
                &[rule(None, "replace", tier, json!("b")), rule(Some("prod"), "replace", tier, json!("c"))],
            ),
        ];
        let cases = [
            ("prod", "ConfigMap", "cfg"),
            ("test", "ConfigMap", "cfg"),
            ("prod", "Namespace", "app"),
            ("prod", "Secret", "cfg"),
        ];
        assert_eq!(
            cases.map(|(env, kind, name)| field(patch(&overrides, ("env", env), kind, name), tier)),
            ["c", "b", "a", "a"]
        );
    }

    #[test]
    fn a_patch_that_finds_no_place_fails_by_name() {
        let fails = |op, path| {
            patch(
                &[on("", "Namespace", "app", &[rule(None, op, path, json!("1"))])],
                ("", ""),
                "Namespace",
                "app",
            )
            .unwrap_err()
        };
        assert_eq!(
            fails("replace", "/spec/replicas"),
            "the override o-0 fails on Namespace app: it has no place /spec/replicas to replace"
        );
        assert!(fails("add", "/metadata/labels/x").contains("no place"));
        let removal =
            [on("", "Namespace", "app", &[rule(None, "remove", "/metadata/namespace", Value::Null)])];
        assert_eq!(field(patch(&removal, ("", ""), "Namespace", "app"), "/metadata"), json!({"name": "app"}));
        assert!(fails("remove", "/spec").contains("takes no value"));
    }

    #[test]
    fn adding_a_map_replaces_the_one_that_was_there() {
        let add = |labels| rule(None, "add", "/metadata/labels", labels);
        let overrides = [on("", "Namespace", "app", &[add(json!({"a": "1"})), add(json!({"b": "2"}))])];
        assert_eq!(
            field(patch(&overrides, ("", ""), "Namespace", "app"), "/metadata/labels"),
            json!({"b": "2"})
        );
    }

    #[test]
    fn variables_are_filled_in_anywhere_in_a_value() {
        let with = |text: &str, label| {
            patch(
                &[on("app", "ConfigMap", "cfg", &[rule(None, "add", "/data", json!({text: [text]}))])],
                label,
                "ConfigMap",
                "cfg",
            )
        };
        let text = "${MEMBER-CLUSTER-NAME}.${MEMBER-CLUSTER-LABEL-KEY-topo.io/region}";
        assert_eq!(field(with(text, ("topo.io/region", "eu")), "/data"), json!({"c1.eu": ["c1.eu"]}));
        assert!(
            with(text, ("env", "prod")).unwrap_err().ends_with("the cluster has no label topo.io/region")
        );
        assert!(
            with("${MEMBER-CLUSTER-LABEL-KEY-env", ("env", "prod")).unwrap_err().contains("closing brace")
        );
    }

    #[test]
    fn delete_is_final_and_a_rule_without_a_selector_matches_no_cluster() {
        let broken = rule(None, "replace", "/nothing", json!(1));
        let delete = json!({"clusterSelector": {"clusterSelectorTerms": []}, "overrideType": "Delete"});
        let outcome =
            |rules: &[Value]| patch(&[on("app", "ConfigMap", "cfg", rules)], ("", ""), "ConfigMap", "cfg");
        assert_eq!(outcome(&[delete, broken]), Ok(Patched::Deleted));
        assert_eq!(outcome(&[json!({"overrideType": "Delete"})]), Ok(Patched::Untouched));
    }
}
