use hub_core::api::placement::StrategyType;
use hub_core::overrides::Applicable;
use hub_core::records::{Placement, Standing, latest_policy, latest_revision};
use hub_core::{Error, Key, Meta, Next, Reconciler, Result, Timestamp, write_all};

use crate::Rollout;
use crate::plan::{self, Goal, Pair, Step};

impl Reconciler for Rollout {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let Some(placement) = self.placements.get(key).filter(|placement| !placement.meta.deleting) else {
            return Ok(Next::Idle);
        };
        let spec = &placement.record()?.spec;
        let policies = self.policies.children_of(key);
        let Some(policy) = latest_policy(&policies)? else { return Ok(Next::Idle) };
        // The placement's status says why nothing moves.
        if policy.record()?.policy != spec.policy {
            return Ok(Next::Idle);
        }
        let (head, overrides) = self.newest(key, placement.record()?).await?.unzip();
        self.clear_doubts(key).await?;

        let (bindings, overrides) = (self.bindings.children_of(key), overrides.unwrap_or_default());
        let wanted = bindings.iter().map(|cached| Ok(overrides.in_cache(&self.clusters, cached.record()?)));
        let wanted: Vec<_> = wanted.collect::<Result<_>>()?;
        let pairs = bindings.iter().zip(&wanted).map(|(cached, overrides)| {
            let binding = cached.record()?;
            let standing = Standing::in_cache(&self.clusters, &binding.cluster);
            Ok(Pair { binding, deleting: cached.meta.deleting, standing, overrides })
        });
        let pairs: Vec<Pair> = pairs.collect::<Result<_>>()?;
        let goal = Goal {
            spec,
            policy_snapshot: &policy.meta.key.name,
            scheduled: policy.record()?.chosen_count(),
            revision: head.as_ref().map(|head| &*head.name),
            apply_strategy: spec.strategy.applying(),
        };
        let plan = plan::plan(&goal, &pairs, Timestamp::now());

        if plan.steps.iter().any(|(_, step)| *step == Step::Remove) {
            self.placements.confirm(&placement.meta).await?;
        }
        let released = plan.steps.iter().filter(|(_, step)| *step == Step::Release).map(|(at, _)| pairs[*at]);
        let dropped = released.flat_map(|Pair { binding, overrides, .. }| {
            let is_new_revision = goal.revision != Some(&binding.resource_snapshot);
            let gone = binding.overrides.keys().filter(|old| !overrides.keys().any(|new| new == *old));
            gone.map(move |snapshot| (snapshot, is_new_revision))
        });
        self.book.confirm_dropped(dropped.collect()).await?;
        let writes =
            plan.steps.iter().map(|&(at, step)| self.take(step, &goal, &bindings[at].meta, pairs[at]));
        write_all(writes.collect()).await?;
        Ok(plan.recheck_after.into())
    }
}

impl Rollout {
    /// The head of the revision to roll out, and its overrides. None if no cluster is to move.
    async fn newest(&self, key: &Key, placement: &Placement) -> Result<Option<(Key, Applicable)>> {
        let is_held = placement.is_paused || placement.spec.strategy.type_ == StrategyType::External;
        let revisions = self.revisions.children_of(key);
        let Some(head) = latest_revision(&revisions)?.filter(|_| !is_held) else { return Ok(None) };
        Ok(self
            .book
            .applicable(key, &head.meta)
            .await?
            .ok()
            .map(|overrides| (head.meta.key.clone(), overrides)))
    }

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
            let release = goal.release(&pair);
            self.bindings.set_fields(binding, release.fields(step == Step::Release)).await?;
            tracing::debug!(binding = %binding.key, cluster, revision = release.revision, ?step, "binding moved");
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
