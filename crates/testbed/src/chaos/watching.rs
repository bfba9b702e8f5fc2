//! The watches that feed the checker. They go round the proxies.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use hub_core::api::cluster::ManagedCluster;
use hub_core::api::placement::ClusterResourceBinding;
use hub_core::records::{Binding, Cluster};
use hub_core::{Collection, Key, Object, Record, Scope, follow};
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::ConfigMap;
use kube_runtime::watcher::Event;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::task::JoinSet;

use super::checker::Checker;
use super::rig::{MEMBERS, Rig};
use super::wishes::{BROKEN_IMAGE, Spot, Wishes};
use crate::manifests::DEPLOYMENT;

type Handler = Box<dyn Fn(&mut Checker, Event<Object>) + Send>;

/// They end when the result is dropped.
pub fn start(rig: &Rig, wishes: &Wishes, checker: &Arc<Mutex<Checker>>, began: Instant) -> JoinSet<()> {
    let mut tasks = JoinSet::new();
    let mut watch = |objects: Collection, scope: Scope, handle: Handler| {
        let checker = checker.clone();
        tasks.spawn(async move {
            follow(&objects, &scope, move |event| {
                event.into_iter().for_each(|event| handle(&mut checker.lock(), event))
            })
            .await
        });
    };
    for (member, objects, namespace) in placed(rig, wishes) {
        // An override that goes brings an earlier value back.
        let is_ordered = namespace == wishes.steady;
        watch(
            objects,
            Scope::namespace(namespace),
            Box::new(move |checker, event| match event {
                Event::Apply(object) | Event::InitApply(object) => {
                    let Some(value) = value(&object) else { return };
                    checker.saw_value((member, object.key().to_string()), &value, is_ordered);
                    if object.name() == DEPLOYMENT {
                        checker.saw_image(member, value == BROKEN_IMAGE, began.elapsed());
                    }
                }
                Event::Delete(object) if value(&object).is_some() => {
                    checker.saw_deletion((member, object.key().to_string()))
                }
                _ => {}
            }),
        );
    }
    let hub = &rig.fleet.hub.objects.client;
    watch(
        hub.of::<ClusterResourceBinding>(),
        Scope::derived_from(&Key::named(&wishes.steady)),
        Box::new(move |checker, event| match event {
            Event::Init => checker.lost_track_of_bindings(),
            Event::Apply(object) | Event::InitApply(object) => {
                if let Ok(binding) = Binding::read(&object) {
                    checker.saw_binding(
                        &binding.cluster,
                        &binding.resource_snapshot,
                        binding.progress.is_done(),
                        began.elapsed(),
                    );
                }
            }
            _ => {}
        }),
    );
    watch(
        hub.of::<ManagedCluster>(),
        Scope::default(),
        Box::new(move |checker, event| {
            if let Event::Apply(object) | Event::InitApply(object) = event {
                checker.saw_cluster(
                    object.name(),
                    Cluster::read(&object).is_ok_and(|it| it.why_offline().is_none()),
                    began.elapsed(),
                );
            }
        }),
    );
    tasks
}

/// What the members have now.
pub async fn read(rig: &Rig, wishes: &Wishes) -> anyhow::Result<BTreeMap<Spot, String>> {
    let mut all = BTreeMap::new();
    for (member, objects, namespace) in placed(rig, wishes) {
        let found = objects.list(&Scope::namespace(namespace)).await?;
        all.extend(
            found.iter().filter_map(|object| Some(((member, object.key().to_string()), value(object)?))),
        );
    }
    Ok(all)
}

fn placed<'a>(rig: &'a Rig, wishes: &'a Wishes) -> impl Iterator<Item = (&'static str, Collection, &'a str)> {
    MEMBERS.into_iter().zip(&rig.members).flat_map(|(name, member)| {
        let client = &member.plane.objects.client;
        [
            (name, client.of::<ConfigMap>(), &*wishes.steady),
            (name, client.of::<ConfigMap>(), &wishes.moving),
            (name, client.of::<Deployment>(), &wishes.steady),
        ]
    })
}

/// None for what a cluster makes for itself.
fn value(object: &Object) -> Option<String> {
    let object: Value = object.parse().ok()?;
    object["data"]["value"]
        .as_str()
        .or(object["spec"]["template"]["spec"]["containers"][0]["image"].as_str())
        .map(str::to_owned)
}
