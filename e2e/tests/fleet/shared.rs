//! One fleet for the tests that only add objects to it, each under names of its own. Its member is `a`.

use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow};
use tokio::runtime::Runtime;

use crate::manifests::property_crd;
use crate::world::World;

/// The user whose requests to join are approved without a person.
pub const LISTED: &str = "provisioner";

/// Connections belong to the runtime that opened them, so the tests share that too.
static SHARED: LazyLock<Result<(Runtime, World)>> = LazyLock::new(|| {
    let runtime = Runtime::new()?;
    let world = runtime.block_on(start())?;
    Ok((runtime, world))
});

async fn start() -> Result<World> {
    let mut world = World::unjoined(&["a"]).await?;
    world.fleet.start_controller("csr", &[&format!("--cluster-auto-approval-users=someone,{LISTED}")])?;
    world.on(0).apply(&property_crd()).await?;
    world.on(0).of("ClusterProperty").await?;
    let flags = [
        "--raw-feedback",
        "--cluster-properties",
        "--agent-id=shared",
        "--cluster-annotations=agent.open-cluster-management.io/owner=team",
        "--spoke-external-server-urls=https://a.example",
    ];
    world.fleet.start_agent(&mut world.members[0], &flags).await?;
    world.fleet.accept("a").await?;
    Ok(world)
}

pub fn run(test: impl AsyncFnOnce(&World) -> Result<()>) -> Result<()> {
    let (runtime, world) =
        SHARED.as_ref().map_err(|error| anyhow!("the shared fleet did not start: {error:#}"))?;
    runtime.block_on(test(world)).with_context(|| world.fleet.sandbox.log_tails())
}
