//! Becoming a member of a live cluster. Each step starts from what the cluster says, so a crash at any is harmless.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, ensure};

use super::Supervisor;
use super::seat::{Entry, Seat};
use super::volume::Volume;
use crate::etcd::{Etcd, Member};

const PAUSE: Duration = Duration::from_millis(500);

/// Where a running etcd stands with its cluster.
#[derive(PartialEq)]
pub enum Standing {
    Voter,
    /// The cluster has just learnt its new peer URLs, which etcd takes up only at a start.
    Moved,
    /// The cluster does not list it.
    Stranger,
}

impl Supervisor {
    /// A member that has quorum, and its list. `own` is tried first.
    async fn live_cluster(&self, seat: &Seat, own: Option<&Etcd>) -> anyhow::Result<(Etcd, Vec<Member>)> {
        let others = seat.peers_client_urls().chain(self.flags.join_endpoints.iter().cloned());
        let etcd = match own {
            Some(own) if own.header().await.is_ok() => return Ok((own.clone(), own.members().await?)),
            _ => {
                self.flags
                    .connection
                    .to(others.collect())
                    .open()
                    .await
                    .context("no other member has quorum")?
                    .0
            }
        };
        let members = etcd.members().await?;
        ensure!(seat.recognises(&members), "the cluster that answers has none of the expected members");
        Ok((etcd, members))
    }

    pub(super) async fn join(&self, seat: &Seat, volume: &Volume) -> anyhow::Result<Entry> {
        let (etcd, members) = self.live_cluster(seat, None).await?;
        // etcd adds nobody while a voter is away.
        for former in members.iter().filter(|member| seat.is(member)) {
            etcd.remove(former.id).await?;
            tracing::info!(id = format!("{:x}", former.id), "removed this member's former self");
        }
        volume.begin_next()?;
        volume.switch(self.flags.incarnation)?;
        let members =
            etcd.add_learner(seat.peer_urls.clone()).await.context("the cluster takes no learner yet")?;
        tracing::info!("joining as a learner");
        Ok(Entry::Joining(members))
    }

    pub(super) async fn settle(&self, seat: &Seat) -> Standing {
        loop {
            match self.try_to_settle(seat).await {
                Ok(Some(standing)) => return standing,
                Ok(None) => continue,
                Err(error) => tracing::debug!("not a voter yet: {error:#}"),
            }
            tokio::time::sleep(PAUSE).await;
        }
    }

    async fn try_to_settle(&self, seat: &Seat) -> anyhow::Result<Option<Standing>> {
        let own = self.flags.connection.first()?;
        let (etcd, members) = self.live_cluster(seat, Some(&own)).await?;
        let id = own.status().await.ok().map(|status| status.header.member_id);
        let listed = members
            .iter()
            .find(|member| Some(member.id) == id)
            .or(members.iter().find(|member| seat.is(member)));
        let Some(listed) = listed else { return Ok(Some(Standing::Stranger)) };
        if listed.is_learner {
            etcd.promote(listed.id).await?;
            tracing::info!("promoted");
            return Ok(None);
        }
        if BTreeSet::from_iter(&listed.peer_urls) != BTreeSet::from_iter(&seat.peer_urls) {
            etcd.set_peer_urls(listed.id, seat.peer_urls.clone()).await?;
            return Ok(Some(Standing::Moved));
        }
        own.header().await.map(|_| Some(Standing::Voter))
    }
}
