//! The fleet in a browser. Pages are rendered on the server, from caches that watches keep current.
//!
//! - `store` has the caches, and hands out only what a viewer may list.
//! - `access` decides who the viewer is, and `server` guards and routes each request.
//! - `pages` only read. `actions` write, with the viewer's own credentials.

mod access;
mod actions;
mod live;
mod look;
mod pages;
mod params;
mod server;
mod store;

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::Context;
use clap::Args;
use hub_core::{Client, Program, Runtime, load_config, parse_address};
use tokio::net::TcpListener;

use access::{Door, Viewer};
use server::App;
use store::Store;

pub const PROGRAM: Program = Program::on_hub("hub-dashboard", env!("CARGO_PKG_DESCRIPTION"));

#[derive(Args)]
pub struct Flags {
    /// Where to serve the pages, by plain HTTP. `:PORT` means every IPv4 address, and port 0 a free one
    #[arg(long, env = "FLEETHUB_BIND_ADDRESS", default_value = "127.0.0.1:0", value_parser = parse_address)]
    bind_address: SocketAddr,
    /// The names by which browsers reach it, with commas between. Loopback is always allowed
    #[arg(long, env = "FLEETHUB_HOSTS", value_delimiter = ',', value_name = "NAME")]
    hosts: Vec<String>,
    /// Offer no actions, and refuse them
    #[arg(long, env = "FLEETHUB_READ_ONLY")]
    read_only: bool,
}

/// In a cluster: each viewer brings a token.
pub async fn setup(runtime: &mut Runtime, flags: Flags) -> anyhow::Result<()> {
    let store = Store::start(&runtime.client, &runtime.discovery.catalog(), &runtime.options.namespace)?;
    let door = Door::tokens(load_config(runtime.options.kubeconfig.as_deref()).await?);
    let listener = listen(flags.bind_address).await?;
    tracing::info!(url = %format!("http://{}/", listener.local_addr()?), "serving the dashboard");
    let app = Arc::new(App { store, door, hosts: flags.hosts, is_read_only: flags.read_only });
    runtime.spawn_now(server::serve(listener, app.clone()));
    app.store.synced().await;
    Ok(())
}

/// For `hubctl dashboard`: on loopback, as the user of `client`. `announce` is given each link that lets a browser in.
pub async fn serve_locally(
    client: &Client,
    namespace: &str,
    port: u16,
    is_read_only: bool,
    announce: impl Fn(&str) + Send + Sync + 'static,
) -> anyhow::Result<()> {
    let store = Store::start(client, &hub_core::Discovery::new(client).await?.catalog(), namespace)?;
    let listener = listen(SocketAddr::from(([127, 0, 0, 1], port))).await?;
    let door = Door::links(Viewer::identify(client.clone()).await?, listener.local_addr()?, announce)?;
    server::serve(listener, Arc::new(App { store, door, hosts: Vec::new(), is_read_only })).await
}

async fn listen(address: SocketAddr) -> anyhow::Result<TcpListener> {
    TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))
}
