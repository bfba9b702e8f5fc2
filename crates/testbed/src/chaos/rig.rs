//! A hub and three members, whose programs reach every API server through a proxy.

use std::sync::Arc;

use futures::future::try_join_all;
use serde_json::json;

use super::proxy::Proxy;
use crate::{ControlPlane, Durability, Fleet, Member, Pod, Sandbox, without_delay};

pub const MEMBERS: [&str; 3] = ["a", "b", "c"];
/// So short that a member which is cut off soon counts as offline.
const HEARTBEAT_SECONDS: u8 = 2;

pub struct Rig {
    pub members: Vec<Member>,
    pub fleet: Fleet,
    /// Each with the name of the way that it stands on.
    pub proxies: Vec<(String, Proxy)>,
}

impl Rig {
    pub async fn start(sandbox: &Arc<Sandbox>) -> anyhow::Result<Self> {
        let members = try_join_all(MEMBERS.map(|name| Member::start(sandbox, name)));
        let (mut fleet, mut members) = tokio::try_join!(Fleet::bare(sandbox, Durability::Unsynced), members)?;
        fleet.install(without_delay()).await?;
        let mut proxies = Vec::new();
        for (name, pod) in &fleet.pods {
            proxies.push((format!("{name} to the hub"), divert(pod, &fleet.hub).await?));
        }
        fleet.start_remaining_controllers()?;
        for member in &mut members {
            let (name, outward) = (member.plane.name.clone(), Proxy::start(&fleet.hub).await?);
            std::fs::write(
                member.bootstrap_file()?,
                fleet.hubctl(&["token", "--server", &outward.gateway.url]).await?.ok()?,
            )?;
            proxies.push((format!("the agent of {name} to the hub"), outward));
            proxies.push((
                format!("the agent of {name} to its member"),
                divert(&member.pod, &member.plane).await?,
            ));
            member.agent = Some(member.pod.start(&[])?);
        }
        for name in MEMBERS {
            fleet.accept(name).await?;
            fleet
                .hub
                .objects
                .patch("ManagedCluster", name, json!({"spec": {"leaseDurationSeconds": HEARTBEAT_SECONDS}}))
                .await?;
        }
        Ok(Self { members, fleet, proxies })
    }

    /// Starts again whatever has exited, as a kubelet would.
    pub fn revive(&mut self) -> anyhow::Result<()> {
        self.fleet.controllers.retain(|_, process| process.check_running().is_ok());
        for member in self
            .members
            .iter_mut()
            .filter(|member| !member.agent().is_ok_and(|agent| agent.check_running().is_ok()))
        {
            member.agent = Some(member.pod.start(&[])?);
        }
        self.fleet.start_remaining_controllers()
    }

    pub fn writes(&self) -> u64 {
        self.proxies.iter().map(|(_, proxy)| proxy.writes()).sum()
    }
}

async fn divert(pod: &Pod, plane: &ControlPlane) -> anyhow::Result<Proxy> {
    let proxy = Proxy::start(plane).await?;
    proxy.gateway.divert(pod, plane).map(|()| proxy)
}
