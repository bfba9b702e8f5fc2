//! A placement's staged runs, and stopping and resuming its rollout.

use anyhow::Context;
use hub_core::api::placement::{
    ClusterResourcePlacement, ClusterStagedUpdateRun, INITIALIZED, PAUSED_ANNOTATION, PROGRESSING, RunSpec,
    RunState, RunStatus, SUCCEEDED, StageStatus,
};
use hub_core::records::{Placement, placement_of_run};
use hub_core::{Client, Collection, Key, Meta, Object, Record, Refusal, Scope, Timestamp, conditions};
use serde_json::json;

#[derive(PartialEq)]
pub struct Run {
    pub meta: Meta,
    pub spec: RunSpec,
    pub status: RunStatus,
    created: Option<Timestamp>,
}

impl Record for Run {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let (spec, status) = object.spec_and_status()?;
        Ok(Self {
            meta: object.to_meta(),
            spec,
            status,
            created: object.metadata.creation_timestamp.as_ref().map(|time| time.0),
        })
    }

    fn parent(object: &Object) -> Option<Key> {
        placement_of_run(object)
    }
}

impl Run {
    /// Greater for a newer run. Creation times are in whole seconds.
    pub fn recency(&self) -> impl Ord + use<> {
        (self.created, !self.status.is_final(), self.meta.key.clone())
    }

    pub fn is_under_way(&self) -> bool {
        !self.status.is_final() && self.spec.state == RunState::Run
    }

    pub fn has_succeeded(&self) -> bool {
        conditions::is_true(&self.status.conditions, SUCCEEDED)
    }

    pub fn headline(&self) -> &str {
        let headline = [PROGRESSING, INITIALIZED]
            .into_iter()
            .find_map(|type_| conditions::find(&self.status.conditions, type_));
        headline.map_or("no answer from hub-staged-update yet", |condition| &condition.message)
    }

    /// Each with its state in a word, and what it waits for.
    pub fn stages(&self) -> impl Iterator<Item = (&StageStatus, &str, &str)> {
        let removal = self.status.deletion_stage_status.iter().filter(|stage| !stage.clusters.is_empty());
        self.status.stages_status.iter().chain(removal).map(|stage| {
            match conditions::find(&stage.conditions, PROGRESSING) {
                Some(progress) => {
                    (stage, progress.reason.trim_start_matches("StageUpdating"), progress.message.as_str())
                }
                None => (stage, "Pending", ""),
            }
        })
    }
}

/// The run to look at: the newest that is under way, or else the newest.
pub fn foremost<'a>(runs: impl IntoIterator<Item = &'a Run>) -> Option<&'a Run> {
    runs.into_iter().max_by_key(|run| (run.is_under_way(), run.recency()))
}

pub struct Runs {
    live: Collection,
    /// The oldest first.
    pub all: Vec<Run>,
}

impl Runs {
    pub async fn of(client: &Client, placement: &Key) -> anyhow::Result<Self> {
        let (live, namespace) =
            (client.twins::<ClusterStagedUpdateRun>(), placement.namespace.as_deref().map(str::to_owned));
        let mut stored = live.list(&Scope { namespace, ..Scope::default() }).await?;
        stored.retain(|run| Run::parent(run).as_ref() == Some(placement));
        let mut all = stored.iter().map(Run::read).collect::<Result<Vec<_>, _>>()?;
        all.sort_by_key(Run::recency);
        Ok(Self { live, all })
    }

    pub fn newest(&self) -> Option<&Run> {
        self.all.last()
    }

    /// Stops each that is under way, and returns a line for it.
    pub async fn stop(&self) -> anyhow::Result<Vec<String>> {
        let mut done = Vec::new();
        for run in self.all.iter().filter(|run| run.is_under_way()) {
            done.push(self.set(run, RunState::Stop, "stopped; clusters under way finish").await?);
        }
        Ok(done)
    }

    /// Only the newest: an older one would bring back what a later run has replaced.
    async fn resume(&self) -> anyhow::Result<String> {
        let newest = self.newest().filter(|run| !run.status.is_final());
        self.set(newest.context("there is no run to resume: create a staged run")?, RunState::Run, "running")
            .await
    }

    /// Starts a run of this revision, by the stages of `model`, and returns its name.
    pub async fn start_like(&self, model: &Run, index: u64) -> anyhow::Result<String> {
        let spec = RunSpec {
            resource_snapshot_index: index.to_string(),
            state: RunState::Run,
            ..model.spec.clone()
        };
        let prefix = format!("{}-undo-", format!("{:.50}", spec.placement_name).trim_end_matches('.'));
        let mut run = ClusterStagedUpdateRun::new("", spec);
        (run.metadata.name, run.metadata.generate_name) = (None, Some(prefix));
        Ok(self.live.create(model.meta.key.namespace.as_deref(), &run).await?.name().to_owned())
    }

    async fn set(&self, run: &Run, state: RunState, outcome: &str) -> anyhow::Result<String> {
        self.live.merge_any_version(&run.meta, json!({"spec": {"state": state}})).await?;
        Ok(format!("{}: {outcome}", run.meta.key))
    }
}

/// Stops or resumes a placement's rollout, and says what it has done.
pub async fn switch(
    client: &Client,
    seen: &Meta,
    placement: &Placement,
    state: RunState,
) -> anyhow::Result<String> {
    let key = &seen.key;
    if placement.is_staged() {
        let runs = Runs::of(client, key).await?;
        if state == RunState::Run {
            return runs.resume().await;
        }
        let done = runs.stop().await?;
        return Ok(if done.is_empty() { format!("{key}: no run is under way") } else { done.join("\n") });
    }
    let paused = (state == RunState::Stop).then_some("true");
    let patch = json!({"metadata": {"annotations": {PAUSED_ANNOTATION: paused}}});
    client.twins::<ClusterResourcePlacement>().merge_any_version(seen, patch).await?;
    Ok(format!("{key}: {}", paused.map_or("resumed", |_| "stopped; clusters under way finish")))
}
