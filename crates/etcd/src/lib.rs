//! Three reconcilers: one applies an Etcd's spec, the custodian writes what is observed, and one protects Secrets.

mod census;
mod children;
mod custodian;
mod flags;
mod formation;
mod memory;
mod operator;
mod render;
mod secrets;
mod sight;

use std::sync::Arc;

use hub_core::api::etcd::Etcd;
use hub_core::etcd::{self, Cluster};
use hub_core::installation::{PART_OF_LABEL, PROJECT};
use hub_core::{Client, Key, Program, Runtime, Scope};
use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::CustomResourceExt;

pub use census::METRICS;
pub use flags::Flags;

pub const PROGRAM: Program = Program::on_hub("hub-etcd", env!("CARGO_PKG_DESCRIPTION"));

pub async fn setup(runtime: &mut Runtime, flags: Flags) -> anyhow::Result<()> {
    if let Some(gate) = &flags.feature_gates {
        tracing::warn!(
            "--feature-gates={gate} changes nothing: pods run a stock etcd image under fleethub's supervisor"
        );
    }
    let (client, flags) = (runtime.client.clone(), Arc::new(flags));
    let etcds = runtime.watch::<Cluster>(client.of::<Etcd>(), Scope::default())?;
    require_own_crd(&client, Etcd::crd_name()).await?;
    let sets = runtime.watch(client.of::<StatefulSet>(), etcd::children())?;
    operator::start(runtime, &etcds, &sets, &flags);
    custodian::start(runtime, &etcds, &sets, &flags)?;
    secrets::start(runtime, &etcds, flags.secret_workers)?;
    census::start(runtime, &etcds)
}

/// Fails on etcd-druid's own CRD, which would drop the fields that keep a restore from running twice.
async fn require_own_crd(client: &Client, name: &str) -> anyhow::Result<()> {
    let crd = client.of::<CustomResourceDefinition>().metadata_only().get(&Key::named(name)).await?;
    anyhow::ensure!(
        crd.is_none_or(|crd| crd.label(PART_OF_LABEL) == Some(PROJECT)),
        "the CRD {name} is not fleethub's: stop etcd-druid, and apply crds/hub/{name}.yaml"
    );
    Ok(())
}
