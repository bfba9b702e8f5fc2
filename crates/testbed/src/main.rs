use clap::Parser;
use testbed::{bench, chaos, demo};

/// Runs fleethub on real local control planes
#[derive(Parser)]
enum Command {
    /// Join three members, place an application, and roll out a good and a broken version
    Demo(demo::Flags),
    /// Measure time, writes and memory against the floor
    Bench(bench::Flags),
    /// Make random edits under random faults, and check that nothing is lost
    Chaos(chaos::Flags),
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let stop = hub_core::stop_on_signal()?;
    // Dropping a fleet stops its processes and removes its files.
    let run = async {
        match Command::parse() {
            Command::Demo(flags) => demo::run(flags).await,
            Command::Chaos(flags) => chaos::run(flags).await.map(|()| None),
            Command::Bench(flags) => bench::run(flags).await.map(|()| None),
        }
    };
    let kept = tokio::select! {
        kept = run => kept?,
        () = stop.cancelled() => anyhow::bail!("interrupted"),
    };
    if kept.is_some() {
        stop.cancelled().await;
    }
    Ok(())
}
