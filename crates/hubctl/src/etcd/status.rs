//! `hubctl etcd status`

use clap::Args;
use hub_core::etcd::lease::Report;
use hub_core::etcd::{self, Cluster};
use hub_core::{Key, Timestamp};

use super::{Named, report};
use crate::output::{self, Format, since, table};
use crate::{Hub, printable};

#[derive(Args)]
pub struct Flags {
    #[command(flatten)]
    named: Named,
    /// How to print it
    #[arg(short, long, default_value = "table", value_name = "FORMAT")]
    output: Format,
}

pub async fn run(hub: &Hub, flags: Flags) -> anyhow::Result<()> {
    let (object, cluster) = flags.named.find(hub).await?;
    let (key, status) = (object.key(), &cluster.status);
    let conditions =
        status.conditions.iter().map(|each| [&each.type_, &each.status, &each.message].map(String::clone));
    let mut sections =
        vec![summary(&key, &cluster, object.generation()), members(hub, &key, &cluster).await?];
    if cluster.spec.backup.store().is_some() {
        let row = |name: &str, lease: Report| {
            [name.to_owned(), lease.holder.unwrap_or_default(), ago(lease.renewed)]
        };
        let mut rows = vec![
            row("full", report(hub, &etcd::full_lease(&key)).await?),
            row("deltas", report(hub, &etcd::delta_lease(&key)).await?),
        ];
        rows.extend(
            status.verification.iter().map(|proof| {
                ["verified".to_owned(), proof.revision.to_string(), ago(proof.verified_at.time())]
            }),
        );
        sections.push(table(["BACKUP", "REVISION", "WHEN"], rows));
    }
    sections.push(table(["CONDITION", "STATUS", "MESSAGE"], conditions));
    output::show(flags.output, &output::document(&object)?, || sections.join("\n\n"))
}

fn summary(key: &Key, Cluster { spec, status, .. }: &Cluster, generation: i64) -> String {
    let mut lines = vec![match spec.replicas {
        0 => format!("Etcd {key} is to hibernate, and has {} ready pods", status.ready_replicas.unwrap_or(0)),
        wanted => format!("Etcd {key}: {} of {wanted} pods are ready", status.ready_replicas.unwrap_or(0)),
    }];
    lines.extend(
        status
            .last_operation
            .iter()
            .map(|last| format!("{:?} {:?}: {}", last.type_, last.state, last.description)),
    );
    if status.observed_generation.is_some_and(|observed| observed < generation) {
        lines.push(
            "An edit is not applied yet. The annotation gardener.cloud/operation=reconcile asks for that."
                .to_owned(),
        );
    }
    Vec::from_iter(lines.iter().map(|line| printable(line))).join("\n")
}

/// Also those that have never started, which the status leaves out.
pub async fn members(hub: &Hub, key: &Key, Cluster { spec, status, .. }: &Cluster) -> anyhow::Result<String> {
    let mut rows = Vec::new();
    for lease in etcd::member_leases(key, spec, status.cluster_size.unwrap_or(spec.replicas)) {
        let (report, listed) =
            (report(hub, &lease).await?, status.members.iter().find(|member| *member.name == *lease.name));
        let stranded =
            report.stranded_at().map(|revision| format!("knows no leader, and has revision {revision}"));
        rows.push([
            lease.name.to_string(),
            listed.map_or("-".to_owned(), |member| format!("{:?}", member.status)),
            listed.and_then(|member| member.role.clone()).unwrap_or("-".to_owned()),
            ago(report.renewed),
            report.trouble().map(str::to_owned).or(stranded).unwrap_or_default(),
        ]);
    }
    Ok(table(["MEMBER", "STATUS", "ROLE", "HEARD", "NOTE"], rows))
}

fn ago(time: Option<Timestamp>) -> String {
    time.map_or("never".to_owned(), |time| format!("{} ago", since(time)))
}
