//! One namespace, and the steps that the tests of Etcds share. etcd is spoken to through etcdctl.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hub_core::Key;
use parking_lot::Mutex;
use serde_json::{Value, json};
use testbed::etcd::Lab;
use testbed::{Objects, Output, PodRunner, condition, eventually, tool, until};

use super::{ETCD, Host};
use crate::manifests::namespace;
use crate::world::text;

/// The revision, and every key with its value, revisions, version and lease.
pub type State = (i64, Value);

pub struct Tenant<'a> {
    pub host: &'a Host,
    pub hub: &'a Objects,
    pub runner: &'a PodRunner,
    pub namespace: &'a str,
    /// The flags that etcdctl needs for TLS.
    pub certificates: Mutex<Vec<String>>,
}

impl<'a> Tenant<'a> {
    pub async fn new(host: &'a Host, name: &'a str) -> Result<Self> {
        let tenant = Self {
            host,
            hub: &host.world.hub,
            runner: &host.runner,
            namespace: name,
            certificates: Mutex::default(),
        };
        tenant.hub.apply(&namespace(name)).await?;
        fs::create_dir_all(tenant.bucket())?;
        Ok(tenant)
    }

    pub fn key(&self, name: &str) -> Key {
        Key::within(self.namespace, name)
    }

    pub fn path(&self, name: &str) -> String {
        self.key(name).to_string()
    }

    /// The Local container that is named after the namespace.
    pub fn bucket(&self) -> PathBuf {
        self.runner.host_path("/etc/gardener/local-backupbuckets").join(self.namespace)
    }

    pub fn store(&self, prefix: &str) -> Value {
        json!({"provider": "Local", "container": self.namespace, "prefix": prefix})
    }

    /// For looking at that store from outside.
    pub fn lab(&self, prefix: &str) -> Result<Lab> {
        let mut lab = Lab::within(self.host.world.fleet.sandbox.clone())?;
        lab.store[1] = format!("--store-container={}", self.bucket().display());
        Ok(lab.under(prefix))
    }

    /// An Etcd with short periods. `store` can be null.
    pub fn manifest(&self, name: &str, replicas: u16, store: Value) -> Value {
        let mut backup = json!({"deltaSnapshotPeriod": "1s", "fullSnapshotSchedule": "0 0 29 2 *", "leaderElection": {"reelectionPeriod": "500ms"}});
        if !store.is_null() {
            backup["store"] = store;
        }
        json!({
            "apiVersion": "druid.gardener.cloud/v1alpha1",
            "kind": ETCD,
            "metadata": {"namespace": self.namespace, "name": name},
            "spec": {"replicas": replicas, "labels": {"role": "test"}, "etcd": {"heartbeatDuration": "1s"}, "backup": backup},
        })
    }

