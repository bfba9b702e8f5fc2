//! Keeps a current placement for each `fleet.azure.com` one, under the same name, and mirrors its status back.
//!
//! The two are tied by an annotation. With an owner reference, deleting the legacy CRD would empty the fleet.

mod reconcile;
mod status;
pub mod translate;

use std::sync::Arc;

use hub_core::api::cluster::ManagedCluster;
use hub_core::api::legacy::{LegacyPlacement, LegacySpec, LegacyStatus};
use hub_core::api::placement::{
    ClusterResourceBinding, ClusterResourcePlacement, PlacementSpec, PlacementStatus,
};
use hub_core::records::{Binding, Labels, labels_of};
use hub_core::{Cache, Change, Client, NoFlags, Object, Program, Record, Refusal, Runtime, Scope};

pub const PROGRAM: Program = Program::on_hub("hub-legacy-placement", env!("CARGO_PKG_DESCRIPTION"));

#[derive(PartialEq)]
struct Legacy {
    spec: LegacySpec,
    status: LegacyStatus,
    is_migrated: bool,
}

impl Record for Legacy {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let is_migrated = object.annotation(translate::SOURCE_ANNOTATION) == Some(translate::MIGRATED);
        object.spec_and_status().map(|(spec, status)| Self { spec, status, is_migrated })
    }
}

#[derive(PartialEq)]
struct Current {
    source: Option<Box<str>>,
    spec: PlacementSpec,
    status: PlacementStatus,
}

impl Record for Current {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let (spec, status) = object.spec_and_status()?;
        Ok(Self { source: object.annotation(translate::SOURCE_ANNOTATION).map(Box::from), spec, status })
    }
}

#[derive(PartialEq)]
struct ClusterLabels(Labels);

impl Record for ClusterLabels {
    fn read(object: &Object) -> Result<Self, Refusal> {
        Ok(Self(labels_of(object)))
    }
}

struct Translator {
    legacy: Cache<Legacy>,
    current: Cache<Current>,
    bindings: Cache<Binding>,
    clusters: Cache<ClusterLabels>,
    client: Client,
}

pub async fn setup(runtime: &mut Runtime, _: NoFlags) -> anyhow::Result<()> {
    let (client, all) = (runtime.client.clone(), Scope::default);
    let legacy = runtime.watch(client.of::<LegacyPlacement>(), all());
    let translator = Translator {
        legacy: legacy.map_err(|_| {
            anyhow::anyhow!("the legacy CRD is not installed: run `hubctl init --legacy-placements`")
        })?,
        current: runtime.watch(client.of::<ClusterResourcePlacement>(), all())?,
        bindings: runtime.watch(client.of::<ClusterResourceBinding>(), all())?,
        clusters: runtime.watch(client.of::<ManagedCluster>().metadata_only(), all())?,
        client,
    };
    let (queue, legacy) = (runtime.queue("legacy-placement"), translator.legacy.clone());
    translator.legacy.on_change(queue.on_own_change());
    translator.current.on_change(queue.on_own_change());
    translator.bindings.on_change(queue.on(|queue, change| {
        if change.affects(Binding::is_chosen) {
            queue.add_parents(change);
        }
    }));
    translator.clusters.on_change(queue.on(move |queue, change: &Change<ClusterLabels>| {
        if change.affects(|labels| labels) {
            legacy.all().iter().for_each(|placement| queue.add(placement.meta.key.clone()));
        }
    }));
    runtime.control(queue, &translator.legacy.clone(), Arc::new(translator));
    Ok(())
}
