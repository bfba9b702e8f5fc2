//! Makes a run's plan, once all that it needs is there.

use hub_core::api::placement::{RunSpec, RunStatus, SNAPSHOT_REQUEST_PREFIX, StagesSpec};
use hub_core::records::{Placement, Revision, Standing, latest_policy};
use hub_core::{Cached, Error, Key, Meta, Refusal, Result};
use serde::de::IgnoredAny;
use serde_json::json;

use crate::{Runner, advance, plan};

pub enum Planning {
    Done(Box<RunStatus>),
    /// For this.
    Waiting(String),
}

/// The refusal that ends a run for good.
pub const IMPOSSIBLE: &str = "UpdateRunInitializedFailed";

fn impossible(why: impl Into<String>) -> Error {
    Refusal::new(IMPOSSIBLE, why).into()
}

fn impossible_if_refused(error: Error) -> Error {
    error.refusal().map_or(error, |why| impossible(why.message))
}

/// The annotation by which this run holds a revision of its placement.
pub fn pin_key(run: &Meta) -> String {
    format!("{SNAPSHOT_REQUEST_PREFIX}{}", run.uid)
}

/// How many clusters the policy wants, as a run's status has it.
pub fn wanted_count(placement: &Placement) -> i64 {
    placement.spec.policy.wanted().map_or(-1, |wanted| wanted.try_into().unwrap_or(i64::MAX))
}

impl Runner {
    pub async fn initialise(&self, run: &Meta, spec: &RunSpec) -> Result<Planning> {
        let key = run.key.sibling(&spec.placement_name);
        // Read live, since it may have been written together with the run, and a mistake here is final.
        let live = self.placements.refresh(&key).await.map_err(impossible_if_refused)?;
        let placement = live
            .filter(|live| !live.meta.deleting)
            .ok_or_else(|| impossible(format!("there is no placement {key}")))?;
        let asked = placement.record()?;
        if !asked.is_staged() {
            return Err(impossible(format!("the placement {key} does not have the strategy External")));
        }
        let (policies, bindings) = (self.policies.children_of(&key), self.bindings.children_of(&key));
        let unscheduled = || Ok(Planning::Waiting("waiting for the placement to be scheduled".to_owned()));
        let Some(snapshot) = latest_policy(&policies)? else { return unscheduled() };
        let staying = bindings.iter().filter(|cached| !cached.meta.deleting).map(|cached| cached.record());
        let (chosen, unwanted): (Vec<_>, Vec<_>) =
            staying.collect::<Result<Vec<_>, _>>()?.into_iter().partition(|binding| binding.is_chosen());
        let policy = snapshot.record()?;
        let is_settled = chosen.iter().all(|binding| {
            *binding.policy_snapshot == *snapshot.meta.key.name
                && Standing::in_cache(&self.clusters, &binding.cluster) != Standing::Leaving
        });
        if policy.policy != asked.spec.policy || policy.chosen_count() != Some(chosen.len()) || !is_settled {
            return unscheduled();
        }
        if let Some(wanted) = asked.spec.policy.wanted().filter(|wanted| *wanted > chosen.len()) {
            return Err(impossible(format!(
                "the placement has {} of the {wanted} clusters that it wants",
                chosen.len()
            )));
        }
        if bindings.is_empty() {
            return Err(impossible("the placement has no clusters"));
        }

        let strategy = self.strategy(&run.key.sibling(&spec.staged_rollout_strategy_name)).await?;
        let members: Vec<_> =
            chosen.iter().filter_map(|binding| self.clusters.get(&Key::named(&binding.cluster))).collect();
        let labels = members
            .iter()
            .map(|member| Ok((&*member.meta.key.name, &member.record()?.labels)))
            .collect::<Result<Vec<_>>>()?;
        let mut status = RunStatus {
            policy_snapshot_index_used: policy.index.to_string(),
            policy_observed_cluster_count: wanted_count(asked),
            applied_strategy: Some(asked.spec.strategy.applying()),
            stages_status: plan::stages(&run.key.name, &strategy, &labels).map_err(impossible)?,
            deletion_stage_status: Some(plan::delete_stage(
                unwanted.iter().map(|binding| &*binding.cluster).collect(),
            )),
            staged_update_strategy_snapshot: Some(strategy),
            ..RunStatus::default()
        };
        let Some((index, head)) = self.revision(run, spec, &placement).await? else {
            return Ok(Planning::Waiting(
                "waiting for hub-placement to snapshot the objects; see the placement's status".to_owned(),
            ));
        };
        let overrides = match self.book.applicable(&key, &head).await? {
            Ok(overrides) => overrides,
            Err(unsnapshotted) => return Ok(Planning::Waiting(unsnapshotted.to_string())),
        };
        (status.resource_snapshot_index_used, status.overrides_used) = (index.to_string(), overrides.names());
        if !advance::is_large(&status) {
            for cluster in status.stages_status.iter_mut().flat_map(|stage| &mut stage.clusters) {
                let found = labels.iter().find(|(name, _)| *name == cluster.cluster_name);
                cluster.overrides =
                    found.map(|(_, labels)| overrides.for_cluster(labels)).unwrap_or_default();
            }
        }
        Ok(Planning::Done(Box::new(status)))
    }

    async fn strategy(&self, key: &Key) -> Result<StagesSpec> {
        let live = self.strategies.get(key).await.map_err(impossible_if_refused)?;
        let (strategy, IgnoredAny) =
            live.ok_or_else(|| impossible(format!("there is no strategy {key}")))?.spec_and_status()?;
        Ok(strategy)
    }

    /// The index and the head of the run's revision. None while the placement controller is yet to write it.
    async fn revision(
        &self,
        run: &Meta,
        spec: &RunSpec,
        placement: &Cached<Placement>,
    ) -> Result<Option<(u64, Meta)>> {
        let (key, named) = (&placement.meta.key, &spec.resource_snapshot_index);
        let missing = |index: &dyn std::fmt::Display| {
            impossible(format!("the placement {key} has no revision {index}"))
        };
        let pinned = placement.record()?.pins.get(&pin_key(run));
        if pinned.is_none() {
            self.placements
                .merge(&placement.meta, json!({"metadata": {"annotations": {pin_key(run): named}}}))
                .await?;
        }
        let index = match (named.as_str(), pinned) {
            ("", Some(Some(answer))) => *answer,
            ("", _) => return Ok(None),
            _ => named.parse().map_err(|_| missing(named))?,
        };
        let head = self
            .revisions
            .refresh(&key.sibling(&Revision { placement: &key.name, index }.head_name()))
            .await?;
        Ok(Some((index, head.ok_or_else(|| missing(&index))?.meta)))
    }
}
