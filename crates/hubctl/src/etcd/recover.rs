//! `hubctl etcd recover`

use std::time::Duration;

use anyhow::{Context, bail, ensure};
use clap::Args;
use hub_core::api::etcd::{BEST_MEMBER, Etcd, OperationState, RECOVER_ANNOTATION, RECOVERY_REFUSED};
use hub_core::etcd::Cluster;
use hub_core::{Meta, parse_duration};
use serde_json::{Value, json};

use super::{Named, status};
use crate::consent::Consent;
use crate::{Hub, output, poll, printable};

const CONTROLLER_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Args)]
pub struct Flags {
    #[command(flatten)]
    named: Named,
    /// The member to start from. Without it, the running one with the highest revision
    #[arg(long, value_name = "NAME")]
    member: Option<String>,
    /// How long to wait until every member is ready again. 0s waits only until the recovery has begun
    #[arg(long, default_value = "15m", value_parser = parse_duration)]
    timeout: Duration,
    #[command(flatten)]
    consent: Consent,
}

pub async fn run(hub: &Hub, flags: Flags) -> anyhow::Result<()> {
    let (object, cluster) = flags.named.find(hub).await?;
    let etcd = object.to_meta();
    eprintln!("{}\n", status::members(hub, &etcd.key, &cluster).await?);
    if cluster.status.observed_generation != Some(etcd.generation) {
        eprintln!("Its spec has an edit that is waiting. That is applied too.");
    }
    let from = flags.member.as_deref().unwrap_or("its freshest member");
    flags
        .consent
        .ask(hub, &format!("stop the Etcd {}, and keep only what {from} or its backups have,", etcd.key))?;

    annotate(hub, &etcd, json!(flags.member.as_deref().unwrap_or(BEST_MEMBER))).await?;
    let look = async || anyhow::Ok(flags.named.find(hub).await?.1);
    let taken = poll(CONTROLLER_TIMEOUT, async || {
        Ok(Some(look().await?).filter(|now| !now.annotations.contains_key(RECOVER_ANNOTATION)))
    });
    let Some(taken) = taken.await? else {
        annotate(hub, &etcd, Value::Null).await?;
        bail!(
            "hub-etcd has not taken the request, so it is withdrawn; `hubctl check` shows whether that runs"
        );
    };
    if let Some(refused) = taken.status.last_errors.iter().find(|error| error.code == RECOVERY_REFUSED) {
        bail!("{}; nothing was changed", refused.description);
    }
    ensure!(
        taken.status.incarnation() > cluster.status.incarnation()
            || taken.status.unfinished_restore().is_some(),
        "it was refused; the Etcd's Events say why"
    );
    if flags.timeout.is_zero() {
        return output::print(&format!("{}: recovering", etcd.key));
    }
    let mut told = String::new();
    let ready = poll(flags.timeout, async || {
        let now = look().await?;
        let step = now.status.last_operation.as_ref().filter(|last| last.state != OperationState::Succeeded);
        let step = step.map_or("waiting for the other members to join", |last| &last.description);
        if told != step {
            told = step.to_owned();
            eprintln!("{}", printable(step));
        }
        Ok(is_whole(&now).then_some(()))
    });
    ready
        .await?
        .with_context(|| format!("the recovery of {} goes on; `hubctl etcd status` follows it", etcd.key))?;
    output::print(&format!("{}: recovered", etcd.key))
}

async fn annotate(hub: &Hub, etcd: &Meta, value: Value) -> anyhow::Result<()> {
    let patch = json!({"metadata": {"annotations": {RECOVER_ANNOTATION: value}}});
    Ok(hub.client.of::<Etcd>().merge_any_version(etcd, patch).await.map(drop)?)
}

fn is_whole(Cluster { spec, status, .. }: &Cluster) -> bool {
    status.unfinished_restore().is_none()
        && status.ready == Some(true)
        && status.ready_replicas >= Some(spec.replicas.into())
}
