//! Backups of etcd in the format of Gardener's etcd-backup-restore: full snapshots, and deltas of watch events.

mod bolt;
mod chain;
mod commands;
mod data_dir;
mod defragment;
mod etcd;
mod files;
mod format;
#[cfg(test)]
mod fuzz;
mod merge;
mod metrics;
mod mvcc;
mod notes;
mod owner;
mod payload;
mod progress;
mod rebuild;
mod retention;
mod scratch;
mod server;
mod sidecar;
mod snapshotter;
mod store;
mod supervisor;
mod timer;
mod web;

use std::process::ExitCode;

use clap::Parser;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

pub use commands::Cli;
pub use metrics::METRICS;

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    // Libraries log whole requests.
    let filter =
        Targets::new().with_default(Level::ERROR).with_target(env!("CARGO_CRATE_NAME"), cli.log_level);
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    tracing_subscriber::registry().with(lines.with_filter(filter)).init();
    hub_core::install_tls_provider();

    let run = || {
        let executor = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
        let outcome = executor.block_on(async { cli.run(hub_core::stop_on_signal()?).await });
        // After an interrupt, a thread may still be reading an object that nobody wants.
        executor.shutdown_background();
        outcome
    };
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
