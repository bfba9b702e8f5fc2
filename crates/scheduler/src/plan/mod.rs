//! The choice of clusters, as a pure function.

mod affinity;
mod framework;
mod member;
mod spread;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hub_core::api::placement::{BindingState, ClusterScore, Decision, PlacementType, Policy};
use hub_core::records::Binding;
use hub_core::{Key, Refusal, hash};

use framework::{Candidate, Framework, Score};
pub use member::Member;
use spread::Picker;

pub const REJECTIONS_LISTED: usize = 20;

/// The result of one pass. Clusters are in order of their names.
#[derive(Debug, PartialEq)]
pub struct Plan<'a> {
    /// Every cluster that the placement belongs on now.
    pub chosen: BTreeMap<&'a str, Choice>,
    /// Clusters whose binding is to become Unscheduled.
    pub dropped: Vec<&'a str>,
    /// The best of those not chosen, then those filtered out.
    pub rejected: Vec<Decision>,
    /// How many more clusters the policy wants.
    pub shortfall: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Choice {
    pub score: ClusterScore,
    /// Whether a binding has to be created or brought up to date.
    pub is_new: bool,
}

impl Choice {
    pub fn decision(self, cluster: &str, policy: &Policy) -> Decision {
        let ClusterScore { priority_score, affinity_score } = self.score;
        let reason = match policy.placement_type {
            PlacementType::PickAll => "it met the policy".to_owned(),
            PlacementType::PickFixed => "it is named in clusterNames".to_owned(),
            PlacementType::PickN => {
                format!("it ranked first, with {priority_score} for spread and {affinity_score} for affinity")
            }
        };
        Decision { cluster_name: cluster.to_owned(), selected: true, reason, cluster_score: Some(self.score) }
    }
}

/// Chooses clusters under `policy`, which the snapshot named `snapshot` holds.
///
/// `members` are the clusters that are not leaving, and `bindings` the placement's that are not being deleted.
/// A choice made under this snapshot stands, whatever has happened to the cluster since.
pub fn schedule<'a>(
    policy: &'a Policy,
    snapshot: &str,
    members: &BTreeMap<&'a str, &'a Member>,
    bindings: &BTreeMap<&'a str, &'a Binding>,
) -> Result<Plan<'a>, Refusal> {
    schedule_listing(policy, snapshot, members, bindings, REJECTIONS_LISTED)
}

/// Like [`schedule`], with the reasons for this many of the clusters that are not chosen.
pub fn schedule_listing<'a>(
    policy: &'a Policy,
    snapshot: &str,
    members: &BTreeMap<&'a str, &'a Member>,
    bindings: &BTreeMap<&'a str, &'a Binding>,
    listed: usize,
) -> Result<Plan<'a>, Refusal> {
    let fleet: Vec<_> = members.values().copied().collect();
    let (framework, wanted) = (Framework::new(policy, &fleet)?, policy.wanted());
    let mut chosen = standing_choices(snapshot, members, bindings, wanted);

    let names: Vec<&str> = match policy.placement_type {
        PlacementType::PickFixed => policy.cluster_names.iter().map(String::as_str).collect(),
        _ => members.keys().copied().collect(),
    };
    let (mut fit, mut filtered) = (Vec::new(), Vec::new());
    for name in names.into_iter().filter(|name| !chosen.contains_key(name)) {
        let Some(&member) = members.get(name) else {
            filtered.push((name, "it is not in the fleet".to_owned()));
            continue;
        };
        match framework.judge(&Candidate { member, binding: bindings.get(name).copied() }) {
            Ok(score) => fit.push(((score, name), member)),
            Err(reason) => filtered.push((name, reason)),
        }
    }
    let standing = chosen.keys().filter_map(|name| members.get(name).copied());
    let mut picker = Picker::new(&policy.topology_spread_constraints, &fleet, standing, fit);
    while wanted.is_none_or(|wanted| chosen.len() < wanted)
        && let Some((score, name)) = picker.pick()
    {
        chosen.insert(name, Choice { score: stored(score), is_new: true });
    }
    let (fit, skewing) = picker.rest();
    filtered.extend(skewing);
    filtered.sort_unstable();

    let outscored =
        fit.into_iter().map(|(score, name)| (name, "enough others were chosen".to_owned(), Some(score)));
    let rejected = outscored.chain(filtered.into_iter().map(|(name, reason)| (name, reason, None)));
    let rejected = rejected.take(listed).map(|(name, reason, score)| Decision {
        cluster_name: name.to_owned(),
        selected: false,
        reason,
        cluster_score: score.map(stored),
    });
    let unwanted =
        bindings.iter().filter(|(name, binding)| binding.is_chosen() && !chosen.contains_key(*name));
    Ok(Plan {
        dropped: unwanted.map(|(name, _)| *name).collect(),
        rejected: rejected.collect(),
        shortfall: wanted.unwrap_or(0).saturating_sub(chosen.len()),
        chosen,
    })
}

/// The clusters already chosen under this snapshot, less those that a lower N no longer has room for.
fn standing_choices<'a>(
    snapshot: &str,
    members: &BTreeMap<&str, &Member>,
    bindings: &BTreeMap<&'a str, &Binding>,
    wanted: Option<usize>,
) -> BTreeMap<&'a str, Choice> {
    let mut standing: Vec<_> = bindings
        .iter()
        .filter(|(name, binding)| {
            binding.is_chosen() && &*binding.policy_snapshot == snapshot && members.contains_key(*name)
        })
        .collect();
    standing.sort_unstable_by_key(|(name, binding)| {
        Reverse((binding.state == BindingState::Bound, binding.score, **name))
    });
    standing.truncate(wanted.unwrap_or(usize::MAX));
    standing
        .into_iter()
        .map(|(name, binding)| (*name, Choice { score: binding.score, is_new: false }))
        .collect()
}

fn stored(score: Score) -> ClusterScore {
    ClusterScore { priority_score: score.spread, affinity_score: score.affinity }
}

/// The name of a pair's binding. It is always the same, so a lagging cache cannot lead to a second one, and
/// it fits a label value.
pub fn binding_name(placement: &Key, cluster: &str) -> String {
    let stem = |name: &str, length| name.chars().take(length).collect::<String>().replace('.', "-");
    let digest: String =
        hash::of_bytes(format!("{placement}/{cluster}").as_bytes()).chars().take(12).collect();
    format!("{}-{}-{digest}", stem(&placement.name, 24), stem(cluster, 25))
}
