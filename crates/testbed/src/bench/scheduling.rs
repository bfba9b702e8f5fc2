//! The scheduler's choice as a function, with no API server.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::ensure;
use scheduler::plan::{Member, schedule};
use serde_json::json;

const CLUSTERS: usize = 5000;
const WANTED: usize = 100;
const RUNS: usize = 21;
const BUDGET: Duration = Duration::from_millis(20);

pub fn run() -> anyhow::Result<()> {
    let fleet: Vec<_> = (0..CLUSTERS).map(member).collect();
    let members = fleet.iter().map(|(name, member)| (name.as_str(), member)).collect();
    println!("Choosing {WANTED} of {CLUSTERS} clusters: median and slowest of {RUNS}");
    for labels in [["region", "zone"], ["region", "site"]] {
        let affinity = json!({
            "requiredDuringSchedulingIgnoredDuringExecution": {"clusterSelectorTerms": [{"labelSelector": {"matchLabels": {"env": "prod"}}}]},
            "preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 50, "preference": {"propertySorter": {"name": "free", "sortOrder": "Descending"}}}],
        });
        let policy = serde_json::from_value(json!({
            "placementType": "PickN",
            "numberOfClusters": WANTED,
            "affinity": {"clusterAffinity": affinity},
            "topologySpreadConstraints": labels.map(|label| json!({"topologyKey": label})),
        }))?;
        let mut times = Vec::new();
        for _ in 0..RUNS {
            let began = Instant::now();
            let plan = schedule(&policy, "p-0", &members, &BTreeMap::new())?;
            times.push(began.elapsed());
            ensure!(plan.chosen.len() == WANTED, "only {} were chosen", plan.chosen.len());
        }
        times.sort_unstable();
        println!("  spread over {}: {:.1?}, {:.1?}", labels.join(" and "), times[RUNS / 2], times[RUNS - 1]);
        ensure!(times[RUNS / 2] < BUDGET, "that is over the budget of {BUDGET:?}");
    }
    Ok(())
}

/// There are 10 regions and 50 zones, and each cluster is a site of its own.
fn member(number: usize) -> (String, Member) {
    let places = [("region", number % 10), ("zone", number % 50), ("site", number)]
        .map(|(label, place)| (label.to_owned(), place.to_string()));
    let labels = places.into_iter().chain([("env".to_owned(), "prod".to_owned())]).collect();
    let properties = [("free".to_owned(), (number * 7919 % 1000) as i128)].into();
    (format!("member-{number}"), Member { labels, properties, ..Member::default() })
}
