//! A hub and three members, whose programs reach every API server through a proxy.

use std::sync::Arc;

use futures::future::try_join_all;
use serde_json::json;

use super::proxy::Proxy;
use crate::{ControlPlane, Fleet, Member, Pod, Process, Sandbox};

pub const MEMBERS: [&str; 3] = ["a", "b", "c"];
/// So short that a member which is cut off soon counts as offline.
const HEARTBEAT_SECONDS: u8 = 2;

pub struct Rig {
    pub members: Vec<Member>,
    pub fleet: Fleet,
    /// Each with the name of the way that it stands on.
    pub proxies: Vec<(String, Proxy)>,
    restarts: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Program {
    Controller(String),
    Agent(usize),
    ApiServer,
}

impl Rig {
    pub async fn start(sandbox: &Arc<Sandbox>) -> anyhow::Result<Self> {
        let members = try_join_all(MEMBERS.map(|name| Member::reused(sandbox, name)));
        let (mut fleet, mut members) = tokio::try_join!(Fleet::reused(sandbox), members)?;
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
        Ok(Self { members, fleet, proxies, restarts: 0 })
    }

    /// Starts again whatever has exited, as a kubelet would, unless it is to stay down.
    pub fn revive(&mut self, stays_down: impl Fn(&Program) -> bool) -> anyhow::Result<()> {
        let controllers = self.fleet.pods.keys().cloned().map(Program::Controller);
        let programs: Vec<_> = controllers.chain((0..self.members.len()).map(Program::Agent)).collect();
        for program in programs {
            if stays_down(&program) || self.process(&program).is_some_and(|it| it.check_running().is_ok()) {
                continue;
            }
            self.restarts += 1;
            if let Program::Controller(name) = &program {
                self.fleet.start_controller(name, &[])?;
            } else if let Program::Agent(at) = program {
                self.members[at].agent = Some(self.members[at].pod.start(&[])?);
            }
        }
        Ok(())
    }

    pub fn process(&self, program: &Program) -> Option<&Process> {
        match program {
            Program::Controller(name) => self.fleet.controllers.get(name),
            Program::Agent(member) => self.members[*member].agent.as_ref(),
            Program::ApiServer => self.fleet.hub.api_server().ok(),
        }
    }

    /// It grows with each write, and each restart of a program.
    pub fn activity(&self) -> u64 {
        self.restarts + self.proxies.iter().map(|(_, proxy)| proxy.writes()).sum::<u64>()
    }
}

async fn divert(pod: &Pod, plane: &ControlPlane) -> anyhow::Result<Proxy> {
    let proxy = Proxy::start(plane).await?;
    proxy.gateway.divert(pod, plane).map(|()| proxy)
}
