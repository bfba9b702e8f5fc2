use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use hub_core::api::placement::{
    BindingSpec, BindingState, CHOSEN_AGAIN_ANNOTATION, ClusterResourceBinding, Decision, PARENT_LABEL,
    PolicySnapshotStatus, Stage, WORK_FINALIZER,
};
use hub_core::conditions::{self, Condition};
use hub_core::records::{Binding, PolicySnapshot, latest_policy};
use hub_core::{
    Cached, Error, Key, Meta, Next, Reconciler, Result, Scope, Timestamp, Turn, write_a_turn, write_all,
};
use serde_json::json;

use crate::Scheduler;
use crate::plan::{self, Plan};

const PLACEMENT_FINALIZER: &str = "kubernetes-fleet.io/scheduler-cleanup";
const PREVIOUS_STATE_ANNOTATION: &str = "kubernetes-fleet.io/previous-binding-state";
const DECISIONS_LISTED: usize = 1000;

impl Reconciler for Scheduler {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        // Bindings whose placement has simply vanished stay: nobody asked for them to go.
        let Some(placement) = self.placements.get(key) else { return Ok(Next::Idle) };
        let bindings = self.bindings.children_of(key);
        let turn = if placement.meta.deleting {
            self.remove_all(&placement.meta, &bindings).await?
        } else if let Some(snapshot) = latest_policy(&self.policies.children_of(key))? {
            self.placements.add_finalizers(&placement.meta, &[PLACEMENT_FINALIZER]).await?;
            self.schedule(key, snapshot, &bindings).await?
        } else {
            Turn::Finished
        };
        Ok((turn == Turn::Yielded).then_some(Duration::ZERO).into())
    }
}

impl Scheduler {
    async fn schedule(
        &self,
        placement: &Key,
        snapshot: &Cached<PolicySnapshot>,
        stored: &[Arc<Cached<Binding>>],
    ) -> Result<Turn> {
        let clusters = self.members.all();
        let staying = clusters.iter().filter(|cluster| !cluster.meta.deleting);
        let members =
            staying.map(|cluster| Ok((&*cluster.meta.key.name, cluster.record()?))).collect::<Result<_>>()?;
        let (mut by_cluster, mut bindings) = (BTreeMap::new(), BTreeMap::new());
        for cached in stored {
            let binding = cached.record()?;
            by_cluster.insert(&*binding.cluster, (&cached.meta, binding));
            if !cached.meta.deleting {
                bindings.insert(&*binding.cluster, binding);
            }
        }
        let snapshot_name = &*snapshot.meta.key.name;
        let policy = &snapshot.record()?.policy;
        let plan = plan::schedule(policy, snapshot_name, &members, &bindings)?;

        let dropped: Vec<_> = plan.dropped.iter().filter_map(|cluster| by_cluster.get(cluster)).collect();
        for (_, binding) in dropped.iter().filter(|(_, binding)| !members.contains_key(&*binding.cluster)) {
            if self
                .members
                .refresh(&Key::named(&binding.cluster))
                .await?
                .is_some_and(|live| !live.meta.deleting)
            {
                return Err(Error::NotYet(format!(
                    "the cluster {} is not in the cache yet",
                    binding.cluster
                )));
            }
        }
        // Drop last. Until then some binding names an older snapshot, which tells the rollout to wait.
        let is_told = |cluster| {
            by_cluster.get(cluster).is_some_and(|(meta, binding)| meta.deleting && binding.is_chosen_again)
        };
        let new = plan.chosen.iter().filter(|(cluster, choice)| choice.is_new && !is_told(**cluster));
        let new = new.map(|(cluster, choice)| {
            self.choose(
                placement,
                snapshot_name,
                choice.decision(cluster, policy),
                by_cluster.get(cluster).copied(),
            )
        });
        if write_a_turn(new.collect()).await? == Turn::Yielded {
            return Ok(Turn::Yielded);
        }
        // Not in turns. The removal guard takes a pause for the end of a change, and would let its first part through.
        let dropped = dropped.into_iter().map(|(meta, binding)| self.unschedule(meta, binding));
        write_all(dropped.collect()).await?;

        let previous = snapshot.record()?;
        let status = status(&plan, snapshot.meta.generation, previous);
        self.policies.update_status(&snapshot.meta, &previous.status, &status).await.map(|_| Turn::Finished)
    }

