//! The fields that we read of OpenShift's objects.

use std::collections::{BTreeMap, BTreeSet};

use hub_core::api::controller_manager::{Proxy, TlsProfile};
use hub_core::{Object, Record, Refusal};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::document;
use crate::inputs::{Cloud, Gates};

struct Fields<'a>(&'a Object, Value);

impl<'a> Fields<'a> {
    fn of(object: &'a Object) -> Result<Self, Refusal> {
        Ok(Self(object, object.parse()?))
    }

    /// An absent field has its default. The error quotes no value, which could hold a password.
    fn at<T: DeserializeOwned + Default>(&self, path: &str) -> Result<T, Refusal> {
        let value = document::get(&self.1, path).filter(|value| !value.is_null());
        let read = value.map(T::deserialize).transpose();
        Ok(read
            .map_err(|_| Refusal::new("Unreadable", format!("{} has a malformed {path}", self.0.key())))?
            .unwrap_or_default())
    }
}

#[derive(Clone, PartialEq)]
pub struct Operator {
    pub observed: Value,
    pub overrides: Value,
    pub is_managed: bool,
    /// Those that nodes run.
    pub revisions: BTreeSet<i64>,
    pub conditions: Vec<Value>,
}

impl Record for Operator {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let fields = Fields::of(object)?;
        let (observed, nodes): (Value, Vec<Value>) =
            (fields.at("spec.observedConfig")?, fields.at("status.nodeStatuses")?);
        Ok(Self {
            observed: if observed.is_object() { observed } else { json!({}) },
            overrides: fields.at("spec.unsupportedConfigOverrides")?,
            is_managed: !["Unmanaged", "Removed"]
                .contains(&fields.at::<String>("spec.managementState")?.as_str()),
            revisions: nodes
                .iter()
                .filter_map(|node| node["currentRevision"].as_i64())
                .filter(|number| *number != 0)
                .collect(),
            conditions: fields.at("status.conditions")?,
        })
    }
}

#[derive(Clone, PartialEq)]
pub struct Infrastructure {
    pub name: String,
    pub cloud: Cloud,
}

impl Record for Infrastructure {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let fields = Fields::of(object)?;
        let config: (String, String) =
            (fields.at("spec.cloudConfig.name")?, fields.at("spec.cloudConfig.key")?);
        let cloud = Cloud {
            platform: fields.at("status.platform")?,
            status: fields.at("status.platformStatus")?,
            config: (!config.0.is_empty()).then_some(config),
        };
        Ok(Self { name: fields.at("status.infrastructureName")?, cloud })
    }
}

/// By release.
#[derive(Clone, PartialEq)]
pub struct FeatureGate(pub BTreeMap<String, Gates>);

impl Record for FeatureGate {
    fn read(object: &Object) -> Result<Self, Refusal> {
        #[derive(Deserialize)]
        struct Named {
            name: String,
        }
        #[derive(Deserialize)]
        struct Entry {
            version: String,
            enabled: Option<Vec<Named>>,
            disabled: Option<Vec<Named>>,
        }
        let named =
            |list: Option<Vec<Named>>, is_on| list.into_iter().flatten().map(move |gate| (gate.name, is_on));
        let gates = |entry: Entry| {
            (entry.version, named(entry.disabled, false).chain(named(entry.enabled, true)).collect())
        };
        // Of equal keys a map takes the last, so the first entry and the enabled gate win.
        Ok(Self(
            Fields::of(object)?
                .at::<Vec<Entry>>("status.featureGates")?
                .into_iter()
                .rev()
                .map(gates)
                .collect(),
        ))
    }
}

#[derive(Clone, PartialEq)]
pub struct Network {
    pub pods: Vec<String>,
    pub services: Vec<String>,
}

impl Record for Network {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let fields = Fields::of(object)?;
        let pods: Vec<Value> = fields.at("status.clusterNetwork")?;
        Ok(Self {
            pods: pods.iter().map(|entry| entry["cidr"].as_str().unwrap_or_default().to_owned()).collect(),
            services: fields.at("status.serviceNetwork")?,
        })
    }
}

/// The latency profile.
#[derive(Clone, PartialEq)]
pub struct Node(pub String);

impl Record for Node {
    fn read(object: &Object) -> Result<Self, Refusal> {
        Fields::of(object)?.at("spec.workerLatencyProfile").map(Self)
    }
}

/// Only the status has the cluster's own addresses in `noProxy`.
#[derive(Clone, PartialEq)]
pub struct ProxyStatus(pub Proxy);

impl Record for ProxyStatus {
    fn read(object: &Object) -> Result<Self, Refusal> {
        Fields::of(object)?.at("status").map(Self)
    }
}

#[derive(Clone, PartialEq)]
pub struct ApiServer(pub TlsProfile);

impl Record for ApiServer {
    fn read(object: &Object) -> Result<Self, Refusal> {
        Fields::of(object)?.at("spec.tlsSecurityProfile").map(Self)
    }
}

/// The release that the cluster runs or moves to, if it says.
#[derive(Clone, PartialEq)]
pub struct ClusterVersion(pub Option<String>);

impl Record for ClusterVersion {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let status: Value = Fields::of(object)?.at("status")?;
        let mut versions = [&status["desired"], &status["history"][0]]
            .into_iter()
            .filter_map(|entry| entry["version"].as_str());
        Ok(Self(versions.find(|version| !version.is_empty()).map(str::to_owned)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read<R: Record>(mut body: Value) -> Result<R, Refusal> {
        body["metadata"] = json!({"name": "cluster"});
        R::read(&serde_json::from_str(&body.to_string()).unwrap())
    }

    #[test]
    fn a_releases_first_entry_counts_and_a_gate_in_both_lists_is_on() {
        let gate = json!([{"name": "A"}]);
        let entries =
            json!([{"version": "4", "enabled": gate, "disabled": gate}, {"version": "4", "disabled": gate}]);
        let FeatureGate(releases) = read(json!({"status": {"featureGates": entries}})).unwrap();
        assert_eq!(json!(releases), json!({"4": {"A": true}}));
    }

    #[test]
    fn the_proxy_comes_from_the_status_and_an_error_does_not_quote_it() {
        let ProxyStatus(proxy) =
            read(json!({"spec": {"httpProxy": "a"}, "status": {"noProxy": "b"}})).unwrap();
        assert_eq!(json!(proxy), json!({"noProxy": "b"}));
        let refusal = read::<ProxyStatus>(json!({"status": "u:hunter2@proxy"})).err().unwrap();
        assert_eq!(refusal.message, "cluster has a malformed status");
    }

    #[test]
    fn the_desired_version_outranks_the_history() {
        let version = |desired| {
            let status =
                json!({"desired": {"version": desired}, "history": [{"version": "2"}, {"version": "1"}]});
            read::<ClusterVersion>(json!({"status": status})).unwrap().0.unwrap()
        };
        assert_eq!(["3", ""].map(version), ["3", "2"]);
    }

    #[test]
    fn an_undecodable_observed_config_is_empty_and_revision_0_is_none() {
        let status = json!({"nodeStatuses": [{"currentRevision": 0}, {}]});
        let operator: Operator = read(json!({"spec": {"observedConfig": "x"}, "status": status})).unwrap();
        assert_eq!((operator.observed, operator.revisions.len()), (json!({}), 0));
    }
}
