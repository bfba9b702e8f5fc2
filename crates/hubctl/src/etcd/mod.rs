//! `hubctl etcd`. It needs only the API server.

mod recover;
mod snapshot;
mod status;

use anyhow::Context;
use clap::{Args, Subcommand};
use hub_core::api::etcd::Etcd;
use hub_core::etcd::Cluster;
use hub_core::etcd::lease::Report;
use hub_core::{Key, Object, Record};
use k8s_openapi::api::coordination::v1::Lease;

use crate::Hub;

#[derive(Subcommand)]
pub enum Command {
    /// Show an Etcd's members, conditions and backups
    Status(status::Flags),
    /// Have the leader take a full snapshot, and print its name
    Snapshot(snapshot::Flags),
    /// Found a cluster that has lost quorum anew, from its freshest member or its backups, whichever is newer
    Recover(recover::Flags),
}

#[derive(Args)]
struct Named {
    /// The Etcd's name
    etcd: String,
}

pub async fn run(hub: &Hub, command: Command) -> anyhow::Result<()> {
    hub.served::<Etcd>().await?;
    match command {
        Command::Status(flags) => status::run(hub, flags).await,
        Command::Snapshot(flags) => snapshot::run(hub, flags).await,
        Command::Recover(flags) => recover::run(hub, flags).await,
    }
}

impl Named {
    async fn find(&self, hub: &Hub) -> anyhow::Result<(Object, Cluster)> {
        let key =
            Key::within(hub.chosen_namespace.as_ref().unwrap_or(&hub.config.default_namespace), &self.etcd);
        let found = hub.client.of::<Etcd>().get(&key).await?;
        let object = found.with_context(|| {
            format!("there is no Etcd {key}; `kubectl get etcds -A` lists them, and -n chooses a namespace")
        })?;
        let cluster = Cluster::read(&object)?;
        Ok((object, cluster))
    }
}

/// Empty for a Lease that does not exist.
async fn report(hub: &Hub, lease: &Key) -> anyhow::Result<Report> {
    Ok(hub.client.of::<Lease>().get(lease).await?.as_ref().map(Report::read).transpose()?.unwrap_or_default())
}
