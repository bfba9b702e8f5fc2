//! Lists in each cluster's status the namespaces that its sets ask for. Its agent creates them.

use std::sync::Arc;

use hub_core::api::cluster::ManagedNamespace;
use hub_core::records::ClusterSet;
use hub_core::{Cached, Change, Key, Next, Reconciler, Result, Runtime};
use serde_json::json;

use crate::member::Member;
use crate::{Caches, sets};

struct Lister(Caches);

pub fn start(runtime: &mut Runtime, caches: &Caches) {
    let (queue, clusters) = (runtime.queue("managed-namespaces"), caches.clusters.clone());
    caches.clusters.on_change(queue.on(|queue, change: &Change<Member>| {
        if change.affects(|member| (&member.labels, &member.managed_namespaces)) {
            queue.add(change.key.clone());
        }
    }));
    caches.sets.on_change(queue.on(move |queue, change: &Change<ClusterSet>| {
        if change.affects(|set| &set.spec) {
            let lists_it = |member: &Member| {
                member.managed_namespaces.iter().any(|entry| entry.cluster_set == *change.key.name)
            };
            for cluster in clusters.all() {
                if cluster.record().is_ok_and(lists_it)
                    || change.sides().any(|set| sets::is_in(set, Some(&cluster)))
                {
                    queue.add(cluster.meta.key.clone());
                }
            }
        }
    }));
    runtime.control(queue, &caches.clusters, Arc::new(Lister(caches.clone())));
}

impl Reconciler for Lister {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let Caches { clusters, sets, .. } = &self.0;
        let Some(cached) = clusters.get(key).filter(|cached| !cached.meta.deleting) else {
            return Ok(Next::Idle);
        };
        let member = cached.record()?;
        let wanted = wanted(member, &sets.all());
        if wanted != member.managed_namespaces {
            clusters.merge_status(&cached.meta, json!({"managedNamespaces": wanted})).await?;
        }
        Ok(Next::Idle)
    }
}

/// Each entry keeps the agent's conditions. A set that cannot be understood keeps the entries that it has.
fn wanted(member: &Member, sets: &[Arc<Cached<ClusterSet>>]) -> Vec<ManagedNamespace> {
    let mut wanted = Vec::new();
    for cached in sets.iter().filter(|set| !set.meta.deleting) {
        let cluster_set = &*cached.meta.key.name;
        let listed = || member.managed_namespaces.iter().filter(|entry| entry.cluster_set == cluster_set);
        match cached.record().map(|set| (set.contains(&member.labels), &set.spec.managed_namespaces)) {
            Ok((Ok(false), _)) => {}
            Ok((Ok(true), namespaces)) => wanted.extend(namespaces.iter().map(|namespace| {
                let before = listed().find(|entry| entry.name == namespace.name);
                ManagedNamespace {
                    name: namespace.name.clone(),
                    cluster_set: cluster_set.to_owned(),
                    conditions: before.map(|entry| entry.conditions.clone()).unwrap_or_default(),
                }
            })),
            Ok((Err(_), _)) | Err(_) => wanted.extend(listed().cloned()),
        }
    }
    wanted.sort_by(|a, b| (&a.cluster_set, &a.name).cmp(&(&b.cluster_set, &b.name)));
    wanted
}

#[cfg(test)]
mod tests {
    use hub_core::Record;
    use hub_core::conditions::Condition;
    use serde_json::Value;

    use super::*;

    fn set(name: &str, labels: Value, namespaces: &[&str]) -> Arc<Cached<ClusterSet>> {
        let namespaces: Vec<_> = namespaces.iter().map(|name| json!({"name": name})).collect();
        let selector = json!({"selectorType": "LabelSelector", "labelSelector": labels});
        let set = json!({"metadata": {"name": name}, "spec": {"clusterSelector": selector, "managedNamespaces": namespaces}});
        Arc::new(Cached::read(&serde_json::from_value(set).unwrap()))
    }

    #[test]
    fn entries_are_sorted_keep_their_conditions_and_survive_a_broken_selector() {
        let reported =
            json!({"name": "y", "clusterSet": "all", "conditions": [Condition::new("A", true, "", "")]});
        let (kept, dropped) =
            (json!({"name": "z", "clusterSet": "broken"}), json!({"name": "z", "clusterSet": "none"}));
        let member = json!({"metadata": {}, "status": {"managedNamespaces": [reported, kept, dropped]}});
        let sets = [
            set("broken", json!({"matchExpressions": [{"key": "a", "operator": "In"}]}), &[]),
            set("all", json!({}), &["y", "x"]),
            set("none", Value::Null, &["z"]),
        ];
        let member = Member::read(&serde_json::from_value(member).unwrap()).unwrap();
        assert_eq!(
            json!(wanted(&member, &sets)),
            json!([{"name": "x", "clusterSet": "all"}, reported, kept])
        );
    }
}
