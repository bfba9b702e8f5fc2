//! The staged runs of one placement.

use std::time::Duration;

use anyhow::{Context, ensure};
use hub_core::api::placement::{
    ClusterPhase, ClusterStagedUpdateRun, INITIALIZED, PROGRESSING, RunSpec, RunState, RunStatus, SUCCEEDED,
};
use hub_core::{Collection, Key, Object, Scope, conditions};
use serde_json::json;

use crate::output::{self, printable};
use crate::{Hub, poll};

pub struct Run {
    object: Object,
    pub spec: RunSpec,
    pub status: RunStatus,
}

pub struct Runs {
    live: Collection,
    /// The oldest first.
    pub all: Vec<Run>,
}

impl Runs {
    pub async fn of(hub: &Hub, placement: &Key) -> anyhow::Result<Self> {
        let (live, mut all) = (hub.client.twins::<ClusterStagedUpdateRun>(), Vec::new());
        for object in live
            .list(&Scope { namespace: placement.namespace.as_deref().map(str::to_owned), ..Scope::default() })
            .await?
        {
            let (spec, status): (RunSpec, _) = object.spec_and_status()?;
            if spec.placement_name == *placement.name {
                all.push(Run { object, spec, status });
            }
        }
        // Creation times are in whole seconds.
        all.sort_by_key(|run| {
            (run.object.metadata.creation_timestamp.as_ref().map(|time| time.0), !run.status.is_final())
        });
        Ok(Self { live, all })
    }

    pub fn newest(&self) -> Option<&Run> {
        self.all.last()
    }

    /// Stops each that is under way, and says whether there was any.
    pub async fn stop(&self) -> anyhow::Result<bool> {
        let running: Vec<_> =
            self.all.iter().filter(|run| !run.status.is_final() && run.spec.state == RunState::Run).collect();
        for run in &running {
            self.set(run, RunState::Stop, "stopped; clusters under way finish").await?;
        }
        Ok(!running.is_empty())
    }

    /// Only the newest: an older one would bring back what a later run has replaced.
    pub async fn resume(&self) -> anyhow::Result<()> {
        let newest = self.newest().filter(|run| !run.status.is_final());
        self.set(newest.context("there is no run to resume: create a staged run")?, RunState::Run, "running")
            .await
    }

    /// Starts a run of this revision, by the stages of `model`.
    pub async fn start_like(&self, model: &Run, index: u64) -> anyhow::Result<String> {
        let spec = RunSpec {
            resource_snapshot_index: index.to_string(),
            state: RunState::Run,
            ..model.spec.clone()
        };
        let prefix = format!("{}-undo-", format!("{:.50}", spec.placement_name).trim_end_matches('.'));
        let mut run = ClusterStagedUpdateRun::new("", spec);
        (run.metadata.name, run.metadata.generate_name) = (None, Some(prefix));
        Ok(self.live.create(model.object.metadata.namespace.as_deref(), &run).await?.name().to_owned())
    }

    async fn set(&self, run: &Run, state: RunState, outcome: &str) -> anyhow::Result<()> {
        self.live.merge_any_version(&run.object.to_meta(), json!({"spec": {"state": state}})).await?;
        output::print(&format!("{}: {outcome}", run.object.key()))
    }
}

/// Waits until the placement's newest run has succeeded, unless that only plans. Before that its clusters may
/// well be available, at the old revision.
pub async fn wait_for_run(hub: &Hub, placement: &Key, timeout: Duration) -> anyhow::Result<()> {
    let mut cause = String::new();
    let ended = poll(timeout, async || {
        let runs = Runs::of(hub, placement).await?;
        let Some(run) = runs.all.iter().rfind(|run| run.spec.state != RunState::Initialize) else {
            return Ok(Some(true));
        };
        cause = format!("the run {}: {}", run.object.name(), run.headline());
        Ok(run.status.is_final().then(|| run.has_succeeded()))
    });
    let has_succeeded = ended.await?.with_context(|| format!("timed out waiting for {cause}"))?;
    ensure!(has_succeeded, "{placement} will not be rolled out by {cause}");
    Ok(())
}

impl Run {
    pub fn has_succeeded(&self) -> bool {
        conditions::is_true(&self.status.conditions, SUCCEEDED)
    }

    fn headline(&self) -> &str {
        let headline = [PROGRESSING, INITIALIZED]
            .into_iter()
            .find_map(|type_| conditions::find(&self.status.conditions, type_));
        headline.map_or("no answer from hub-staged-update yet", |condition| &condition.message)
    }

    pub fn describe(&self) -> String {
        let stages = self
            .status
            .stages_status
            .iter()
            .chain(self.status.deletion_stage_status.iter().filter(|stage| !stage.clusters.is_empty()));
        let rows = stages.map(|stage| {
            let done = stage.clusters.iter().filter(|cluster| cluster.phase == ClusterPhase::Done).count();
            let progress = conditions::find(&stage.conditions, PROGRESSING);
            let state =
                progress.map_or("Pending", |progress| progress.reason.trim_start_matches("StageUpdating"));
            let detail = progress.map(|progress| progress.message.clone()).unwrap_or_default();
            [stage.stage_name.clone(), format!("{done}/{}", stage.clusters.len()), state.to_owned(), detail]
        });
        format!(
            "Run {}: {}\n\n{}",
            self.object.name(),
            printable(self.headline()),
            output::table(["STAGE", "DONE", "STATE", "DETAIL"], rows)
        )
    }
}
