//! The calls that list and change a cluster's members.

use super::wire::{AddRequest, AddResponse, MemberList, MemberRequest};
use super::{Etcd, Member};

impl Etcd {
    pub async fn members(&self) -> anyhow::Result<Vec<Member>> {
        Ok(self.ask::<MemberList>("Cluster/MemberList", &(), self.timeout).await?.members)
    }

    /// Returns all members, the new one among them.
    pub async fn add_learner(&self, peer_urls: Vec<String>) -> anyhow::Result<Vec<Member>> {
        let request = AddRequest { peer_urls, is_learner: true };
        Ok(self.ask::<AddResponse>("Cluster/MemberAdd", &request, self.timeout).await?.members)
    }

    /// Fails until the learner has caught up.
    pub async fn promote(&self, id: u64) -> anyhow::Result<()> {
        self.ask("Cluster/MemberPromote", &MemberRequest { id, peer_urls: Vec::new() }, self.timeout).await
    }

    pub async fn remove(&self, id: u64) -> anyhow::Result<()> {
        self.ask("Cluster/MemberRemove", &MemberRequest { id, peer_urls: Vec::new() }, self.timeout).await
    }

    pub async fn set_peer_urls(&self, id: u64, peer_urls: Vec<String>) -> anyhow::Result<()> {
        self.ask("Cluster/MemberUpdate", &MemberRequest { id, peer_urls }, self.timeout).await
    }
}
