//! A hub with its controllers, and members with their agents, all as the real binaries.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Context;
use futures::future::try_join_all;
use hub_core::api::cluster::AVAILABLE;
use hub_core::api::crds;
use serde_json::json;

use crate::{ControlPlane, Durability, Output, Process, Sandbox, SimulatedNode, binary, until};

/// The controllers that every hub needs. Each has a user of its own name, whose writes are audited.
pub const CONTROLLERS: [&str; 7] =
    ["registration", "csr", "lease", "placement", "scheduler", "rollout", "workgen"];
/// Those that a hub can do without, and that only some fleets here run.
pub const OPTIONAL_CONTROLLERS: [&str; 4] = ["overrider", "staged-update", "eviction", "cluster-profile"];
pub const AGENT_NAMESPACE: &str = "open-cluster-management-agent";
/// A further audited user, so that the benchmark's own writes cost the server the same.
pub(crate) const FLOOR_USER: &str = "floor";

pub struct Fleet {
    /// The controllers that are running. Removing one kills it.
    pub controllers: BTreeMap<String, Process>,
    pub hub: ControlPlane,
    pub sandbox: Arc<Sandbox>,
}

pub struct Member {
    /// None while it is stopped.
    pub agent: Option<Process>,
    pub node: SimulatedNode,
    pub plane: ControlPlane,
}

impl Fleet {
    /// A control plane that is not a hub yet.
    pub async fn bare(sandbox: &Arc<Sandbox>, durability: Durability) -> anyhow::Result<Self> {
        let audited: Vec<String> = CONTROLLERS
            .iter()
            .chain(&OPTIONAL_CONTROLLERS)
            .chain(&[FLOOR_USER])
            .map(|user| (*user).to_owned())
            .collect();
        let hub = ControlPlane::start(sandbox, "hub", durability, &audited).await?;
        Ok(Self { controllers: BTreeMap::new(), hub, sandbox: sandbox.clone() })
    }

    pub async fn hubctl(&self, arguments: &[&str]) -> anyhow::Result<Output> {
        Output::of(&binary("hubctl")?, &[&["--kubeconfig", &self.hub.kubeconfig], arguments].concat()).await
    }

    /// Starts a controller that is not one of [`Self::controllers`]. `log` tells replicas apart.
    pub fn spawn_controller(&self, name: &str, log: &str, flags: &[&str]) -> anyhow::Result<Process> {
        let kubeconfig = self.hub.kubeconfig_for(name, "system:masters")?;
        self.sandbox.spawn(
            &format!("hub-{log}"),
            &binary(&format!("hub-{name}"))?,
            &[&["--kubeconfig", &kubeconfig], flags].concat(),
        )
    }

    /// Starts a controller, after killing it if it runs.
    pub fn start_controller(&mut self, name: &str, flags: &[&str]) -> anyhow::Result<()> {
        self.controllers.remove(name);
        self.controllers.insert(name.to_owned(), self.spawn_controller(name, name, flags)?);
        Ok(())
    }

    /// Starts all controllers afresh. `placement_flags` are for that one alone.
    pub fn start_controllers(&mut self, placement_flags: &[&str]) -> anyhow::Result<()> {
        self.controllers.clear();
        CONTROLLERS.iter().try_for_each(|name| {
            self.start_controller(name, if *name == "placement" { placement_flags } else { &[] })
        })
    }

    /// Waits until every controller is ready and has nothing left in its queues.
    pub async fn settle(&self) -> anyhow::Result<()> {
        try_join_all(self.controllers.values().map(Process::ready)).await?;
        let sum = |metric| {
            self.controllers.values().map(|controller| controller.metric(metric)).sum::<anyhow::Result<f64>>()
        };
        let mut requests_before = None;
        until("the controllers are idle", async || {
            let requests = Some(sum("fleethub_api_requests_total")?);
            Ok(std::mem::replace(&mut requests_before, requests) == requests
                && sum("fleethub_queue_depth")? == 0.0)
        })
        .await
    }

    /// Writes a member's bootstrap kubeconfig with a new token, and returns its path.
    pub async fn write_bootstrap(&self, member: &str) -> anyhow::Result<String> {
        self.sandbox.write(&format!("{member}-bootstrap.kubeconfig"), self.hubctl(&["token"]).await?.ok()?)
    }

    /// Starts a member's agent with a new bootstrap token. It asks to join unless it has.
    pub async fn start_agent(&self, member: &mut Member, flags: &[&str]) -> anyhow::Result<()> {
        let name = &member.plane.name;
        member.agent = None;
        let bootstrap = self.write_bootstrap(name).await?;
        let arguments = [
            "--kubeconfig",
            &member.plane.kubeconfig,
            "--bootstrap-kubeconfig",
            &bootstrap,
            "--cluster-name",
            name,
        ];
        member.agent = Some(self.sandbox.spawn(
            &format!("hub-agent-{name}"),
            &binary("hub-agent")?,
            &[&arguments, flags].concat(),
        )?);
        Ok(())
    }

    /// Takes a member all the way into the fleet.
    pub async fn join(&self, member: &mut Member) -> anyhow::Result<()> {
        self.start_agent(member, &[]).await?;
        self.accept(&member.plane.name).await
    }

    /// Accepts a member that is asking to join, and waits until it has.
    pub async fn accept(&self, cluster: &str) -> anyhow::Result<()> {
        self.hubctl(&["accept", cluster, "--timeout=2m"]).await?.ok()?;
        self.wait_until_available(cluster).await
    }

    pub async fn wait_until_available(&self, cluster: &str) -> anyhow::Result<()> {
        self.hub.objects.wait_for_condition("ManagedCluster", cluster, AVAILABLE, "True").await.map(drop)
    }
}

impl Member {
    /// A control plane with all that an agent needs, and no agent yet.
    pub async fn start(sandbox: &Arc<Sandbox>, name: &str) -> anyhow::Result<Self> {
        let plane = ControlPlane::start(sandbox, name, Durability::Unsynced, &[]).await?;
        plane
            .objects
            .apply(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": AGENT_NAMESPACE}}))
            .await?;
        plane.kubectl(&["apply", "--validate=false", "-f", "crds/member"]).await?.ok()?;
        for crd in crds::member() {
            plane.objects.of(&crd.spec.names.kind).await?;
        }
        Ok(Self { agent: None, node: SimulatedNode::start(&plane.objects).await?, plane })
    }

    pub fn agent(&self) -> anyhow::Result<&Process> {
        self.agent.as_ref().context("the agent is stopped")
    }
}
