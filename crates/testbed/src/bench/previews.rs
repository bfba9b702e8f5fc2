//! How long `hubctl plan` and `hubctl explain` take on the benchmark's fleet.

use std::time::Instant;

use anyhow::ensure;

use super::load;
use crate::Fleet;

const RUNS: usize = 5;

pub async fn run(fleet: &Fleet, placement: &str, cluster: &str) -> anyhow::Result<()> {
    let edit = fleet.sandbox.write("edit.json", load::config_map(placement, 'c').to_string())?;
    for (arguments, code) in [(["plan", "-f", &edit], 1), (["explain", placement, cluster], 0)] {
        let mut times = Vec::new();
        for _ in 0..RUNS {
            let (began, output) = (Instant::now(), fleet.hubctl(&arguments).await?);
            ensure!(output.code == Some(code), "hubctl {} failed: {}", arguments[0], output.stderr);
            times.push(began.elapsed());
        }
        times.sort();
        println!("hubctl {}: {:.2?}, and at worst {:.2?}", arguments[0], times[RUNS / 2], times[RUNS - 1]);
    }
    Ok(())
}
