//! Sorts a placement's clusters into stages, as a pure function.

use hub_core::api::placement::{
    StageConfig, StageStatus, StageTask, StagedCluster, StagesSpec, TaskStatus, TaskType,
};
use hub_core::records::Labels;
use hub_core::rollout_policy::time_span;
use hub_core::selector;
use kube::core::SelectorExt;

const DELETE_STAGE: &str = "kubernetes-fleet.io/deleteStage";

/// The stages of the run named `run`, or why there can be none.
pub fn stages(
    run: &str,
    strategy: &StagesSpec,
    clusters: &[(&str, &Labels)],
) -> Result<Vec<StageStatus>, String> {
    let (mut homes, mut stages) = (vec![None; clusters.len()], Vec::new());
    for config in &strategy.stages {
        let labels = selector::compile(config.label_selector.as_ref())
            .map_err(|why| format!("in the stage {}, {why}", config.name))?;
        let mut members = Vec::new();
        for (cluster, home) in clusters.iter().zip(&mut homes) {
            if config.label_selector.is_some() && labels.matches(cluster.1) {
                if let Some(other) = home.replace(&config.name) {
                    return Err(format!(
                        "the cluster {} is in the stages {other} and {}",
                        cluster.0, config.name
                    ));
                }
                members.push((rank(config, cluster)?, cluster.0));
            }
        }
        members.sort_unstable();
        let tasks = |tasks: &[StageTask], when| -> Result<Vec<_>, _> {
            tasks.iter().map(|each| task(each, &format!("{run}-{when}-{}", config.name))).collect()
        };
        stages.push(StageStatus {
            before_stage_task_status: tasks(&config.before_stage_tasks, "before")?,
            after_stage_task_status: tasks(&config.after_stage_tasks, "after")?,
            ..stage(&config.name, members.into_iter().map(|(_, name)| name))
        });
    }
    match clusters.iter().zip(homes).filter(|(_, home)| home.is_none()).map(|((name, _), _)| name).min() {
        Some(name) => Err(format!("the cluster {name} is in no stage")),
        None => Ok(stages),
    }
}

pub fn delete_stage(mut clusters: Vec<&str>) -> StageStatus {
    clusters.sort_unstable();
    stage(DELETE_STAGE, clusters.into_iter())
}

fn stage<'a>(name: &str, clusters: impl Iterator<Item = &'a str>) -> StageStatus {
    let clusters =
        clusters.map(|name| StagedCluster { cluster_name: name.to_owned(), ..StagedCluster::default() });
    StageStatus { stage_name: name.to_owned(), clusters: clusters.collect(), ..StageStatus::default() }
}

fn rank(config: &StageConfig, (name, labels): &(&str, &Labels)) -> Result<i64, String> {
    let Some(key) = &config.sorting_label_key else { return Ok(0) };
    let rank = labels.get(key).and_then(|value| value.parse().ok());
    rank.ok_or_else(|| {
        format!(
            "the cluster {name} has no integer in its label {key}, by which the stage {} is sorted",
            config.name
        )
    })
}

fn task(task: &StageTask, request: &str) -> Result<TaskStatus, String> {
    if let Some(time) = &task.wait_time {
        time_span(time).map_err(|why| format!("the waitTime {why}"))?;
    }
    let approval_request_name =
        if task.type_ == TaskType::Approval { request.to_owned() } else { String::new() };
    Ok(TaskStatus { type_: task.type_, approval_request_name, conditions: Vec::new() })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn planned(configs: Value, orders: [&str; 3]) -> Result<Vec<String>, String> {
        let labels = orders.map(|order| Labels::from([("order".to_owned(), order.to_owned())]));
        let clusters: Vec<_> = ["c", "a", "b"].into_iter().zip(&labels).collect();
        let stages = stages("r", &serde_json::from_value(json!({"stages": configs})).unwrap(), &clusters)?;
        Ok(stages
            .iter()
            .map(|stage| stage.clusters.iter().map(|cluster| cluster.cluster_name.as_str()).collect())
            .collect())
    }

    #[test]
    fn clusters_go_by_an_integer_label_and_then_by_name_and_no_selector_means_none() {
        let configs =
            json!([{"name": "none"}, {"name": "all", "labelSelector": {}, "sortingLabelKey": "order"}]);
        assert_eq!(planned(configs, ["10", "10", "9"]).unwrap(), ["", "bac"]);
    }

    #[test]
    fn a_plan_that_cannot_be_made_names_the_cause() {
        let all = |name| json!({"name": name, "labelSelector": {}, "sortingLabelKey": "order"});
        assert_eq!(
            planned(json!([all("x"), all("y")]), ["1"; 3]).unwrap_err(),
            "the cluster c is in the stages x and y"
        );
        assert_eq!(planned(json!([]), ["1"; 3]).unwrap_err(), "the cluster a is in no stage");
        assert!(
            planned(json!([all("x")]), ["1", "first", "1"])
                .unwrap_err()
                .starts_with("the cluster a has no integer")
        );
    }

    #[test]
    fn every_form_of_a_wait_is_read() {
        let seconds = ["90s", "1h30m", "1.5h", "30s1m", "1.5h0.5m"]
            .map(|time| time_span(time).ok().map(|time| time.as_secs()));
        assert_eq!(seconds, [90, 5400, 5400, 90, 5430].map(Some));
        assert!(time_span("99999999999999h").is_err());
    }
}
