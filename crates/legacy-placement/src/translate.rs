//! The current placement that does what a legacy one does.

use hub_core::api::legacy::{LegacySpec, LegacyTerm};
use hub_core::api::placement::MEMBER_NAME_LABEL;
use hub_core::records::Labels;
use hub_core::selector;
use kube::core::SelectorExt;
use serde_json::{Value, json};

/// Annotation of a current placement: the UID of the legacy one that steers it. Any other value sets it free.
pub const SOURCE_ANNOTATION: &str = "fleethub.dev/legacy-source";

/// Its value on a placement that has been migrated.
pub const MIGRATED: &str = "migrated";

/// Which clusters a legacy placement wants.
#[derive(Debug, PartialEq)]
pub enum Clusters<'a> {
    All,
    Named(Vec<&'a str>),
    Labelled(&'a [LegacyTerm]),
}

impl<'a> Clusters<'a> {
    pub fn of(spec: &'a LegacySpec) -> Self {
        let Some(policy) = &spec.policy else { return Self::All };
        match policy.affinity.as_ref().and_then(|affinity| affinity.cluster_affinity.as_ref()) {
            _ if !policy.cluster_names.is_empty() => {
                Self::Named(policy.cluster_names.iter().map(String::as_str).collect())
            }
            None => Self::All,
            Some(affinity) if affinity.cluster_selector_terms.is_empty() => Self::Named(Vec::new()),
            Some(affinity) => Self::Labelled(&affinity.cluster_selector_terms),
        }
    }

    /// Turns labels into the names that have them now. A cluster that stops matching then changes the policy, and
    /// so loses the objects, as it did under the legacy API.
    pub fn resolve(self, fleet: &[(&'a str, &Labels)]) -> Result<Self, String> {
        let Self::Labelled(terms) = self else { return Ok(self) };
        let selectors = terms
            .iter()
            .map(|term| selector::compile(Some(&term.label_selector)))
            .collect::<Result<Vec<_>, _>>()?;
        let matching =
            fleet.iter().filter(|(_, labels)| selectors.iter().any(|selector| selector.matches(labels)));
        let mut names: Vec<_> = matching.map(|(name, _)| *name).collect();
        names.sort_unstable();
        Ok(Self::Named(names))
    }
}

/// The spec of the current placement. The legacy API knows neither taints nor pacing.
pub fn translate(spec: &LegacySpec, clusters: &Clusters) -> Value {
    let by_name = |requirement: Value| json!([{"labelSelector": {"matchExpressions": [requirement]}}]);
    let terms = match clusters {
        Clusters::All => None,
        Clusters::Named(names) if names.is_empty() => {
            Some(by_name(json!({"key": MEMBER_NAME_LABEL, "operator": "DoesNotExist"})))
        }
        Clusters::Named(names) => {
            Some(by_name(json!({"key": MEMBER_NAME_LABEL, "operator": "In", "values": names})))
        }
        Clusters::Labelled(terms) => Some(json!(terms)),
    };
    let mut policy = json!({"placementType": "PickAll", "tolerations": [{"operator": "Exists"}]});
    if let Some(terms) = terms {
        policy["affinity"]["clusterAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["clusterSelectorTerms"] =
            terms;
    }
    let at_once = json!({"maxUnavailable": "100%", "maxSurge": "100%", "unavailablePeriodSeconds": 0});
    json!({"resourceSelectors": spec.resource_selectors, "policy": policy, "strategy": {"rollingUpdate": at_once}})
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(policy: Value) -> String {
        let spec = serde_json::from_value(json!({"resourceSelectors": [], "policy": policy})).unwrap();
        let labels = ["prod", "test", "dev"].map(|env| Labels::from([("env".to_owned(), env.to_owned())]));
        let fleet = [("c", &labels[0]), ("b", &labels[1]), ("a", &labels[2])];
        format!("{:?}", Clusters::of(&spec).resolve(&fleet).unwrap())
    }

    fn affinity(envs: &[&str]) -> Value {
        let terms: Vec<_> =
            envs.iter().map(|env| json!({"labelSelector": {"matchLabels": {"env": env}}})).collect();
        json!({"clusterAffinity": {"clusterSelectorTerms": terms}})
    }

    #[test]
    fn names_win_over_terms_and_no_terms_select_none() {
        assert_eq!([chosen(Value::Null), chosen(json!({}))], ["All"; 2]);
        assert_eq!(chosen(json!({"affinity": affinity(&["prod", "test"])})), r#"Named(["b", "c"])"#);
        assert_eq!(
            chosen(json!({"affinity": affinity(&["prod"]), "clusterNames": ["a"]})),
            r#"Named(["a"])"#
        );
        assert_eq!(chosen(json!({"affinity": affinity(&[])})), "Named([])");
    }
}
