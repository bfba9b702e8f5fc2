use std::collections::BTreeSet;
use std::fs;

use hub_core::SHARED_METRICS;
use serde_json::Value;

use crate::settings::{Catalog, description, leaves};
use crate::{files, grafana, programs, read, root};

const ALERTS: &str = "charts/fleethub/charts/monitoring/files/alerts.yaml";

#[test]
fn what_is_checked_in_is_up_to_date() {
    let files = files().unwrap();
    for (path, text) in &files {
        assert!(read(path).unwrap_or_default() == *text, "{path} is stale: run `make generate`");
    }
    for folder in ["crds/hub", "crds/member", "crds/legacy", "docs/reference"] {
        let generated = files.iter().filter(|(path, _)| path.starts_with(folder)).count();
        assert_eq!(
            fs::read_dir(root().join(folder)).unwrap().count(),
            generated,
            "{folder} holds a stray file"
        );
    }
}

#[test]
fn every_program_has_a_chart_and_every_setting_a_default_and_a_description() {
    let catalog = Catalog::read().unwrap();
    let charts: BTreeSet<_> = catalog.controllers.keys().map(String::as_str).chain(["agent"]).collect();
    assert_eq!(charts, programs::all().iter().map(|described| described.chart_name()).collect());
    let own =
        catalog.subcharts().map(|(_, chart)| chart).chain([&catalog.agent]).map(|chart| &chart.settings);
    for (path, setting) in own.chain([&catalog.pod, &catalog.container]).flat_map(|group| leaves(group, "")) {
        assert!(setting.get("default").is_some() && description(setting).ends_with('.'), "{path}");
    }
}

#[test]
fn alerts_and_the_dashboard_use_only_metrics_that_exist() {
    let own = programs::all().into_iter().flat_map(|described| described.metrics);
    let known: Vec<_> = own.chain(&SHARED_METRICS).map(|metric| metric.name).collect();
    let text = read(ALERTS).unwrap() + &grafana::file().1;
    let used: Vec<_> = text
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| word.starts_with("fleethub_") || word.starts_with("etcddruid_"))
        .collect();
    assert!(!used.is_empty());
    for name in used {
        assert!(known.contains(&name.trim_end_matches("_bucket")), "{name}");
    }
}

#[test]
fn every_alert_has_a_runbook_entry_and_a_test() {
    let rules: Value = serde_saphyr::from_str(&read(ALERTS).unwrap()).unwrap();
    let (runbook, tests) = (read("docs/monitoring.md").unwrap(), read("e2e/alerts.yaml").unwrap());
    for rule in
        rules["groups"].as_array().unwrap().iter().flat_map(|group| group["rules"].as_array().unwrap())
    {
        let name = rule["alert"].as_str().unwrap();
        assert!(runbook.contains(&format!("### {name}\n")) && tests.contains(name), "{name}");
    }
}
