//! Runs pods as local processes, each container under bubblewrap with only its image's programs and its own mounts.
//!
//! It differs from a kubelet in these ways:
//! - All pods share the machine's network. Each has a loopback address, which FLEETHUB_BIND_ADDRESS tells it to bind,
//!   and to which its host aliases lead. Pods of headless Services resolve, and a Service's own name does not.
//! - An image is known by its name alone: `etcd` or `hub-etcd-backup`. A pod with another stays Pending.
//! - Every container runs as the pod's user, and no resource is limited.
//! - Secrets and ConfigMaps are written when a container starts. Probes and restarts come without their delays.

mod container;
mod lifecycle;
mod volumes;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use hub_core::{Cache, Client, Key, Meta, Object, Record, Refusal, Scope};
use k8s_openapi::api::core::v1::Pod;
use parking_lot::Mutex;
use serde_json::json;
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

use crate::etcd::http_client;
use crate::{ControlPlane, Process, Sandbox, process, tool, until};

const TICK: Duration = Duration::from_millis(100);
/// Names are listed ahead of their pods, since Go keeps what it has read of the hosts file for some seconds.
const ORDINALS_LISTED: u16 = 5;

pub struct PodRunner {
    node: Arc<Node>,
    _task: AbortOnDropHandle<()>,
    /// Only here, since other tests write the status of Jobs themselves.
    _job_controllers: Process,
}

#[derive(PartialEq)]
struct Manifest(Pod);

impl Record for Manifest {
    fn read(object: &Object) -> Result<Self, Refusal> {
        object.parse().map(Self)
    }
}

struct Node {
    client: Client,
    api_server: reqwest::Url,
    /// For the one request that only a kubelet makes.
    administrator: reqwest::Client,
    pods: Cache<Manifest>,
    sandbox: Arc<Sandbox>,
    /// The second byte of its pods' addresses, so that several runners can share the usual ports.
    subnet: u8,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    addresses: HashMap<Key, Ipv4Addr>,
    host_names: BTreeMap<String, Ipv4Addr>,
    /// Each pod's hosts file, with the lines that only it has.
    hosts_files: HashMap<PathBuf, String>,
    /// Pods, each with the one container that is meant, or with none for all.
    powered_off: HashMap<Key, Option<String>>,
    /// By pod and container: the id of its bubblewrap.
    running: HashMap<(Key, String), u32>,
}

impl State {
    fn is_off(&self, pod: &Key, container: &str) -> bool {
        self.powered_off.get(pod).is_some_and(|meant| meant.as_ref().is_none_or(|name| name == container))
    }
}

impl PodRunner {
    pub fn start(plane: &ControlPlane) -> anyhow::Result<Self> {
        let client = plane.objects.client.clone();
        let (authority, pair) =
            (plane.authority().own().certificate, plane.authority().client("runner", "system:masters")?);
        let administrator = http_client()
            .tls_certs_only([reqwest::Certificate::from_pem(authority.as_bytes())?])
            .identity(reqwest::Identity::from_pem((pair.certificate + &pair.key).as_bytes())?);
        let node = Arc::new(Node {
            administrator: administrator.build()?,
            pods: Cache::new(client.of::<Pod>(), Scope::default()),
            api_server: plane.url().parse()?,
            sandbox: plane.sandbox().clone(),
            subnet: fastrand::u8(1..255),
            state: Mutex::default(),
            client,
        });
        let arguments = [
            "--kubeconfig",
            &plane.kubeconfig,
            "--controllers=job,cronjob,pvc-protection",
            "--secure-port=0",
            "--leader-elect=false",
        ];
        let _job_controllers =
            node.sandbox.spawn("job-controllers", &tool("kube-controller-manager")?, &arguments)?;
        Ok(Self { _task: AbortOnDropHandle::new(tokio::spawn(node.clone().run())), _job_controllers, node })
    }

    /// It is the same for every pod of this name.
    pub fn address(&self, pod: &Key) -> Ipv4Addr {
        self.node.address(pod)
    }

    /// Kills the pod's containers, as a loss of power does. No pod of this name starts until [`Self::power_on`].
    pub async fn power_off(&self, pod: &Key) -> anyhow::Result<()> {
        self.kill(pod, None).await
    }

    /// Likewise, while the pod's other containers go on.
    pub async fn power_off_container(&self, pod: &Key, container: &str) -> anyhow::Result<()> {
        self.kill(pod, Some(container)).await
    }

    async fn kill(&self, pod: &Key, container: Option<&str>) -> anyhow::Result<()> {
        self.node.state.lock().powered_off.insert(pod.clone(), container.map(str::to_owned));
        until("the containers are killed", async || {
            let state = self.node.state.lock();
            Ok(!state.running.keys().any(|(of, name)| of == pod && state.is_off(pod, name)))
        })
        .await
    }

