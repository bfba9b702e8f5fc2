//! A fleet for one test, and the steps that tests share.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures::future::try_join_all;
use hub_core::api::cluster::ACCEPTED;
use hub_core::membership::{agent_user, cluster_group};
use serde_json::{Value, json};
use testbed::{Durability, Fleet, Member, Objects, Sandbox, condition, until, without_delay};
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::manifests::{cluster, work};

pub const PLACEMENT: &str = "ClusterResourcePlacement";
pub const BINDING: &str = "ClusterResourceBinding";
pub const CLUSTER: &str = "ManagedCluster";
pub const WORK: &str = "ManifestWork";
pub const ADDON: &str = "ManagedClusterAddOn";
pub const RECORD: &str = "AppliedManifestWork";
pub const REQUEST: &str = "CertificateSigningRequest";
/// What the names of a cluster's roles and bindings start with.
pub const RBAC: &str = "open-cluster-management:managedcluster";
pub const CREDENTIALS: &str = "open-cluster-management-agent/hub-kubeconfig-secret";
pub const SCHEDULED: &str = "ClusterResourcePlacementScheduled";
pub const AVAILABLE: &str = "ClusterResourcePlacementAvailable";

/// A fleet takes about a gigabyte, however many cores there are to run tests on.
pub static FLEETS: Semaphore = Semaphore::const_new(5);

pub struct World {
    pub hub: Objects,
    pub members: Vec<Member>,
    pub fleet: Fleet,
    pub expects_missing_rights: bool,
    _turn: SemaphorePermit<'static>,
}

impl World {
    /// Control planes for a hub and for these members, with nothing of fleethub's running.
    pub async fn bare(members: &[&str]) -> Result<Self> {
        Self::around(async |sandbox| Fleet::bare(sandbox, Durability::Unsynced).await, members).await
    }

    async fn around(hub: impl AsyncFnOnce(&Arc<Sandbox>) -> Result<Fleet>, members: &[&str]) -> Result<Self> {
        let turn = FLEETS.acquire().await?;
        let sandbox = Arc::new(Sandbox::new()?);
        let members = try_join_all(members.iter().map(|name| Member::reused(&sandbox, name)));
        let (fleet, members) = tokio::try_join!(hub(&sandbox), members)?;
        Ok(Self {
            hub: fleet.hub.objects.clone(),
            members,
            fleet,
            expects_missing_rights: false,
            _turn: turn,
        })
    }

    /// A running hub, and members that have not asked to join.
    pub async fn unjoined(members: &[&str]) -> Result<Self> {
        Self::around(Fleet::reused, members).await?.running().await
    }

    /// Like [`Self::unjoined`], with these of the chart's values.
    pub async fn installed(members: &[&str], values: Value) -> Result<Self> {
        let mut world = Self::bare(members).await?;
        world.install(values).await?;
        world.running().await
    }

    async fn running(mut self) -> Result<Self> {
        self.fleet.start_controllers()?;
        self.fleet.settle().await?;
        Ok(self)
    }

    pub async fn joined(members: &[&str]) -> Result<Self> {
        let mut world = Self::unjoined(members).await?;
        world.join_all().await?;
        Ok(world)
    }

    pub async fn join_all(&mut self) -> Result<()> {
        try_join_all(self.members.iter_mut().map(|member| self.fleet.join(member))).await.map(drop)
    }

    /// Installs the chart or upgrades it, with these values.
    pub async fn install(&mut self, mut values: Value) -> Result<()> {
        values["placement"]["extraArgs"] = without_delay()["placement"]["extraArgs"].take();
        self.fleet.install(values).await
    }

    /// Fails if RBAC has refused a controller anything, even if the test did not notice.
    pub fn check_rights(&self) -> Result<()> {
        let mut refused = self.fleet.hub.requests()?;
        refused.retain(|request| request.lacked_right);
        ensure!(
            refused.is_empty() || self.expects_missing_rights,
            "a chart lacks a right: {:?}",
            refused.first()
        );
        Ok(())
    }

    /// The objects of the member at this position.
    pub fn on(&self, member: usize) -> Objects {
        self.members[member].plane.objects.clone()
    }

    pub async fn start_agent(&mut self, member: usize) -> Result<()> {
        self.fleet.start_agent(&mut self.members[member], &[]).await
    }

    /// Creates an accepted cluster that has no agent.
    pub async fn admit(&self, name: &str) -> Result<()> {
        self.hub.apply(&cluster(name, json!({"hubAcceptsClient": true}))).await?;
        self.hub.wait_for_condition(CLUSTER, name, ACCEPTED, "True").await.map(drop)
    }

    /// The hub as an agent of this cluster sees it, once it has its rights.
    pub async fn as_agent(&self, cluster: &str) -> Result<Objects> {
        let agent = self.as_user(&agent_user(cluster, "x"), &cluster_group(cluster)).await?;
        until("the agent has its rights", async || {
            agent.find(WORK, &format!("{cluster}/any")).await?;
            agent.find(ADDON, &format!("{cluster}/any")).await?;
            Ok(agent.find(CLUSTER, cluster).await?.is_some())
        })
        .await?;
        Ok(agent)
    }

    pub async fn as_user(&self, user: &str, group: &str) -> Result<Objects> {
        Objects::new(self.fleet.hub.client_for(user, group).await?).await
    }

