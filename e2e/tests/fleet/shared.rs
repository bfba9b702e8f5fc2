//! Fleets for the tests that only add objects to one, each under names of its own.

use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow};
use serde_json::json;
use tokio::runtime::Runtime;

use crate::manifests::property_crd;
use crate::world::World;

/// The user whose requests to join are approved without a person.
pub const LISTED: &str = "provisioner";

/// Connections belong to the runtime that opened them, so the tests share that too.
type Shared = LazyLock<Result<(Runtime, World)>>;

static SINGLE: Shared = LazyLock::new(|| own_runtime(start()));
static TRIO: Shared = LazyLock::new(|| own_runtime(start_trio()));

pub fn own_runtime<T>(start: impl Future<Output = Result<T>>) -> Result<(Runtime, T)> {
    let runtime = Runtime::new()?;
    let world = runtime.block_on(start)?;
    Ok((runtime, world))
}

async fn start_trio() -> Result<World> {
    let mut world = World::installed(&["a", "b", "c"], json!({"cluster-profile": {"enabled": true}, "dashboard": {"enabled": true, "hosts": ["fleet.example"]}})).await?;
    world.fleet.start_remaining_controllers()?;
    world.join_all().await?;
    for (name, env, region) in [("a", "staging", "eu"), ("b", "prod", "eu"), ("c", "prod", "us")] {
        world.label(name, json!({"env": env, "region": region})).await?;
    }
    world.fleet.settle().await?;
    Ok(world)
}

async fn start() -> Result<World> {
    let mut world =
        World::installed(&["a"], json!({"csr": {"autoApprovalUsers": ["someone", LISTED]}})).await?;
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

/// On a fleet whose one member is `a`.
pub fn run(test: impl AsyncFnOnce(&World) -> Result<()>) -> Result<()> {
    run_on(&SINGLE, test)
}

/// On a fleet with the optional controllers too, where `a` is for staging in the region eu, and `b` and `c` are for production
/// in eu and us.
pub fn trio(test: impl AsyncFnOnce(&World) -> Result<()>) -> Result<()> {
    run_on(&TRIO, test)
}

fn run_on(fleet: &Shared, test: impl AsyncFnOnce(&World) -> Result<()>) -> Result<()> {
    let (runtime, world) =
        fleet.as_ref().map_err(|error| anyhow!("the shared fleet did not start: {error:#}"))?;
    let outcome = runtime.block_on(test(world));
    outcome.and_then(|()| world.check_rights()).with_context(|| world.fleet.sandbox.log_tails())
}
