use hub_core::api::placement::BindingState;
use hub_core::records::{Standing, latest_policy, latest_revision};
use hub_core::{Error, Key, Meta, Next, Reconciler, Result, Timestamp, write_all};
use serde_json::json;

use crate::Rollout;
use crate::plan::{self, Goal, Pair, Step};

impl Reconciler for Rollout {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let Some(placement) = self.placements.get(key).filter(|placement| !placement.meta.deleting) else {
            return Ok(Next::Idle);
        };
        let spec = &placement.record()?.spec;
        let (policies, revisions) = (self.policies.children_of(key), self.revisions.children_of(key));
        let (Some(policy), Some(revision)) = (latest_policy(&policies)?, latest_revision(&revisions)?) else {
            return Ok(Next::Idle);
        };
        // The placement's status says why nothing moves.
        if policy.record()?.policy != spec.policy || !spec.unserved_settings().is_empty() {
            return Ok(Next::Idle);
        }
        self.clear_doubts(key).await?;

        let bindings = self.bindings.children_of(key);
        let pairs = bindings.iter().map(|cached| {
            let binding = cached.record()?;
            let standing = Standing::in_cache(&self.clusters, &binding.cluster);
            Ok(Pair { binding, deleting: cached.meta.deleting, standing })
        });
        let pairs: Vec<Pair> = pairs.collect::<Result<_>>()?;
        let goal = Goal {
            spec,
            policy_snapshot: &policy.meta.key.name,
            scheduled: policy.record()?.chosen_count(),
            revision: &revision.meta.key.name,
        };
        let plan = plan::plan(&goal, &pairs, Timestamp::now());

        if plan.steps.iter().any(|(_, step)| *step == Step::Remove) {
            self.placements.confirm(&placement.meta).await?;
        }
        let writes =
            plan.steps.iter().map(|&(at, step)| self.take(step, &goal, &bindings[at].meta, pairs[at]));
        write_all(writes.collect()).await?;
        Ok(plan.recheck_after.into())
    }
}

impl Rollout {
    async fn take(&self, step: Step, goal: &Goal<'_>, binding: &Meta, pair: Pair<'_>) -> Result<()> {
        let cluster = &*pair.binding.cluster;
        self.in_doubt.lock().insert(binding.key.clone());
        if step == Step::Remove {
            if Standing::of(self.clusters.refresh(&Key::named(cluster)).await?.as_ref()) != pair.standing {
                return Err(Error::NotYet(format!("the cluster {cluster} has changed")));
            }
            self.bindings.delete(binding).await?;
            tracing::info!(binding = %binding.key, cluster, "binding removed");
        } else {
            let mut fields = vec![("/spec/applyStrategy".to_owned(), json!(goal.apply_strategy()))];
            if step == Step::Release {
                fields.push(("/spec/state".to_owned(), json!(BindingState::Bound)));
                fields.push(("/spec/resourceSnapshotName".to_owned(), json!(goal.revision)));
            }
            self.bindings.set_fields(binding, fields).await?;
            tracing::debug!(binding = %binding.key, cluster, revision = goal.revision, ?step, "binding moved");
        }
        self.in_doubt.lock().remove(&binding.key);
        Ok(())
    }

    async fn clear_doubts(&self, placement: &Key) -> Result<()> {
        let mut doubted: Vec<Key> = {
            let mut in_doubt = self.in_doubt.lock();
            in_doubt.retain(|key| self.bindings.get(key).is_some());
            in_doubt.iter().cloned().collect()
        };
        doubted.retain(|key| {
            self.bindings.get(key).is_some_and(|binding| binding.parent.as_ref() == Some(placement))
        });
        for key in doubted {
            self.bindings.refresh(&key).await?;
            self.in_doubt.lock().remove(&key);
        }
        Ok(())
    }
}
