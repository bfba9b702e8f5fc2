//! `hubctl rollout`

mod history;
mod runs;

use clap::{Args, Subcommand};
use hub_core::api::placement::{RETRY_ANNOTATION, RunState};
use hub_core::records::Placement;
use hub_core::{Record, Timestamp};
use operations::runs::Runs;
use serde_json::json;

use crate::consent::Consent;
use crate::output::{self, Format};
use crate::{Hub, Named, status};

pub use runs::wait_for_run;

#[derive(Subcommand)]
pub enum Command {
    /// Show how far the placement has come, and the stages of its newest staged run
    Status(status::Flags),
    /// List the placement's revisions
    History(Listing),
    /// Roll an earlier revision out again. The objects on the hub stay as they are
    Undo(Undo),
    /// Move no further cluster. Those under way finish
    Stop(Named),
    /// Go on after stop, or start a staged run that is only planned
    Resume(Named),
    /// Try the releases again that a RolloutPolicy has paused or rolled back
    Retry(Named),
}

#[derive(Args)]
pub struct Listing {
    #[command(flatten)]
    named: Named,
    /// How to print it
    #[arg(short, long, default_value = "table", value_name = "FORMAT")]
    output: Format,
}

#[derive(Args)]
pub struct Undo {
    #[command(flatten)]
    named: Named,
    /// Without it, the last one before the present that has other content
    #[arg(long, value_name = "INDEX")]
    to_revision: Option<u64>,
    #[command(flatten)]
    consent: Consent,
}

pub async fn run(hub: &Hub, command: Command) -> anyhow::Result<()> {
    match command {
        Command::Status(flags) => {
            let (key, is_table) = (flags.named.find(hub).await?.1.key(), flags.output == Format::Table);
            let outcome = status::run(hub, flags).await;
            if is_table && let Some(newest) = Runs::of(&hub.client, &key).await?.newest() {
                output::print(&format!("\n{}", runs::describe(newest)))?;
            }
            outcome
        }
        Command::History(flags) => history::list(hub, flags).await,
        Command::Undo(flags) => history::undo(hub, flags).await,
        Command::Retry(named) => retry(hub, &named).await,
        Command::Stop(named) => switch(hub, &named, RunState::Stop).await,
        Command::Resume(named) => switch(hub, &named, RunState::Run).await,
    }
}

async fn retry(hub: &Hub, named: &Named) -> anyhow::Result<()> {
    let (placements, object) = named.find(hub).await?;
    let (key, placement) = (object.key(), Placement::read(&object)?);
    anyhow::ensure!(!placement.record.failures.is_empty(), "no release of {key} has failed");
    let patch = json!({"metadata": {"annotations": {RETRY_ANNOTATION: Timestamp::now().to_string()}}});
    placements.merge_any_version(&object.to_meta(), patch).await?;
    let next =
        if placement.is_staged() { "; a run that has failed stays so, and a new one can go" } else { "" };
    output::print(&format!("{key}: its failures are forgotten{next}"))
}

async fn switch(hub: &Hub, named: &Named, state: RunState) -> anyhow::Result<()> {
    let object = named.find(hub).await?.1;
    output::print(
        &operations::runs::switch(&hub.client, &object.to_meta(), &Placement::read(&object)?, state).await?,
    )
}
