//! The Grafana dashboard.

use serde_json::{Value, json};

use crate::File;

/// A title, a unit, and queries with their legends. Replicas report the same fleet, hence `max`.
type Panel = (&'static str, &'static str, &'static [(&'static str, &'static str)]);

const FIGURES: [Panel; 4] = [
    ("Clusters available", "short", &[(r#"max(fleethub_clusters{state="Available"})"#, "")]),
    (
        "Placements not ready",
        "short",
        &[(r#"sum(max by (status) (fleethub_placements{condition="Ready",status!="True"}))"#, "")],
    ),
    ("Longest wait of a placement", "s", &[("max(fleethub_placement_longest_unready_seconds)", "")]),
    (
        "First certificate expires in",
        "s",
        &[("min(fleethub_cluster_certificate_expiry_timestamp_seconds) - time()", "")],
    ),
];

const GRAPHS: [Panel; 10] = [
    ("Clusters by state", "short", &[("max by (state) (fleethub_clusters)", "{{state}}")]),
    (
        "Placements by what holds them up",
        "short",
        &[
            (r#"max(fleethub_placements{condition="Ready",status="True"})"#, "Ready"),
            (
                r#"max by (condition, status) (fleethub_placements{condition!="Ready",status!="True"})"#,
                "{{condition}} {{status}}",
            ),
        ],
    ),
    (
        "Rollout duration, over a day",
        "s",
        &[
            (
                "histogram_quantile(0.5, sum by (le, strategy) (rate(fleethub_rollout_duration_seconds_bucket[1d])))",
                "{{strategy}} median",
            ),
            (
                "histogram_quantile(0.95, sum by (le, strategy) (rate(fleethub_rollout_duration_seconds_bucket[1d])))",
                "{{strategy}} 95%",
            ),
        ],
    ),
    (
        "Staged runs",
        "short",
        &[(r#"max by (state) (fleethub_staged_runs{state!="Succeeded"})"#, "{{state}}")],
    ),
    (
        "API writes",
        "reqps",
        &[(r#"sum by (job) (rate(fleethub_api_requests_total{method!="GET"}[5m]))"#, "{{job}}")],
    ),
    (
        "API errors",
        "reqps",
        &[(
            r#"sum by (job, code) (rate(fleethub_api_requests_total{code!~"2..|404"}[5m]))"#,
            "{{job}} {{code}}",
        )],
    ),
    (
        "Queue depth",
        "short",
        &[(
            "max by (controller) (fleethub_queue_depth and on (instance) fleethub_leader == 1)",
            "{{controller}}",
        )],
    ),
    (
        "Failed reconciles",
        "ops",
        &[(
            r#"sum by (controller, class) (rate(fleethub_reconcile_errors_total{class!="race"}[5m]))"#,
            "{{controller}} {{class}}",
        )],
    ),
    (
        "Reconcile duration, 95%",
        "s",
        &[(
            "histogram_quantile(0.95, sum by (le, controller) (rate(fleethub_reconcile_duration_seconds_bucket[5m])))",
            "{{controller}}",
        )],
    ),
    ("Leaders", "short", &[("sum by (job) (fleethub_leader)", "{{job}}")]),
];

pub fn file() -> File {
    let figures = (0..).zip(FIGURES).map(|(at, each)| panel("stat", each, [6 * at, 0, 6, 4]));
    let graphs = (0..)
        .zip(GRAPHS)
        .map(|(at, each)| panel("timeseries", each, [12 * (at % 2), 4 + 8 * (at / 2), 12, 8]));
    let mut panels: Vec<_> = figures.chain(graphs).collect();
    (1..).zip(&mut panels).for_each(|(id, panel)| panel["id"] = json!(id));
    let dashboard = json!({
        "uid": "fleethub",
        "title": "fleethub",
        "schemaVersion": 39,
        "refresh": "30s",
        "time": {"from": "now-6h", "to": "now"},
        "templating": {"list": [{"name": "datasource", "label": "Prometheus", "type": "datasource", "query": "prometheus"}]},
        "panels": panels,
    });
    ("charts/fleethub/charts/monitoring/files/fleethub.json".to_owned(), format!("{dashboard:#}\n"))
}

fn panel(type_: &str, (title, unit, queries): Panel, [x, y, w, h]: [u32; 4]) -> Value {
    let targets = ('A'..)
        .zip(queries)
        .map(|(id, (query, legend))| json!({"refId": id, "expr": query, "legendFormat": legend}));
    json!({
        "type": type_,
        "title": title,
        "gridPos": {"x": x, "y": y, "w": w, "h": h},
        "datasource": {"type": "prometheus", "uid": "${datasource}"},
        "fieldConfig": {"defaults": {"unit": unit, "color": {"mode": "palette-classic"}}},
        "targets": targets.collect::<Vec<_>>(),
    })
}
