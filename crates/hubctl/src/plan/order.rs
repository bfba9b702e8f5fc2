//! The order of a rolling update, by running the rollout's own steps on clusters that all turn ready.

use std::collections::BTreeSet;

use ::rollout::plan::{Goal, Pair, Step, plan};
use hub_core::Timestamp;
use hub_core::api::placement::{BindingState, OverrideSet, StrategyType};
use hub_core::records::{Binding, Placement, Progress, Standing};
use operations::situation::{Members, Situation};

use super::forecast::Forecast;

const POLICY: &str = "planned";
const OLD: &str = "planned-0-snapshot";
const NEW: &str = "planned-1-snapshot";

pub fn waves(
    placement: &Placement,
    forecast: &Forecast,
    chosen: &BTreeSet<String>,
    members: &Members,
    situation: &Situation,
    now: Timestamp,
) -> Vec<Vec<String>> {
    let (spec, no_overrides) = (&placement.spec, OverrideSet::default());
    let goal = Goal {
        spec,
        policy_snapshot: POLICY,
        scheduled: Some(chosen.len()),
        revision: (!placement.is_paused).then_some(NEW),
        is_rollback: false,
        apply_strategy: spec.strategy.applying(),
    };
    let scheduled = |cluster: &String| {
        let mut binding = Binding::scheduled(cluster, POLICY);
        if let Some((stored, _)) = situation
            .bindings
            .get(cluster)
            .filter(|(it, reported)| it.is_delivered() && !reported.is_deleting)
        {
            let revision = if forecast.changed.binary_search(cluster).is_ok() { OLD } else { NEW };
            (binding.state, binding.resource_snapshot) = (BindingState::Bound, revision.into());
            binding.progress = if stored.progress.is_done() { Progress::Available } else { stored.progress };
        }
        if !chosen.contains(cluster) {
            binding.state = BindingState::Unscheduled;
        }
        binding
    };
    let standing = |binding: &Binding| match members.get(&*binding.cluster) {
        Some(member) if member.why_offline.is_none() => Standing::Online,
        Some(_) => Standing::Offline,
        None => Standing::Leaving,
    };
    let (mut bindings, mut waves) =
        (Vec::from_iter(chosen.iter().chain(&forecast.removed).map(scheduled)), Vec::new());
    loop {
        let pairs: Vec<_> = bindings
            .iter()
            .map(|binding| Pair {
                binding,
                deleting: false,
                standing: standing(binding),
                overrides: &no_overrides,
                is_excused: false,
                must_wait: spec.strategy.type_ == StrategyType::External,
            })
            .collect();
        let mut steps = plan(&goal, &pairs, now).steps;
        steps.retain(|(_, step)| *step != Step::SetStrategy);
        if steps.is_empty() {
            return waves;
        }
        waves.push(steps.iter().map(|(position, _)| bindings[*position].cluster.to_string()).collect());
        steps.sort_unstable_by_key(|(position, _)| std::cmp::Reverse(*position));
        for (position, step) in steps {
            let moved = bindings.swap_remove(position);
            if step == Step::Release {
                bindings.push(Binding {
                    state: BindingState::Bound,
                    resource_snapshot: NEW.into(),
                    progress: Progress::Available,
                    ..moved
                });
            }
        }
    }
}
