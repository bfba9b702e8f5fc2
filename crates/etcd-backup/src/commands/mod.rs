//! The command line. Results go to standard output; progress and errors go to standard error.

mod compact;
mod copy;
mod list;
mod restore;
mod setup;
mod snapshot;
mod verify;

use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use anyhow::Context;
use clap::{Parser, Subcommand, ValueEnum};
use tokio_util::sync::CancellationToken;
use tracing::Level;

use crate::scratch::Scratch;
use crate::store::OptionalSettings;
use crate::{sidecar, supervisor};

#[derive(Parser)]
#[command(name = "hub-etcd-backup", version, about)]
pub struct Cli {
    /// Where to keep temporary files, which can be three times the database's size. Without it: TMPDIR, and for a
    /// restore the data directory's disk
    #[arg(long, global = true, value_name = "FOLDER")]
    snapstore_temp_directory: Option<PathBuf>,
    /// error, warn, info, debug or trace
    #[arg(long, global = true, env = "FLEETHUB_LOG_LEVEL", default_value = "info", value_name = "LEVEL")]
    pub log_level: Level,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Back etcd up until stopped: fulls on a schedule, and deltas between them
    Snapshot(Box<snapshot::Flags>),
    /// Make a data directory from the backups
    Restore(restore::Flags),
    /// List the backups, oldest first
    List(list::Flags),
    /// Prove that the backups merge into a database, and change nothing
    Verify(verify::Flags),
    /// Fold the newest deltas into a new full snapshot, without contacting etcd
    Compact(compact::Flags),
    /// Copy backups to another store
    Copy(copy::Flags),
    /// In an Etcd's pod: check, restore or replace the member's data, and run etcd on it
    Supervise {
        #[command(flatten)]
        flags: Box<supervisor::Flags>,
        #[command(flatten)]
        store: OptionalSettings,
    },
    /// In an Etcd's pod: renew the Leases, serve the HTTP endpoints, and take the backups while the member leads
    Sidecar {
        #[command(flatten)]
        flags: Box<sidecar::Flags>,
        #[command(flatten)]
        store: OptionalSettings,
    },
    /// In an Etcd's pod: copy this program and the public authorities, for use in etcd's image
    Install(setup::Install),
    /// In an Etcd's pod: make a user the owner of Local stores
    HandOver(setup::HandOver),
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Table,
    Json,
}

impl Cli {
    pub async fn run(self, stop: CancellationToken) -> anyhow::Result<()> {
        let chosen = self.snapstore_temp_directory.map(Scratch);
        let scratch = chosen.clone().unwrap_or_else(|| Scratch(std::env::temp_dir()));
        let until_stopped = async |command: futures::future::LocalBoxFuture<'_, anyhow::Result<()>>| {
            stop.run_until_cancelled(command).await.context("interrupted")?
        };
        match self.command {
            Command::Snapshot(flags) => snapshot::run(*flags, scratch, &stop).await,
            Command::Supervise { flags, store } => supervisor::run(*flags, store, scratch, &stop).await,
            Command::Sidecar { flags, store } => sidecar::run(*flags, store, scratch, &stop).await,
            Command::Install(flags) => setup::install(&flags),
            Command::HandOver(flags) => setup::hand_over(&flags),
            Command::Restore(flags) => until_stopped(Box::pin(restore::run(flags, chosen))).await,
            Command::List(flags) => until_stopped(Box::pin(list::run(flags))).await,
            Command::Verify(flags) => until_stopped(Box::pin(verify::run(flags, scratch))).await,
            Command::Compact(flags) => until_stopped(Box::pin(compact::run(flags, scratch))).await,
            Command::Copy(flags) => until_stopped(Box::pin(copy::run(flags, scratch))).await,
        }
    }
}

/// A reader that has had enough, such as `head`, is no error.
fn print(text: impl std::fmt::Display) -> anyhow::Result<()> {
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_flags_collide() {
        <super::Cli as clap::CommandFactory>::command().debug_assert();
    }
}
