//! How long the dashboard's pages take on the benchmark's fleet.

use std::time::{Duration, Instant};

use anyhow::ensure;

use super::report::mib;
use crate::Fleet;

const RUNS: usize = 21;
const BUDGET: Duration = Duration::from_millis(300);

pub async fn run(fleet: &Fleet, placement: &str, cluster: &str) -> anyhow::Result<()> {
    let dashboard = fleet.start_dashboard(&[]).await?;
    let visitor = dashboard.enter().await?;
    let pages = [
        "/?group=region".to_owned(),
        "/clusters".to_owned(),
        format!("/cluster?name={cluster}"),
        "/placements".to_owned(),
        format!("/placement?name={placement}"),
        format!("/placement?name={placement}&cluster={cluster}"),
        format!("/history?name={placement}"),
    ];
    for path in &pages {
        visitor.sees(path, &[]).await?;
        let mut times = Vec::new();
        for _ in 0..RUNS {
            let began = Instant::now();
            ensure!(visitor.get(path).await?.0 == 200, "{path} has failed");
            times.push(began.elapsed());
        }
        times.sort();
        println!("dashboard {path}: {:.1?}, and at worst {:.1?}", times[RUNS / 2], times[RUNS - 1]);
        ensure!(times[RUNS / 2] <= BUDGET, "{path} takes longer than {BUDGET:?}");
    }
    println!("dashboard: {:.1} MiB at the peak", mib(dashboard.process.take_peak_memory()?));
    Ok(())
}
