//! One pod, from its binding until it is gone.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use hub_core::conditions::Stamp;
use hub_core::{Meta, Timestamp};
use k8s_openapi::api::core::v1::{Container, Pod, PodSpec};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::container::first_process;
use super::{Node, TICK, log_name};
use crate::Process;
use crate::etcd::http_client;

const RESTART_DELAY: Duration = Duration::from_millis(500);
const PROBE_PERIOD: Duration = Duration::from_millis(500);
const PROBE_TIMEOUT: Duration = Duration::from_secs(2);

struct Slot {
    container: Container,
    is_init: bool,
    process: Option<Process>,
    /// How and when it last ended.
    ended: Option<(i32, Instant)>,
    starts: u32,
    is_ready: bool,
    failed_probes: i32,
    probed: Instant,
}

struct Life {
    node: Arc<Node>,
    meta: Meta,
    spec: PodSpec,
    folder: PathBuf,
    slots: Vec<Slot>,
    prober: reqwest::Client,
    born: Stamp,
    stopping_since: Option<Instant>,
    reported: Value,
}

pub async fn run(node: Arc<Node>, meta: Meta, pod: Pod) {
    let (log, mut told) = (log_name(&meta.key, "runner"), String::new());
    let mut complain = |error: anyhow::Error| {
        if std::mem::replace(&mut told, format!("{error:#}")) != told {
            node.sandbox.note(&log, &told);
        }
    };
    let mut life = match Life::begin(node.clone(), meta, pod).await {
        Ok(life) => life,
        Err(error) => return complain(error),
    };
    while let Some(live) = node.pods.get(&life.meta.key).filter(|live| live.meta.uid == life.meta.uid) {
        life.meta = live.meta.clone();
        life.step().await.unwrap_or_else(&mut complain);
        tokio::time::sleep(TICK).await;
    }
    life.kill_all();
    node.state.lock().hosts_files.remove(&life.folder.join("hosts"));
    fs::remove_dir_all(&life.folder).context("cannot tidy up").unwrap_or_else(complain);
}

impl Life {
    async fn begin(node: Arc<Node>, meta: Meta, pod: Pod) -> anyhow::Result<Self> {
        // Without a node, a pod would be deleted at once, while its processes run.
        let binding =
            json!({"metadata": {"name": meta.key.name, "uid": meta.uid}, "target": {"name": "local"}});
        node.pods.live().post_to(&meta.key, "binding", &binding).await?;
        let folder = node.sandbox.path(&format!("pod-{}", meta.uid));
        fs::create_dir(&folder)?;
        node.publish_names(&meta.key, &pod, folder.join("hosts"))?;
        let spec = pod.spec.unwrap_or_default();
        let slot = |(container, is_init): (&Container, bool)| Slot {
            container: container.clone(),
            is_init,
            process: None,
            ended: None,
            starts: 0,
            is_ready: false,
            failed_probes: 0,
            probed: Instant::now(),
        };
        let containers = spec
            .init_containers
            .iter()
            .flatten()
            .map(|init| (init, true))
            .chain(spec.containers.iter().map(|main| (main, false)));
        Ok(Self {
            slots: containers.map(slot).collect(),
            prober: http_client()
                .danger_accept_invalid_certs(true)
                .pool_max_idle_per_host(0)
                .timeout(PROBE_TIMEOUT)
                .build()?,
            born: Timestamp::now().into(),
            stopping_since: None,
            reported: Value::Null,
            node,
            meta,
            spec,
            folder,
        })
    }

    async fn step(&mut self) -> anyhow::Result<()> {
        for position in 0..self.slots.len() {
            if let Some(status) =
                self.slots[position].process.as_ref().map(Process::exit_status).transpose()?.flatten()
            {
                self.end(position, status.code().unwrap_or(137));
            }
        }
        let acted = if self.meta.deleting { self.stop() } else { self.start_and_probe().await };
        for position in 0..self.slots.len() {
            if self.slots[position].process.is_some() && self.is_off(&self.slots[position]) {
                self.end(position, 137);
            }
        }
        let status = self.status();
        if status != self.reported {
            self.node.pods.merge_status(&self.meta, status.clone()).await?;
            self.reported = status;
        }
        if self.meta.deleting && self.slots.iter().all(|slot| slot.process.is_none()) {
            self.node.finish_deleting(&self.meta).await?;
        }
        acted
    }

