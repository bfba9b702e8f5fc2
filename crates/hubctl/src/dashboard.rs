//! `hubctl dashboard`

use clap::Args;
use hub_core::stop_on_signal;

use crate::{Hub, output};

#[derive(Args)]
pub struct Flags {
    /// The port on 127.0.0.1. 0 takes a free one
    #[arg(long, default_value_t = 0)]
    port: u16,
    /// Offer no actions, and refuse them
    #[arg(long)]
    read_only: bool,
}

pub async fn run(hub: &Hub, Flags { port, read_only }: Flags) -> anyhow::Result<()> {
    let announce = |link: &str| {
        eprintln!("This link lets one browser in, with your rights on the hub. Ctrl-C ends the dashboard.");
        // Nobody reads it if standard output is closed, and those who are in may stay.
        let _ = output::print(link);
    };
    let serving = ::dashboard::serve_locally(&hub.client, &hub.namespace, port, read_only, announce);
    stop_on_signal()?.run_until_cancelled(serving).await.unwrap_or(Ok(()))
}
