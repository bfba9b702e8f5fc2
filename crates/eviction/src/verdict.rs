//! Whether an eviction may go ahead, as a pure function.

use hub_core::api::placement::{DisruptionBudgetSpec, PlacementType, Policy, resolve_share};
use hub_core::records::{Binding, Progress};

/// One of the placement's bindings, and the state of its cluster.
pub struct Pair<'a> {
    pub binding: &'a Binding,
    pub deleting: bool,
    pub online: bool,
}

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Invalid(String),
    Blocked(String),
    /// Delete the binding at this position, unless that has begun.
    Evict(usize, &'static str),
}

/// `policy` is None if the placement is gone or going.
pub fn judge(
    cluster: &str,
    policy: Option<&Policy>,
    budget: Option<&DisruptionBudgetSpec>,
    pairs: &[Pair],
) -> Verdict {
    let Some(policy) = policy else {
        return Verdict::Invalid("the placement does not exist, or is being deleted".to_owned());
    };
    if policy.placement_type == PlacementType::PickFixed {
        return Verdict::Invalid(
            "the placement is PickFixed: take the cluster out of its clusterNames".to_owned(),
        );
    }
    let on_cluster: Vec<_> =
        pairs.iter().enumerate().filter(|(_, pair)| &*pair.binding.cluster == cluster).collect();
    let [(position, target)] = on_cluster[..] else {
        return Verdict::Invalid(format!(
            "the placement has {} bindings for the cluster {cluster}",
            on_cluster.len()
        ));
    };
    match (target.binding.progress, budget) {
        _ if target.deleting => Verdict::Evict(position, "it was being removed already"),
        _ if !target.binding.is_delivered() => {
            Verdict::Blocked("nothing has been delivered to the cluster".to_owned())
        }
        (Progress::Failed | Progress::Compared, _) => {
            Verdict::Evict(position, "it had failed there, or was only compared")
        }
        (_, None) => Verdict::Evict(position, "the placement has no disruption budget"),
        (_, Some(budget)) => match check(budget, policy, pairs) {
            Ok(()) => Verdict::Evict(position, "the disruption budget allows it"),
            Err(why) => Verdict::Blocked(why),
        },
    }
}

fn check(budget: &DisruptionBudgetSpec, policy: &Policy, pairs: &[Pair]) -> Result<(), String> {
    let count = |counts: fn(&Pair) -> bool| pairs.iter().map(|pair| i64::from(counts(pair))).sum::<i64>();
    // A place that stays empty counts, or one drain after another would take every cluster.
    let total = count(|_| true).max(policy.number_of_clusters.unwrap_or(0));
    let available = count(|pair| {
        !pair.deleting
            && pair.online
            && matches!(pair.binding.progress, Progress::Available | Progress::Untrackable(_))
    });
    let share = |limit| resolve_share(limit, policy.number_of_clusters.unwrap_or(0), true);
    let is_percentage = |limit| resolve_share(limit, 0, true) != resolve_share(limit, 100, true);
    let allowed = match (&budget.max_unavailable, &budget.min_available) {
        (most, least)
            if policy.wanted().is_none() && (most.is_some() || least.as_ref().is_some_and(is_percentage)) =>
        {
            return Err(
                "the disruption budget is misconfigured: PickAll takes only minAvailable, as a count"
                    .to_owned(),
            );
        }
        (Some(most), _) => share(most) - (total - available),
        (_, Some(least)) => available - share(least),
        (None, None) => 0,
    };
    match allowed > 0 {
        true => Ok(()),
        false => Err(format!(
            "the disruption budget does not allow it, with {available} of {total} clusters available"
        )),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// Evicts from the first cluster. Each letter is one: Available, Pending, Failed, Deleting, Offline or Undelivered.
    fn verdict(clusters: &str, policy: Value, budget: Value) -> Verdict {
        let bindings: Vec<_> = clusters
            .char_indices()
            .map(|(at, state)| Binding {
                resource_snapshot: if state == 'U' { "" } else { "p-0-snapshot" }.into(),
                progress: match state {
                    'P' => Progress::Pending,
                    'F' => Progress::Failed,
                    _ => Progress::Available,
                },
                ..Binding::scheduled(&at.to_string(), "p-0")
            })
            .collect();
        let pairs = bindings.iter().zip(clusters.chars()).map(|(binding, state)| Pair {
            binding,
            deleting: state == 'D',
            online: state != 'O',
        });
        let (policy, budget): (Option<_>, Option<_>) =
            (serde_json::from_value(policy).unwrap(), serde_json::from_value(budget).unwrap());
        judge("0", policy.as_ref(), budget.as_ref(), &pairs.collect::<Vec<_>>())
    }

    fn evicts(clusters: &str, budget: Value) -> bool {
        let policy = json!({"placementType": "PickN", "numberOfClusters": clusters.len()});
        matches!(verdict(clusters, policy, budget), Verdict::Evict(0, _))
    }

    #[test]
    fn a_budget_counts_available_clusters_and_rounds_up() {
        assert_eq!(
            ["AAAAP", "AAAPP"].map(|clusters| evicts(clusters, json!({"minAvailable": "50%"}))),
            [true, false]
        );
        assert_eq!(
            ["AAA", "AAP"].map(|clusters| evicts(clusters, json!({"maxUnavailable": 1}))),
            [true, false]
        );
        assert!(!evicts("AAA", json!({})) && evicts("A", Value::Null));
    }

    #[test]
    fn a_cluster_that_is_being_emptied_or_is_offline_is_not_available() {
        assert_eq!(
            ["AAA", "ADA", "AOA"].map(|clusters| evicts(clusters, json!({"minAvailable": 2}))),
            [true, false, false]
        );
    }

    #[test]
    fn a_failed_cluster_escapes_the_budget_but_a_starting_one_does_not() {
        assert_eq!(
            ["F", "D", "P", "U"].map(|clusters| evicts(clusters, json!({"minAvailable": 1}))),
            [true, true, false, false]
        );
    }

    #[test]
    fn pick_all_takes_only_a_count_of_available_clusters() {
        for budget in [json!({"maxUnavailable": 1}), json!({"minAvailable": "1%"})] {
            assert!(
                matches!(verdict("AA", json!({}), budget), Verdict::Blocked(why) if why.contains("misconfigured"))
            );
        }
        assert!(matches!(verdict("AA", json!({}), json!({"minAvailable": 1})), Verdict::Evict(..)));
    }

    #[test]
    fn a_missing_or_fixed_placement_or_a_cluster_without_it_is_invalid() {
        for (clusters, policy) in
            [("A", Value::Null), ("A", json!({"placementType": "PickFixed"})), ("", json!({}))]
        {
            assert!(matches!(verdict(clusters, policy, Value::Null), Verdict::Invalid(_)));
        }
    }

    #[test]
    fn an_evicted_cluster_that_found_no_replacement_still_spends_the_budget() {
        let three = json!({"placementType": "PickN", "numberOfClusters": 3});
        assert!(matches!(verdict("AA", three, json!({"maxUnavailable": 1})), Verdict::Blocked(_)));
    }
}
