//! The labels that the hub keeps on a cluster: its set if it has none, and the health of each add-on.

use std::collections::BTreeMap;
use std::sync::Arc;

use hub_core::api::cluster_set::{DEFAULT_SET, SET_LABEL};
use hub_core::api::{addon, cluster};
use hub_core::conditions::{self, Truth};
use hub_core::records::{AddOn, Labels};
use hub_core::{Cached, Change, Key, Next, Reconciler, Refusal, Result, Runtime};
use serde_json::json;

use crate::Caches;
use crate::member::Member;

const FEATURE_PREFIX: &str = "feature.open-cluster-management.io/addon-";
/// What is left of a label name's 63 characters after `addon-`.
const LONGEST_ADDON_NAME: usize = 57;

struct Labeller(Caches);

pub fn start(runtime: &mut Runtime, caches: &Caches) {
    let queue = runtime.queue("cluster-labels");
    caches.clusters.on_change(queue.on_own_change());
    caches.addons.on_change(queue.on(|queue, change: &Change<AddOn>| {
        if change.affects(health) {
            queue.add_parents(change);
        }
    }));
    runtime.control(queue, &caches.clusters, Arc::new(Labeller(caches.clone())));
}

impl Reconciler for Labeller {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let Caches { clusters, addons, .. } = &self.0;
        let Some(cached) = clusters.get(key).filter(|cached| !cached.meta.deleting) else {
            return Ok(Next::Idle);
        };
        let (addons, too_long): (Vec<_>, Vec<_>) = addons
            .children_of(key)
            .into_iter()
            .partition(|addon| addon.meta.key.name.len() <= LONGEST_ADDON_NAME);
        let edits = edits(cached.record()?, &addons);
        if !edits.is_empty() {
            clusters.merge(&cached.meta, json!({"metadata": {"labels": edits}})).await?;
        }
        match too_long.first() {
            None => Ok(Next::Idle),
            Some(addon) => {
                let name = &addon.meta.key.name;
                Err(Refusal::new(
                    "AddOnNameTooLong",
                    format!("no label can be named after the add-on {name}"),
                )
                .into())
            }
        }
    }
}

fn health(addon: &AddOn) -> &'static str {
    match conditions::status(&addon.conditions, addon::AVAILABLE) {
        Some(Truth::True) => "available",
        Some(Truth::False) => "unhealthy",
        Some(Truth::Unknown) | None => "unreachable",
    }
}

/// The labels to set, and with None those to remove.
fn edits(member: &Member, addons: &[Arc<Cached<AddOn>>]) -> BTreeMap<String, Option<&'static str>> {
    let mut wanted = BTreeMap::new();
    if member.labels.get(SET_LABEL).is_none_or(String::is_empty) {
        wanted.insert(SET_LABEL.to_owned(), Some(DEFAULT_SET));
    }
    if conditions::find(&member.conditions, cluster::AVAILABLE).is_some() {
        wanted.extend(features(&member.labels).map(|label| (label.clone(), None)));
        for addon in addons.iter().filter(|addon| !addon.meta.deleting) {
            let state = addon.record().map_or("unreachable", health);
            wanted.insert(format!("{FEATURE_PREFIX}{}", addon.meta.key.name), Some(state));
        }
    }
    wanted.retain(|label, value| member.labels.get(label).map(String::as_str) != *value);
    wanted
}

fn features(labels: &Labels) -> impl Iterator<Item = &String> {
    labels.keys().filter(|label| label.starts_with(FEATURE_PREFIX))
}

#[cfg(test)]
mod tests {
    use hub_core::Record;
    use hub_core::conditions::Condition;
    use serde_json::Value;

    use super::*;

    fn edited(labels: Value, available: Option<bool>, addons: &[(&str, Option<bool>)]) -> Value {
        let status = |type_, holds: Option<bool>| json!({"conditions": Vec::from_iter(holds.map(|holds| Condition::new(type_, holds, "", "")))});
        let member = json!({"metadata": {"labels": labels}, "status": status(cluster::AVAILABLE, available)});
        let addons = addons.iter().map(|(name, holds)| {
            let addon =
                json!({"metadata": {"name": name}, "spec": {}, "status": status(addon::AVAILABLE, *holds)});
            Arc::new(Cached::read(&serde_json::from_value(addon).unwrap()))
        });
        json!(edits(
            &Member::read(&serde_json::from_value(member).unwrap()).unwrap(),
            &addons.collect::<Vec<_>>()
        ))
    }

    #[test]
    fn a_cluster_without_a_set_is_put_in_the_default_one() {
        assert_eq!(edited(json!({SET_LABEL: ""}), None, &[]), json!({SET_LABEL: "default"}));
        assert_eq!(edited(json!({SET_LABEL: "prod"}), None, &[]), json!({}));
    }

    #[test]
    fn feature_labels_follow_the_add_ons_once_the_cluster_has_reported() {
        let label = |name| format!("{FEATURE_PREFIX}{name}");
        let labels = json!({SET_LABEL: "prod", label("gone"): "available", label("up"): "available"});
        let addons = [("up", Some(true)), ("down", Some(false)), ("new", None)];
        assert_eq!(edited(labels.clone(), None, &addons), json!({}));
        assert_eq!(
            edited(labels, Some(true), &addons),
            json!({label("gone"): null, label("down"): "unhealthy", label("new"): "unreachable"})
        );
    }
}
