//! `hubctl etcd snapshot`

use std::time::Duration;

use anyhow::{Context, bail, ensure};
use clap::Args;
use hub_core::etcd::full_lease;
use hub_core::etcd::lease::{Outcome, Request};
use hub_core::{Timestamp, parse_duration};
use k8s_openapi::api::coordination::v1::Lease;

use super::{Named, report};
use crate::{Hub, output, poll, printable};

#[derive(Args)]
pub struct Flags {
    #[command(flatten)]
    named: Named,
    /// Mark it as the last before a move, which an EtcdCopyBackupsTask can wait for
    #[arg(long = "final")]
    is_final: bool,
    /// How long to wait for it
    #[arg(long, default_value = "15m", value_parser = parse_duration)]
    timeout: Duration,
}

pub async fn run(hub: &Hub, flags: Flags) -> anyhow::Result<()> {
    let (object, cluster) = flags.named.find(hub).await?;
    let (etcd, leases) = (object.key(), hub.client.of::<Lease>());
    ensure!(cluster.spec.backup.store().is_some(), "{etcd} has no spec.backup.store");
    ensure!(
        cluster.answers_requests(),
        "{etcd} has no ready member, or still has etcd-druid's pods; `hubctl etcd status` says more"
    );
    let lease = leases
        .get(&full_lease(&etcd))
        .await?
        .with_context(|| format!("the store of {etcd} is not applied yet"))?;

    let (now, asker) = (Timestamp::now(), if flags.is_final { "hubctl-final" } else { "hubctl" });
    let request = Request { is_final: flags.is_final, ..Request::new(now.to_string(), flags.timeout, now) };
    leases.merge_any_version(&lease.to_meta(), request.patch(asker)).await?;
    // A later request takes the place of ours, and its snapshot does as well.
    let answer = poll(flags.timeout, async || {
        Ok(report(hub, &lease.key()).await?.exchange(asker).and_then(|(_, answer)| answer))
    });
    match answer.await?.map(|answer| answer.outcome) {
        Some(Outcome::Stored(name)) => output::print(&printable(&name)),
        Some(Outcome::Failed(why)) => {
            bail!("{why}; the leader's container backup-restore has logged the cause")
        }
        None => bail!("the leader of {etcd} has not answered in time"),
    }
}
