use anyhow::Context;
use clap::Args;
use hub_core::Meter;
use tokio_util::sync::CancellationToken;

use crate::defragment::Defragmentation;
use crate::etcd::Connection;
use crate::metrics::DEFRAGMENTATIONS;
use crate::scratch::Scratch;
use crate::snapshotter::{self, Snapshotter};
use crate::store::{self, Store};

#[derive(Args)]
pub struct Flags {
    #[command(flatten)]
    store: store::Settings,
    #[command(flatten)]
    connection: Connection,
    /// Take one full snapshot, print its name, and exit
    #[arg(long)]
    once: bool,
    /// Mark that snapshot as the last before a move, which `copy` can wait for
    #[arg(long = "final", requires = "once")]
    is_final: bool,
    #[command(flatten)]
    settings: snapshotter::Settings,
    #[command(flatten)]
    defragmentation: Defragmentation,
}

pub async fn run(flags: Flags, scratch: Scratch, stop: &CancellationToken) -> anyhow::Result<()> {
    let (store, meter) = (Store::open_to_write(flags.store)?, Meter::default());
    let snapshotter = Snapshotter::new(store, flags.connection.clone(), scratch, flags.settings, &meter)?;
    if !flags.once {
        let times = meter.histograms(&DEFRAGMENTATIONS)?;
        return tokio::select! {
            ended = snapshotter.run(stop, stop) => ended,
            never = flags.defragmentation.keep_up(&flags.connection, &times) => never,
        };
    }
    super::print(
        stop.run_until_cancelled(snapshotter.once(flags.is_final)).await.context("interrupted")??.file,
    )
}
