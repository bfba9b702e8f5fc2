use std::collections::BTreeMap;

use kube::core::{Selector, SelectorExt};

use crate::api::cluster_set::{ManagedClusterSetSpec, SetStatus};
use crate::conditions::Condition;
use crate::{Object, Record, Refusal};

/// A ManagedClusterSet.
#[derive(Clone, Debug, PartialEq)]
pub struct ClusterSet {
    pub spec: ManagedClusterSetSpec,
    pub conditions: Vec<Condition>,
    selector: Result<Option<Selector>, String>,
}

impl Record for ClusterSet {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let (spec, status): (ManagedClusterSetSpec, SetStatus) = object.spec_and_status()?;
        Ok(Self {
            selector: spec.cluster_selector.compile(object.name()),
            spec,
            conditions: status.conditions,
        })
    }
}

impl ClusterSet {
    /// Whether a cluster with these labels is in the set. Fails for a malformed selector.
    pub fn contains(&self, labels: &BTreeMap<String, String>) -> Result<bool, &str> {
        Ok(self
            .selector
            .as_ref()
            .map_err(String::as_str)?
            .as_ref()
            .is_some_and(|wanted| wanted.matches(labels)))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::api::cluster_set::SET_LABEL;

    fn contains(selector: Value, set_label: &str) -> Result<bool, String> {
        let object = json!({"metadata": {"name": "prod"}, "spec": {"clusterSelector": selector}});
        let set = ClusterSet::read(&serde_json::from_value(object).unwrap()).unwrap();
        set.contains(&[(SET_LABEL.to_owned(), set_label.to_owned())].into()).map_err(str::to_owned)
    }

    #[test]
    fn an_exclusive_set_has_the_clusters_that_name_it() {
        assert_eq!((contains(json!({}), "prod"), contains(json!({}), "dev")), (Ok(true), Ok(false)));
    }

    #[test]
    fn an_empty_selector_matches_all_and_an_absent_one_none() {
        let by = |labels| contains(json!({"selectorType": "LabelSelector", "labelSelector": labels}), "prod");
        assert_eq!((by(json!({})), by(Value::Null)), (Ok(true), Ok(false)));
        assert!(by(json!({"matchExpressions": [{"key": "a", "operator": "NotIn"}]})).is_err());
    }
}