    async fn start_and_probe(&mut self) -> anyhow::Result<()> {
        let (key, unfinished_init) =
            (self.meta.key.clone(), self.slots.iter().position(|slot| slot.is_init && !slot.has_succeeded()));
        for position in 0..self.slots.len() {
            let slot = &self.slots[position];
            let is_due =
                slot.ended.is_none_or(|(_, time)| !self.is_over(slot) && time.elapsed() > RESTART_DELAY);
            if slot.process.is_none()
                && is_due
                && !self.is_off(slot)
                && unfinished_init.is_none_or(|init| init == position)
            {
                let volumes = self.node.volumes(&key, &self.spec, &self.folder).await?;
                let process = self.node.start(&key, &self.spec, &slot.container, &volumes, &self.folder)?;
                self.node
                    .state
                    .lock()
                    .running
                    .insert((key.clone(), slot.container.name.clone()), process.id());
                let slot = &mut self.slots[position];
                (slot.process, slot.ended, slot.starts) = (Some(process), None, slot.starts + 1);
            }
        }
        for slot in self
            .slots
            .iter_mut()
            .filter(|slot| slot.process.is_some() && slot.probed.elapsed() > PROBE_PERIOD)
        {
            let probe = json!(slot.container.readiness_probe);
            let (get, address) = (&probe["httpGet"], self.node.address(&key));
            let passes = match (get["scheme"].as_str(), get["path"].as_str()) {
                (Some(scheme), Some(path)) => {
                    let answer =
                        self.prober.get(format!("{scheme}://{address}:{}{path}", get["port"])).send().await;
                    answer.is_ok_and(|answer| answer.status().is_success())
                }
                _ => true,
            };
            (slot.failed_probes, slot.probed) =
                (if passes { 0 } else { slot.failed_probes + 1 }, Instant::now());
            slot.is_ready = passes
                || (slot.is_ready && probe["failureThreshold"].as_i64() > Some(slot.failed_probes.into()));
        }
        Ok(())
    }

    /// The signal is repeated, since a first process that has no handler yet does not get it.
    fn stop(&mut self) -> anyhow::Result<()> {
        let grace = Duration::from_secs(self.spec.termination_grace_period_seconds.unwrap_or(30).try_into()?);
        if self.stopping_since.get_or_insert_with(Instant::now).elapsed() > grace {
            self.kill_all();
        }
        for id in self.slots.iter().filter_map(|slot| first_process(slot.process.as_ref()?.id())) {
            kill_process(Pid::from_raw(id.try_into()?).context("there is no process 0")?, Signal::TERM)?;
        }
        Ok(())
    }

    fn kill_all(&mut self) {
        for position in 0..self.slots.len() {
            if self.slots[position].process.is_some() {
                self.end(position, 137);
            }
        }
    }

    fn end(&mut self, position: usize, code: i32) {
        let slot = &mut self.slots[position];
        (slot.process, slot.ended, slot.is_ready) = (None, Some((code, Instant::now())), false);
        self.node.state.lock().running.remove(&(self.meta.key.clone(), slot.container.name.clone()));
    }

    fn is_off(&self, slot: &Slot) -> bool {
        self.node.state.lock().is_off(&self.meta.key, &slot.container.name)
    }

    /// Whether it has ended, and is not started again.
    fn is_over(&self, slot: &Slot) -> bool {
        match self.spec.restart_policy.as_deref() {
            Some("Never") => slot.ended.is_some(),
            Some("OnFailure") => slot.has_succeeded(),
            _ => slot.is_init && slot.has_succeeded(),
        }
    }

    fn status(&self) -> Value {
        let main = Vec::from_iter(self.slots.iter().filter(|slot| !slot.is_init));
        let phase = match () {
            () if main.iter().all(|slot| self.is_over(slot) && slot.has_succeeded()) => "Succeeded",
            () if self.slots.iter().any(|slot| self.is_over(slot) && !slot.has_succeeded()) => "Failed",
            () if self.meta.deleting && self.slots.iter().all(|slot| slot.process.is_none()) => "Failed",
            () if main.iter().all(|slot| slot.starts > 0) => "Running",
            () => "Pending",
        };
        let of_container = |slot: &&Slot| {
            let state = match slot.ended {
                _ if slot.process.is_some() => json!({"running": {}}),
                Some((code, _)) => json!({"terminated": {"exitCode": code}}),
                None => json!({"waiting": {}}),
            };
            let Container { name, image, .. } = &slot.container;
            json!({"name": name, "image": image, "imageID": "", "ready": slot.is_ready, "restartCount": slot.starts.saturating_sub(1), "state": state})
        };
        let truth = if main.iter().all(|slot| slot.is_ready) { "True" } else { "False" };
        json!({
            "phase": phase,
            "podIP": self.node.address(&self.meta.key),
            "conditions": (["ContainersReady", "Ready"].map(|type_| json!({"type": type_, "status": truth, "lastTransitionTime": self.born}))),
            "containerStatuses": Vec::from_iter(main.iter().map(of_container)),
        })
    }
}

impl Slot {
    fn has_succeeded(&self) -> bool {
        matches!(self.ended, Some((0, _)))
    }
}
