//! A member: a control plane with the agent's chart, and a simulated node.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use hub_core::api::crds;
use serde_json::{Value, json};

use crate::{ControlPlane, Durability, Pod, Process, Sandbox, SimulatedNode};

pub const AGENT_NAMESPACE: &str = "open-cluster-management-agent";

pub struct Member {
    /// None while it is stopped.
    pub agent: Option<Process>,
    pub pod: Pod,
    pub node: SimulatedNode,
    pub plane: ControlPlane,
}

impl Member {
    /// A control plane with the agent's chart installed, and the agent not started yet.
    pub async fn start(sandbox: &Arc<Sandbox>, name: &str) -> anyhow::Result<Self> {
        let plane = ControlPlane::start(sandbox, name, Durability::Unsynced, false).await?;
        install(&plane, json!({})).await?;
        Self::on(plane).await
    }

    /// Like [`Self::start`], on the API server of an earlier member of this name if one is spare.
    pub async fn reused(sandbox: &Arc<Sandbox>, name: &str) -> anyhow::Result<Self> {
        Self::on(
            ControlPlane::reused(sandbox, name, false, async |plane| install(plane, json!({})).await).await?,
        )
        .await
    }

    async fn on(plane: ControlPlane) -> anyhow::Result<Self> {
        Ok(Self {
            agent: None,
            pod: agent_pod(&plane).await?,
            node: SimulatedNode::start(&plane.objects).await?,
            plane,
        })
    }

    /// Stops the agent, and upgrades its release to these values.
    pub async fn upgrade(&mut self, values: Value) -> anyhow::Result<()> {
        if let Some(agent) = self.agent.take() {
            agent.stop().await?;
        }
        install(&self.plane, values).await?;
        self.pod = agent_pod(&self.plane).await?;
        Ok(())
    }

    /// Where the agent finds the Secret with its bootstrap kubeconfig mounted.
    pub fn bootstrap_file(&self) -> anyhow::Result<PathBuf> {
        Ok(self.pod.volume("bootstrap")?.join("kubeconfig"))
    }

    pub fn agent(&self) -> anyhow::Result<&Process> {
        self.agent.as_ref().context("the agent is stopped")
    }
}

async fn install(plane: &ControlPlane, mut values: Value) -> anyhow::Result<()> {
    // A pod object would count against the node's free capacity, which tests expect to be whole.
    (values["clusterName"], values["replicas"]) = (json!(plane.name), json!(0));
    plane.install("agent", AGENT_NAMESPACE, values).await?;
    plane.objects.wait_until_served(&crds::member()).await
}

async fn agent_pod(plane: &ControlPlane) -> anyhow::Result<Pod> {
    Pod::of(plane, AGENT_NAMESPACE, "hub-agent", &format!("hub-agent-{}", plane.name)).await
}
