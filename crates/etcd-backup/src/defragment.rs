//! Gives the space of dropped history back. A member serves nothing meanwhile.

use std::time::Duration;

use anyhow::{Context, ensure};
use clap::Args;
use hub_core::{Histograms, Schedule, Timestamp, parse_duration};

use crate::etcd::{Connection, Etcd};
use crate::metrics::timed;
use crate::timer::wait_after;

const HEALTH_RETRY: Duration = Duration::from_secs(60);

#[derive(Args)]
pub struct Defragmentation {
    /// When to defragment the members
    #[arg(long, default_value = "0 0 */3 * *", value_name = "SCHEDULE")]
    defragmentation_schedule: Schedule,
    /// How long one member may take to defragment
    #[arg(long, default_value = "15m", value_parser = parse_duration, value_name = "DURATION")]
    etcd_defrag_timeout: Duration,
}

impl Defragmentation {
    pub async fn keep_up<Never>(&self, connection: &Connection, times: &Histograms) -> Never {
        loop {
            wait_after(&self.defragmentation_schedule, Timestamp::now()).await;
            let members = loop {
                match healthy_members(connection).await {
                    Ok(members) => break members,
                    Err(error) => tracing::warn!("defragmentation is put off: {error:#}"),
                }
                tokio::time::sleep(HEALTH_RETRY).await;
            };
            for (name, member) in members {
                if let Err(error) = timed(times, &[], member.defragment(self.etcd_defrag_timeout)).await {
                    tracing::warn!("defragmentation has stopped until its next time: {error:#}");
                    break;
                }
                tracing::info!(member = name, "defragmented");
            }
        }
    }
}

/// The voting members with their names, the leader last. Fails unless all are well.
async fn healthy_members(connection: &Connection) -> anyhow::Result<Vec<(String, Etcd)>> {
    let ((etcd, header), mut members) = (connection.open().await?, Vec::new());
    for member in etcd.members().await?.into_iter().filter(|member| !member.is_learner) {
        let own = match member.id == header.member_id {
            true => etcd.clone(),
            false => etcd.at(member.client_urls.first().context("a member has not started yet")?)?,
        };
        let status = own.status().await?;
        // An address such as localhost leads elsewhere from here.
        ensure!(
            (status.header.cluster_id, status.header.member_id) == (header.cluster_id, member.id),
            "another etcd answers at the address of {}",
            member.name
        );
        ensure!(status.leader != 0, "{} knows no leader", member.name);
        members.push((status.leader == member.id, member.name, own));
    }
    members.sort_by_key(|(leads, ..)| *leads);
    Ok(members.into_iter().map(|(_, name, own)| (name, own)).collect())
}
