//! What a user asks of the fleet, and the random edits that change it.
//!
//! One placement is on every member and updates them one at a time. Another moves between members that it names.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::rig::MEMBERS;
use crate::manifests::{self, DEPLOYMENT, deployment};

/// Its pods never turn ready.
pub const BROKEN_IMAGE: &str = "app:broken";

/// A member, and an object's `namespace/name` there.
pub type Spot = (&'static str, String);

#[derive(Clone, Debug)]
pub struct Wishes {
    /// The placement that is everywhere, and its namespace.
    pub steady: String,
    pub moving: String,
    /// By `namespace/name`. Each edit writes a higher number than any before.
    values: BTreeMap<String, u32>,
    /// The value with which an override replaces that of `moving`'s settings.
    overridden: Option<u32>,
    image: String,
    names: BTreeSet<&'static str>,
    edits: u32,
}

pub enum Edit {
    Apply(Value),
    /// A kind, and a name.
    Delete(&'static str, String),
}

impl Wishes {
    pub fn new(seed: u64) -> Self {
        let (steady, moving) = (format!("steady-{seed}"), format!("moving-{seed}"));
        let values = [&steady, &moving].map(|namespace| (format!("{namespace}/settings"), 0)).into();
        Self {
            steady,
            moving,
            values,
            overridden: None,
            image: "app:0".to_owned(),
            names: [MEMBERS[0], MEMBERS[1]].into(),
            edits: 0,
        }
    }

    pub fn first(&self) -> Vec<Edit> {
        let namespaces = [&self.steady, &self.moving].map(|name| manifests::namespace(name));
        let objects = namespaces.into_iter().chain(self.values.keys().map(|key| self.config_map(key)));
        objects
            .chain([
                deployment(&self.steady, &self.image),
                self.placement(&self.steady),
                self.placement(&self.moving),
            ])
            .map(Edit::Apply)
            .collect()
    }

    /// Returns the edit, and a line that describes it.
    pub fn edit(&mut self, random: &mut fastrand::Rng) -> (Edit, String) {
        self.edits += 1;
        let namespace = if random.bool() { &self.steady } else { &self.moving };
        let key =
            format!("{namespace}/{}", ["settings", "settings", "extra-1", "extra-2"][random.usize(..4)]);
        match random.u8(..10) {
            0 | 1 => self.set_image(if random.u8(..3) == 0 {
                BROKEN_IMAGE.to_owned()
            } else {
                format!("app:{}", self.edits)
            }),
            2 | 3 => {
                let member = MEMBERS[random.usize(..MEMBERS.len())];
                if self.names.len() == 1 || !self.names.remove(member) {
                    self.names.insert(member);
                }
                (
                    Edit::Apply(self.placement(&self.moving)),
                    format!("place {} on {:?}", self.moving, self.names),
                )
            }
            4 if self.overridden.take().is_some() => (
                Edit::Delete("ResourceOverride", format!("{}/local", self.moving)),
                "delete the override".to_owned(),
            ),
            4 => {
                self.overridden = Some(self.edits);
                (Edit::Apply(self.override_(self.edits)), format!("override with {}", self.edits))
            }
            5 | 6 if key.contains("/extra") && self.values.remove(&key).is_some() => {
                (Edit::Delete("ConfigMap", key.clone()), format!("delete {key}"))
            }
            _ => {
                self.values.insert(key.clone(), self.edits);
                (Edit::Apply(self.config_map(&key)), format!("set {key} to {}", self.edits))
            }
        }
    }

    /// A broken image stops the rollout, as it should, so the last one must not be.
    pub fn mend(&mut self) -> (Edit, String) {
        self.set_image("app:last".to_owned())
    }

    fn set_image(&mut self, image: String) -> (Edit, String) {
        self.image = image;
        (Edit::Apply(deployment(&self.steady, &self.image)), format!("set the image to {}", self.image))
    }

    /// What each member is to have: a ConfigMap's value, or a Deployment's image.
    pub fn expected(&self) -> BTreeMap<Spot, String> {
        let mut all = BTreeMap::new();
        for member in MEMBERS {
            all.insert((member, format!("{}/{DEPLOYMENT}", self.steady)), self.image.clone());
            for (key, value) in self
                .values
                .iter()
                .filter(|(key, _)| key.starts_with(&self.steady) || self.names.contains(member))
            {
                let overridden = self.overridden.filter(|_| *key == format!("{}/settings", self.moving));
                all.insert((member, key.clone()), overridden.unwrap_or(*value).to_string());
            }
        }
        all
    }

    /// Every value that may be on its way to a member, also one that an override hides for now.
    pub fn values(&self) -> impl Iterator<Item = (String, String)> {
        let overridden =
            self.overridden.map(|value| (format!("{}/settings", self.moving), value.to_string()));
        let plain = self.values.iter().map(|(key, value)| (key.clone(), value.to_string()));
        plain.chain(overridden).chain([(format!("{}/{DEPLOYMENT}", self.steady), self.image.clone())])
    }

    fn config_map(&self, key: &str) -> Value {
        let (namespace, name) = key.split_once('/').unwrap_or_default();
        let data = json!({"value": self.values.get(key).map(u32::to_string)});
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": namespace, "name": name}, "data": data})
    }

    fn placement(&self, name: &str) -> Value {
        let policy = if name == self.moving {
            json!({"placementType": "PickFixed", "clusterNames": self.names})
        } else {
            json!({})
        };
        let selector = json!({"group": "", "version": "v1", "kind": "Namespace", "name": name});
        let spec = json!({"resourceSelectors": [selector], "policy": policy, "strategy": {"rollingUpdate": {"maxUnavailable": 1}}});
        json!({"apiVersion": "placement.kubernetes-fleet.io/v1", "kind": "ClusterResourcePlacement", "metadata": {"name": name}, "spec": spec})
    }

    fn override_(&self, value: u32) -> Value {
        let patch = json!({"op": "replace", "path": "/data/value", "value": value.to_string()});
        let rule = json!({"clusterSelector": {"clusterSelectorTerms": []}, "jsonPatchOverrides": [patch]});
        let selector = json!({"group": "", "version": "v1", "kind": "ConfigMap", "name": "settings"});
        let (metadata, spec) = (
            json!({"namespace": self.moving, "name": "local"}),
            json!({"resourceSelectors": [selector], "policy": {"overrideRules": [rule]}}),
        );
        json!({"apiVersion": "placement.kubernetes-fleet.io/v1", "kind": "ResourceOverride", "metadata": metadata, "spec": spec})
    }
}