    pub async fn secret(&self, name: &str, data: Value) -> Result<()> {
        let metadata = json!({"namespace": self.namespace, "name": name});
        self.hub
            .apply(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data}))
            .await
            .map(drop)
    }

    /// Patches the spec, and asks for that to be applied.
    pub async fn change(&self, etcd: &str, spec: Value) -> Result<()> {
        let patch =
            json!({"metadata": {"annotations": {"gardener.cloud/operation": "reconcile"}}, "spec": spec});
        self.hub.patch(ETCD, &self.path(etcd), patch).await
    }

    pub async fn wait_for(&self, etcd: &str, holds: impl Fn(&Value) -> bool) -> Result<Value> {
        eventually(&format!("{etcd} is as expected"), async || {
            let found = self.hub.get(ETCD, &self.path(etcd)).await?;
            ensure!(holds(&found), "its status is {}", found["status"]);
            Ok(found)
        })
        .await
    }

    pub async fn applied(&self, etcd: &str) -> Result<Value> {
        self.wait_for(etcd, is_applied).await
    }

    /// Waits until the spec is applied and rolled out, and all members are ready and in one cluster.
    pub async fn whole(&self, etcd: &str) -> Result<Value> {
        let is = |etcd: &Value, type_, status| condition(etcd, type_)["status"] == status;
        self.wait_for(etcd, |etcd| {
            let all =
                ["AllMembersReady", "AllMembersUpdated"].into_iter().all(|type_| is(etcd, type_, "True"));
            is_applied(etcd)
                && etcd["status"]["ready"] == true
                && all
                && is(etcd, "ClusterIDMismatch", "False")
        })
        .await
    }

    pub async fn leader(&self, etcd: &str) -> Result<String> {
        let leaders = |etcd: &Value| {
            Vec::from_iter(
                members(etcd)
                    .filter(|member| member["role"] == "Leader" && member["status"] == "Ready")
                    .cloned(),
            )
        };
        Ok(text(&leaders(&self.wait_for(etcd, |etcd| leaders(etcd).len() == 1).await?)[0]["name"]).to_owned())
    }

    pub async fn etcdctl(&self, pod: &str, arguments: &[&str]) -> Result<String> {
        let mut flags = self.certificates.lock().clone();
        let scheme = if flags.is_empty() { "http" } else { "https" };
        flags.push(format!("--endpoints={scheme}://{}:2379", self.runner.address(&self.key(pod))));
        Output::of(
            &tool("etcdctl")?,
            &[arguments, &Vec::from_iter(flags.iter().map(String::as_str))].concat(),
        )
        .await?
        .ok()
    }

    /// Waits until this member answers a linearizable read.
    pub async fn state(&self, pod: &str) -> Result<State> {
        let read = async || {
            self.etcdctl(pod, &["get", "", "--prefix", "--write-out=json", "--command-timeout=2s"]).await
        };
        let mut all: Value = serde_json::from_str(&eventually(&format!("{pod} answers"), read).await?)?;
        Ok((all["header"]["revision"].as_i64().context("there is no revision")?, all["kvs"].take()))
    }

    /// Creates, overwrites and deletes keys, one of them with a lease. Returns the state after that.
    pub async fn write(&self, pod: &str, round: &str) -> Result<State> {
        let write = async |arguments: &[&str]| {
            eventually("etcd takes a write", async || self.etcdctl(pod, arguments).await).await
        };
        let lease = write(&["lease", "grant", "3600"]).await?;
        write(&[
            "put",
            &format!("/leased/{round}"),
            round,
            "--lease",
            lease.split(' ').nth(1).unwrap_or_default(),
        ])
        .await?;
        for key in [&format!("/kept/{round}"), "/overwritten", "/gone/a", "/gone/b"] {
            write(&["put", key, round]).await?;
        }
        write(&["del", "/gone/", "--prefix"]).await?;
        self.state(pod).await
    }

    pub async fn expect(&self, pods: &[&str], state: &State) -> Result<()> {
        for pod in pods {
            let found = self.state(pod).await?;
            ensure!(found == *state, "{pod} has {found:?}, and not {state:?}");
        }
        Ok(())
    }

    /// After a recovery or a declared restore, the keys are the same and the revision has jumped. Returns the new state.
    pub async fn expect_bumped(&self, pods: &[&str], state: &State) -> Result<State> {
        let bumped = (self.state(pods[0]).await?.0, state.1.clone());
        ensure!(bumped.0 >= state.0 + 1_000_000_000, "the revision is {}", bumped.0);
        self.expect(pods, &bumped).await.map(|()| bumped)
    }

    /// Waits until one of the snapshot Leases has this revision.
    pub async fn backed_up(&self, etcd: &str, revision: i64) -> Result<()> {
        until(&format!("revision {revision} is backed up"), async || {
            Ok(self.revision_in(etcd, "delta").await?.max(self.revision_in(etcd, "full").await?) >= revision)
        })
        .await
    }

    pub async fn revision_in(&self, etcd: &str, lease: &str) -> Result<i64> {
        let lease = self.hub.get("Lease", &self.path(&format!("{etcd}-{lease}-snap"))).await?;
        Ok(text(&lease["spec"]["holderIdentity"]).parse().unwrap_or_default())
    }

    /// Cuts the pod's power, and returns its data directory.
    pub async fn power_off(&self, pod: &str) -> Result<PathBuf> {
        self.runner.power_off(&self.key(pod)).await?;
        let etcd = pod.rsplit_once('-').context("that is no member")?.0;
        Ok(self.runner.volume(&self.key(&format!("{etcd}-{pod}"))).await?.join("new.etcd"))
    }

    pub fn power_on(&self, pod: &str) {
        self.runner.power_on(&self.key(pod));
    }

    /// Leaves the pod off, with an empty volume.
    pub async fn wipe(&self, pod: &str) -> Result<()> {
        let data = self.power_off(pod).await?;
        Ok(fs::rename(data.parent().context("there is no volume")?, self.lab("")?.new_folder())?)
    }

    /// A link that leads to itself makes a Local store unreadable, until it is removed.
    pub fn break_store(&self, prefix: &str) -> Result<PathBuf> {
        let link = self.bucket().join(prefix).join("v2/loop");
        Ok(std::os::unix::fs::symlink(".", &link).map(|()| link)?)
    }

    /// Waits until the member's Lease says why it does not start.
    pub async fn trouble(&self, member: &str, part: &str) -> Result<()> {
        let tells =
            |lease: &Value| text(&lease["metadata"]["annotations"]["fleethub.dev/trouble"]).contains(part);
        self.hub.wait_for("Lease", &self.path(member), tells).await.map(drop)
    }

    pub async fn event(&self, reason: &str) -> Result<()> {
        let is_it =
            |event: &Value| event["reason"] == reason && event["metadata"]["namespace"] == self.namespace;
        until(&format!("there is the Event {reason}"), async || {
            Ok(self.hub.list("Event").await?.iter().any(is_it))
        })
        .await
    }

    pub async fn hubctl(&self, arguments: &[&str]) -> Result<Output> {
        self.host.world.fleet.hubctl(&[&["etcd"], arguments, &["-n", self.namespace]].concat()).await
    }

    /// Waits until no pod is ready, since a recovery is refused until then.
    pub async fn recover(&self, etcd: &str, flags: &[&str]) -> Result<()> {
        self.wait_for(etcd, |etcd| etcd["status"]["readyReplicas"] == 0).await?;
        self.hubctl(&[&["recover", etcd, "--yes"], flags].concat()).await?.ok().map(drop)
    }
}

fn is_applied(etcd: &Value) -> bool {
    let asked = etcd["metadata"]["annotations"].to_string().contains("/operation");
    etcd["status"]["observedGeneration"] == etcd["metadata"]["generation"] && !asked
}

pub fn members(etcd: &Value) -> impl Iterator<Item = &Value> {
    etcd["status"]["members"].as_array().into_iter().flatten()
}

/// The databases that were set aside for this data directory, oldest first.
pub fn set_aside(data: &Path) -> Result<Vec<PathBuf>> {
    let beside = fs::read_dir(data.parent().context("there is no volume")?)?.map(|entry| Ok(entry?.path()));
    let mut found = beside.collect::<Result<Vec<_>>>()?;
    found.retain(|path| path.to_string_lossy().contains("/new.etcd.old-"));
    found.sort();
    Ok(found.iter().map(|folder| folder.join("member/snap/db")).collect())
}