    pub fn power_on(&self, pod: &Key) {
        self.node.state.lock().powered_off.remove(pod);
    }

    /// The folder that stands in for this claim's volume.
    pub async fn volume(&self, claim: &Key) -> anyhow::Result<PathBuf> {
        self.node.claimed_folder(claim).await
    }

    /// The folder that stands in for this path on the node.
    pub fn host_path(&self, path: &str) -> PathBuf {
        self.node.host_path(path)
    }

    /// What this container has logged, in every pod of this name.
    pub fn log(&self, pod: &Key, container: &str) -> String {
        let file = self.node.sandbox.path(&format!("{}.log", log_name(pod, container)));
        String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into_owned()
    }

    pub fn log_tails(&self, namespace: &str) -> String {
        self.node.sandbox.tails_of(&[&format!("pod-{namespace}.")])
    }

    /// The most memory that the container's first process had resident since the last call, in KiB.
    pub fn take_peak_memory(&self, pod: &Key, container: &str) -> anyhow::Result<u64> {
        let outer = self.node.state.lock().running.get(&(pod.clone(), container.to_owned())).copied();
        process::take_peak_memory(
            outer.and_then(container::first_process).context("the container does not run")?,
        )
    }
}

fn log_name(pod: &Key, container: &str) -> String {
    format!("pod-{}.{container}", pod.to_string().replace('/', "."))
}

impl Node {
    async fn run(self: Arc<Self>) {
        let (mut tasks, mut seen) = (JoinSet::new(), HashSet::new());
        tasks.spawn(self.pods.clone().run());
        loop {
            for cached in self.pods.all() {
                if let Ok(Manifest(pod)) = cached.record()
                    && seen.insert(cached.meta.uid.clone())
                    && container::has_known_images(pod)
                {
                    tasks.spawn(lifecycle::run(self.clone(), cached.meta.clone(), pod.clone()));
                }
            }
            tokio::time::sleep(TICK).await;
        }
    }

    fn address(&self, pod: &Key) -> Ipv4Addr {
        let mut state = self.state.lock();
        let [.., high, low] = (state.addresses.len() + 257).to_be_bytes();
        *state.addresses.entry(pod.clone()).or_insert(Ipv4Addr::new(127, self.subnet, high, low))
    }

    /// Ends its grace period. An eviction would be refused in a namespace that is being deleted.
    async fn finish_deleting(&self, pod: &Meta) -> anyhow::Result<()> {
        let path = format!(
            "/api/v1/namespaces/{}/pods/{}",
            pod.key.namespace.as_deref().unwrap_or_default(),
            pod.key.name
        );
        let options = json!({"gracePeriodSeconds": 0, "preconditions": {"uid": pod.uid}});
        let request = self
            .administrator
            .delete(self.api_server.join(&path)?)
            .header("content-type", "application/json");
        Ok(request.body(options.to_string()).send().await?.error_for_status().map(drop)?)
    }

    fn host_path(&self, path: &str) -> PathBuf {
        self.sandbox.path("node").join(path.trim_start_matches('/'))
    }

    /// Writes `file`, and tells every other pod of this one and its siblings.
    fn publish_names(&self, key: &Key, pod: &Pod, file: PathBuf) -> anyhow::Result<()> {
        let (spec, mut names) = (pod.spec.clone().unwrap_or_default(), Vec::new());
        if let (Some(service), Some((set, _))) = (&spec.subdomain, key.name.rsplit_once('-')) {
            for sibling in (0..ORDINALS_LISTED).map(|ordinal| key.sibling(&format!("{set}-{ordinal}"))) {
                names.push((
                    format!(
                        "{}.{service}.{}.svc",
                        sibling.name,
                        key.namespace.as_deref().unwrap_or_default()
                    ),
                    self.address(&sibling),
                ));
            }
        }
        let aliases =
            spec.host_aliases.into_iter().flatten().flat_map(|alias| alias.hostnames.unwrap_or_default());
        let own: String = aliases.map(|alias| format!("{} {alias}\n", self.address(key))).collect();
        let mut state = self.state.lock();
        state.host_names.extend(names);
        state.hosts_files.insert(file.clone(), own);
        let shared: String =
            state.host_names.iter().map(|(name, address)| format!("{address} {name}\n")).collect();
        for (path, own) in &state.hosts_files {
            // In place and only ever longer, since it is mounted and being read.
            let file = fs::File::options().create(true).write(true).truncate(false).open(path)?;
            std::io::Write::write_all(&mut &file, format!("127.0.0.1 localhost\n{own}{shared}").as_bytes())?;
        }
        Ok(())
    }
}
