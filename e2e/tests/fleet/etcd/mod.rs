//! The etcd controllers, with the pods that they render running as processes. Each test has a namespace of its own.

mod children;
mod jobs;
mod lone;
mod members;
mod restarts;
mod story;
mod takeover;
mod tenant;
mod tls;

use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow};
use serde_json::{Value, json};
use testbed::PodRunner;
use tokio::runtime::Runtime;

use crate::shared::own_runtime;
use crate::world::World;
use tenant::Tenant;

const ETCD: &str = "Etcd";

struct Host {
    runner: PodRunner,
    world: World,
}

static HOST: LazyLock<Result<(Runtime, Host)>> = LazyLock::new(|| own_runtime(Host::start(json!({}))));

impl Host {
    /// `etcd` has that subchart's values.
    async fn start(mut etcd: Value) -> Result<Self> {
        etcd["enabled"] = json!(true);
        etcd["extraArgs"] = json!(["--etcd-member-unknown-threshold=4s", "--custodian-sync-period=1s"]);
        let (mut world, on) = (World::bare(&[]).await?, json!({"enabled": true}));
        world
            .install(json!({"crds": {"etcd": true}, "etcd": etcd, "compaction": on, "backup-copy": on}))
            .await?;
        for name in ["etcd", "compaction", "backup-copy"] {
            world.fleet.start_controller(name, &[])?;
        }
        world.fleet.settle().await?;
        Ok(Self { runner: PodRunner::start(&world.fleet.hub)?, world })
    }
}

fn run(namespace: &str, test: impl AsyncFnOnce(&Tenant) -> Result<()>) -> Result<()> {
    let (runtime, host) =
        HOST.as_ref().map_err(|error| anyhow!("the shared hub did not start: {error:#}"))?;
    runtime.block_on(async {
        let tenant = Tenant::new(host, namespace).await?;
        let outcome = test(&tenant).await.and_then(|()| host.world.check_rights());
        // Or its pods would run on beside the other tests.
        tenant.hub.delete("Namespace", namespace).await?;
        outcome.with_context(|| host.world.fleet.sandbox.log_tails() + &host.runner.log_tails(namespace))
    })
}