    /// Writes a work for the member `a`, and waits until the agent has applied it.
    pub async fn deliver(&self, name: &str, manifests: &[Value], spec: Value) -> Result<Value> {
        self.offer(name, manifests, spec, "True").await
    }

    /// Like [`Self::deliver`], but the work's Applied is to be this. Returns the work.
    pub async fn offer(&self, name: &str, manifests: &[Value], spec: Value, applied: &str) -> Result<Value> {
        let (work, name) = (work(name, manifests, spec), format!("a/{name}"));
        match self.hub.find(WORK, &name).await? {
            Some(_) => self.hub.replace_spec(&work).await?,
            None => drop(self.hub.apply(&work).await?),
        }
        self.hub.wait_for(WORK, &name, |work| condition(work, "Applied")["status"] == applied).await
    }

    /// Deletes a work of the member `a`, and waits until it is gone.
    pub async fn withdraw(&self, name: &str) -> Result<()> {
        self.hub.delete(WORK, &format!("a/{name}")).await?;
        self.hub.wait_until_gone(WORK, &format!("a/{name}")).await
    }

    /// What the ConfigMap `default/NAME` says on the first member, or null if it is not there.
    pub async fn value(&self, name: &str) -> Result<Value> {
        Ok(self.on(0).find("ConfigMap", &format!("default/{name}")).await?.unwrap_or_default()["data"]["key"]
            .take())
    }

    /// Replaces the first member's certificate with one that is due for renewal, and returns that.
    pub async fn age_certificate(&self, left: Duration) -> Result<Value> {
        let (name, secret) = (&self.members[0].plane.name, self.on(0).get("Secret", CREDENTIALS).await?);
        let user = agent_user(name, &decoded(&secret["data"]["agent-name"])?);
        let aged = self.fleet.hub.authority().aged_client(&user, &cluster_group(name), left)?;
        let data =
            json!({"tls.crt": STANDARD.encode(aged.certificate), "tls.key": STANDARD.encode(aged.key)});
        self.on(0).patch("Secret", CREDENTIALS, json!({"data": data})).await?;
        Ok(data["tls.crt"].clone())
    }
}

impl Drop for World {
    fn drop(&mut self) {
        // The test runner shows this only for a test that fails.
        println!("{}", self.fleet.sandbox.log_tails());
        let rights = self.check_rights();
        assert!(rights.is_ok() || std::thread::panicking(), "{rights:?}");
    }
}

/// A cluster's entry in a placement's status, or null.
pub fn entry<'a>(placement: &'a Value, cluster: &str) -> &'a Value {
    let mut all = placement["status"]["placementStatuses"].as_array().into_iter().flatten();
    all.find(|entry| entry["clusterName"] == cluster).unwrap_or(&Value::Null)
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A value of a Secret.
pub fn decoded(value: &Value) -> Result<String> {
    Ok(String::from_utf8(STANDARD.decode(text(value))?)?)
}

/// A condition of the manifest at this position in a work, or null.
pub fn manifest_condition<'a>(work: &'a Value, position: usize, type_: &str) -> &'a Value {
    let mut all = work["status"]["resourceStatus"]["manifests"][position]["conditions"]
        .as_array()
        .into_iter()
        .flatten();
    all.find(|condition| condition["type"] == type_).unwrap_or(&Value::Null)
}

/// Gives a user rights everywhere. Each rule is an API group, resources, verbs and names, with commas between.
pub async fn grant(server: &Objects, user: &str, rules: &[[&str; 4]]) -> Result<()> {
    let list =
        |items: &str| items.split(',').filter(|item| !item.is_empty()).map(str::to_owned).collect::<Vec<_>>();
    let listed: Vec<_> = rules
        .iter()
        .map(|[group, resources, verbs, names]| {
            json!({"apiGroups": [group], "resources": list(resources), "verbs": list(verbs), "resourceNames": list(names)})
        })
        .collect();
    let (version, metadata) = ("rbac.authorization.k8s.io/v1", json!({"name": user}));
    server
        .apply(&json!({"apiVersion": version, "kind": "ClusterRole", "metadata": metadata, "rules": listed}))
        .await?;
    let (role, subjects) =
        (json!({"kind": "ClusterRole", "name": user}), json!([{"kind": "User", "name": user}]));
    server
        .apply(&json!({"apiVersion": version, "kind": "ClusterRoleBinding", "metadata": metadata, "roleRef": role, "subjects": subjects}))
        .await?;
    let [group, resources, verbs, names] =
        rules.last().context("there is no rule")?.map(|items| list(items).pop().unwrap_or_default());
    let action = json!({"group": group, "resource": resources, "verb": verbs, "name": names});
    until("the rights are in force", async || {
        Ok(server.client.allows(&json!({"user": user}), action.clone()).await?)
    })
    .await
}

#[track_caller]
pub fn assert_mentions(message: impl ToString, part: &str) {
    let message = message.to_string();
    assert!(message.contains(part), "{part:?} is not in: {message}");
}

/// The error of a request that must have been refused.
pub fn refusal<T>(result: Result<T>) -> String {
    result.map_or_else(|error| format!("{error:#}"), |_| "it was not refused".to_owned())
}

/// Runs these functions of a `&World` at once, for tests that share a fleet of their own. A failure names its function.
macro_rules! scenes {
    ($world:expr, $($scene:path),+) => {
        tokio::try_join!($(Box::pin(async { anyhow::Context::context($scene($world).await, stringify!($scene)) })),+)
    };
}
pub(crate) use scenes;