    async fn choose(
        &self,
        placement: &Key,
        snapshot: &str,
        decision: Decision,
        existing: Option<(&Meta, &Binding)>,
    ) -> Result<()> {
        let Some((meta, binding)) = existing else {
            tracing::debug!(%placement, cluster = decision.cluster_name, "cluster chosen");
            let binding = new_binding(placement, snapshot, decision);
            return self.bindings.create(placement.namespace.as_deref(), &binding).await.map(drop);
        };
        // Its end brings another pass, which creates the new one. If the removal guard holds it, this ends it.
        if meta.deleting {
            let patch = json!({"metadata": {"annotations": {CHOSEN_AGAIN_ANNOTATION: "true"}}});
            return self.bindings.merge(meta, patch).await.map(drop);
        }
        let state = if binding.is_delivered() { BindingState::Bound } else { BindingState::Scheduled };
        let patch = json!({
            "metadata": {"annotations": {PREVIOUS_STATE_ANNOTATION: null}},
            "spec": {"state": state, "schedulingPolicySnapshotName": snapshot, "clusterDecision": decision},
        });
        self.bindings.merge(meta, patch).await.map(drop)
    }

    async fn unschedule(&self, meta: &Meta, binding: &Binding) -> Result<Meta> {
        tracing::info!(binding = %meta.key, cluster = &*binding.cluster, "cluster no longer chosen");
        let patch = json!({
            "metadata": {"annotations": {PREVIOUS_STATE_ANNOTATION: binding.state}},
            "spec": {"state": BindingState::Unscheduled},
        });
        self.bindings.merge(meta, patch).await
    }

    async fn remove_all(&self, placement: &Meta, bindings: &[Arc<Cached<Binding>>]) -> Result<Turn> {
        let remaining: Vec<_> = bindings.iter().filter(|binding| !binding.meta.deleting).collect();
        if !remaining.is_empty() {
            self.placements.confirm(placement).await?;
            return write_a_turn(
                remaining.into_iter().map(|binding| self.bindings.delete(&binding.meta)).collect(),
            )
            .await;
        }
        if !bindings.is_empty() || !placement.has_finalizer(PLACEMENT_FINALIZER) {
            return Ok(Turn::Finished);
        }
        if self.bindings.live().has_any(&Scope::derived_from(&placement.key)).await? {
            return Err(Error::NotYet("a binding is not in the cache yet".to_owned()));
        }
        self.placements.remove_finalizers(placement, &[PLACEMENT_FINALIZER]).await.map(|()| Turn::Finished)
    }
}

/// It comes with workgen's finalizer, which saves a write for each pair.
fn new_binding(placement: &Key, snapshot: &str, decision: Decision) -> ClusterResourceBinding {
    let name = plan::binding_name(placement, &decision.cluster_name);
    let spec = BindingSpec {
        state: BindingState::Scheduled,
        target_cluster: decision.cluster_name.clone(),
        scheduling_policy_snapshot_name: snapshot.to_owned(),
        cluster_decision: decision,
        resource_snapshot_name: String::new(),
        overrides: Default::default(),
        report_back_to: None,
        apply_strategy: Default::default(),
    };
    let mut binding = ClusterResourceBinding::new(&name, spec);
    binding.metadata.labels = Some([(PARENT_LABEL.to_owned(), placement.name.to_string())].into());
    binding.metadata.finalizers = Some(vec![WORK_FINALIZER.to_owned()]);
    binding
}

fn status(plan: &Plan, generation: i64, previous: &PolicySnapshot) -> PolicySnapshotStatus {
    let (type_, found) = (Stage::Scheduled.name(), plan.chosen.len());
    let condition = if plan.shortfall == 0 {
        Condition::new(type_, true, "SchedulingPolicyFulfilled", format!("clusters chosen: {found}"))
    } else {
        let example =
            plan.rejected.first().map(|first| format!("; not {}: {}", first.cluster_name, first.reason));
        let message =
            format!("clusters chosen: {found} of {}{}", found + plan.shortfall, example.unwrap_or_default());
        Condition::new(type_, false, "SchedulingPolicyUnfulfilled", message)
    };
    let mut conditions = vec![condition.at_generation(generation)];
    conditions::keep_times(&mut conditions, &previous.status.conditions, Timestamp::now());
    let chosen = plan.chosen.iter().take(DECISIONS_LISTED - plan::REJECTIONS_LISTED);
    let mut decisions: Vec<_> =
        chosen.map(|(name, choice)| choice.decision(name, &previous.policy)).collect();
    let (chosen_before, rejected_before): (Vec<_>, Vec<_>) =
        previous.status.target_clusters.iter().cloned().partition(|decision| decision.selected);
    // A policy that has all it wants keeps the reasons from when it chose, while the fleet moves on.
    let stands = !wants_more(previous) && plan.shortfall == 0 && chosen_before == decisions;
    decisions.extend(if stands { rejected_before } else { plan.rejected.clone() });
    PolicySnapshotStatus {
        observed_generation: previous.placement_generation,
        conditions,
        target_clusters: decisions,
        selected_clusters: found.try_into().unwrap_or(i64::MAX),
    }
}

/// Whether a change in the fleet could give this policy another cluster.
pub fn wants_more(snapshot: &PolicySnapshot) -> bool {
    snapshot.policy.wanted().is_none_or(|wanted| snapshot.chosen_count() != Some(wanted))
}
