//! Prints the measurements, and holds the write counts to their budgets.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::ensure;

use super::rig::Cost;
use crate::Request;

/// One measured stretch.
pub struct Phase {
    pub name: &'static str,
    pub cost: Cost,
    pub pairs: usize,
    pub writes: Vec<Request>,
    /// The most hub writes per pair that the design allows.
    pub write_budget: f64,
    /// By controller, in KiB.
    pub peak_memory: BTreeMap<String, u64>,
}

impl Phase {
    fn writes_per_pair(&self) -> f64 {
        self.writes.len() as f64 / self.pairs as f64
    }
}

pub fn print(phases: &[Phase], floor: Cost, floor_pairs: usize) -> anyhow::Result<()> {
    println!("\n{:28}{:^32}", "", "ms per pair");
    println!("{:13}time   x floor    time  controllers  API server  writes per pair  peak memory", "");
    let costs = |name: &str, cost: Cost, pairs: usize| {
        let per_pair = |time: Duration| 1000.0 * time.as_secs_f64() / pairs as f64;
        let [time, controllers, server] = [cost.time, cost.controllers, cost.api_server].map(per_pair);
        let floor_time = floor.time.mul_f64(pairs.min(floor_pairs) as f64 / floor_pairs.max(1) as f64);
        let (seconds, ratio) = (cost.time.as_secs_f64(), cost.time.div_duration_f64(floor_time));
        format!("{name:8} {seconds:>6.1} s {ratio:>9.2} {time:>7.2} {controllers:>12.2} {server:>11.2}")
    };
    println!("{}", costs("floor", floor, floor_pairs));
    for phase in phases {
        let (writes, memory) = (phase.writes_per_pair(), mib(phase.peak_memory.values().sum()));
        println!("{} {writes:>16.2} {memory:>8.1} MiB", costs(phase.name, phase.cost, phase.pairs));
    }
    for phase in phases {
        println!("\n{}:", phase.name);
        print_writes(&phase.writes);
        print_memory(&phase.peak_memory);
    }
    for phase @ Phase { name, write_budget, .. } in phases {
        ensure!(
            phase.writes_per_pair() <= *write_budget,
            "{name} is over its budget of {write_budget} writes per pair"
        );
    }
    Ok(())
}

pub fn print_writes(writes: &[Request]) {
    let mut counts: BTreeMap<_, usize> = BTreeMap::new();
    for Request { user, verb, resource, code, .. } in writes {
        *counts.entry((user, verb, resource, code)).or_default() += 1;
    }
    for ((user, verb, resource, code), count) in counts {
        println!("  {count:>6}  {user} {verb} {resource}: {code}");
    }
}

pub fn print_memory(peaks: &BTreeMap<String, u64>) {
    let each: Vec<_> = peaks.iter().map(|(name, kib)| format!("{name} {:.1}", mib(*kib))).collect();
    println!("  {:.1} MiB at the peak: {}", mib(peaks.values().sum()), each.join(", "));
}

pub fn mib(kib: u64) -> f64 {
    kib as f64 / 1024.0
}
