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
use hub_core::{Program, Runtime, Scope};
use k8s_openapi::api::apps::v1::StatefulSet;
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
    etcd::require_own_crd(&client, Etcd::crd_name()).await?;
    let sets = runtime.watch(client.of::<StatefulSet>(), etcd::children())?;
    operator::start(runtime, &etcds, &sets, &flags);
    custodian::start(runtime, &etcds, &sets, &flags)?;
    secrets::start(runtime, &etcds, flags.secret_workers)?;
    census::start(runtime, &etcds)
}
