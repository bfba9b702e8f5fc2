//! Waiting for a staged run, and showing one.

use std::time::Duration;

use anyhow::{Context, ensure};
use hub_core::Key;
use hub_core::api::placement::{ClusterPhase, RunState};
use operations::runs::{Run, Runs};

use crate::output::{self, printable};
use crate::{Hub, poll};

/// Waits until the placement's newest run has succeeded, unless that only plans. Before that its clusters may
/// well be available, at the old revision.
pub async fn wait_for_run(hub: &Hub, placement: &Key, timeout: Duration) -> anyhow::Result<()> {
    let mut cause = String::new();
    let ended = poll(timeout, async || {
        let runs = Runs::of(&hub.client, placement).await?;
        let Some(run) = runs.all.iter().rfind(|run| run.spec.state != RunState::Initialize) else {
            return Ok(Some(true));
        };
        cause = format!("the run {}: {}", run.meta.key.name, run.headline());
        Ok(run.status.is_final().then(|| run.has_succeeded()))
    });
    let has_succeeded = ended.await?.with_context(|| format!("timed out waiting for {cause}"))?;
    ensure!(has_succeeded, "{placement} will not be rolled out by {cause}");
    Ok(())
}

pub fn describe(run: &Run) -> String {
    let rows = run.stages().map(|(stage, state, detail)| {
        let done = stage.clusters.iter().filter(|cluster| cluster.phase == ClusterPhase::Done).count();
        [
            stage.stage_name.clone(),
            format!("{done}/{}", stage.clusters.len()),
            state.to_owned(),
            detail.to_owned(),
        ]
    });
    let table = output::table(["STAGE", "DONE", "STATE", "DETAIL"], rows);
    format!("Run {}: {}\n\n{table}", run.meta.key.name, printable(run.headline()))
}
