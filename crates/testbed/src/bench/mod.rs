//! `make bench`: the real controllers and a real API server, with simulated members. Then one real agent,
//! the scheduler's choice alone, and etcd's backups. The two largest runs are made only on request.

mod agent;
mod backup;
mod clusters;
mod etcd_pod;
mod failover;
mod load;
mod member;
mod pages;
mod phases;
mod previews;
mod replay;
mod report;
mod rig;
mod scheduling;

use clap::{Args, ValueEnum};

#[derive(Args)]
pub struct Flags {
    /// [default: 100, or 5000 for clusters and replay]
    #[arg(long)]
    members: Option<usize>,
    #[arg(long, default_value_t = 20)]
    placements: usize,
    #[arg(long)]
    only: Option<Part>,
    /// Leave the hub and its members up once they are measured, until Ctrl-C
    #[arg(long)]
    keep: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Hub,
    Agent,
    Scheduler,
    Backup,
    /// Thousands of members and one placement
    Clusters,
    /// More pairs than a real API server holds here
    Replay,
}

pub async fn run(flags: Flags) -> anyhow::Result<()> {
    crate::wait::keep_pauses_short();
    let runs = |part| flags.only.is_none_or(|only| only == part);
    if runs(Part::Scheduler) {
        scheduling::run()?;
    }
    if runs(Part::Hub) {
        phases::run(flags.members.unwrap_or(100), flags.placements, flags.keep).await?;
    }
    if runs(Part::Agent) {
        agent::run().await?;
    }
    if runs(Part::Backup) {
        backup::run().await?;
        etcd_pod::run().await?;
    }
    let thousands = flags.members.unwrap_or(5000);
    match flags.only {
        Some(Part::Clusters) => clusters::run(thousands).await,
        Some(Part::Replay) => replay::run(thousands, flags.placements).await,
        _ => Ok(()),
    }
}
