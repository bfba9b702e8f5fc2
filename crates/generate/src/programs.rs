//! Every program that runs as a pod. A new controller gets a line here, and an entry in charts/settings.yaml.

use clap::{Args, Command};
use hub_core::{Metric, NoFlags, Program};

pub struct Described {
    pub program: Program,
    pub command: Command,
    /// Beside the shared ones.
    pub metrics: &'static [Metric],
}

pub fn all() -> Vec<Described> {
    vec![
        describe::<NoFlags>(registration::PROGRAM, &[]),
        describe::<csr::Flags>(csr::PROGRAM, &[]),
        describe::<lease::Flags>(lease::PROGRAM, &lease::METRICS),
        describe::<placement::Flags>(placement::PROGRAM, &placement::METRICS),
        describe::<NoFlags>(scheduler::PROGRAM, &[]),
        describe::<NoFlags>(rollout::PROGRAM, &[]),
        describe::<workgen::Flags>(workgen::PROGRAM, &[]),
        describe::<NoFlags>(overrider::PROGRAM, &[]),
        describe::<NoFlags>(staged_update::PROGRAM, &staged_update::METRICS),
        describe::<NoFlags>(eviction::PROGRAM, &[]),
        describe::<cluster_profile::Flags>(cluster_profile::PROGRAM, &[]),
        describe::<dashboard::Flags>(dashboard::PROGRAM, &[]),
        describe::<NoFlags>(legacy_placement::PROGRAM, &[]),
        describe::<etcd::Flags>(etcd::PROGRAM, &etcd::METRICS),
        describe::<compaction::Flags>(compaction::PROGRAM, &compaction::METRICS),
        describe::<backup_copy::Flags>(backup_copy::PROGRAM, &[]),
        describe::<config_observer::Flags>(config_observer::PROGRAM, &config_observer::METRICS),
        describe::<azure_cluster::Flags>(azure_cluster::PROGRAM, &azure_cluster::METRICS),
        describe::<agent::Flags>(agent::PROGRAM, &agent::METRICS),
    ]
}

fn describe<Flags: Args>(program: Program, metrics: &'static [Metric]) -> Described {
    Described { command: program.command::<Flags>(), program, metrics }
}

impl Described {
    pub fn chart_name(&self) -> &'static str {
        self.program.name.trim_start_matches("hub-")
    }
}
