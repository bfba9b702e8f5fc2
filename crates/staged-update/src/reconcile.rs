use std::collections::HashMap;

use hub_core::api::placement::{Failure, INITIALIZED, OnFailure, PROGRESSING, RunSpec, RunState, RunStatus};
use hub_core::conditions::{self, Truth};
use hub_core::records::{Binding, Placement, Release, Revision, Standing, latest_policy};
use hub_core::rollout_policy::Governing;
use hub_core::{Error, Key, Meta, Next, Reconciler, Refusal, Result, Timestamp, write_all};
use serde_json::json;

use crate::Runner;
use crate::advance::{self, Action, Facts, Pair};
use crate::initialise::{IMPOSSIBLE, Planning, pin_key, wanted_count};

const FINALIZER: &str = "kubernetes-fleet.io/stagedupdaterun-finalizer";

impl Reconciler for Runner {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let Some(cached) = self.runs.get(key) else { return Ok(Next::Idle) };
        let run = cached.record()?;
        let placement = key.sibling(&run.spec.placement_name);
        if cached.meta.deleting {
            self.unpin(&cached.meta, &placement).await?;
            self.withdraw_all(&cached.meta).await?;
            return self.runs.remove_finalizers(&cached.meta, &[FINALIZER]).await.map(|()| Next::Idle);
        }
        let meta = self.runs.add_finalizers(&cached.meta, &[FINALIZER]).await?;
        let (mut status, mut next) = (run.status.clone(), Next::Idle);
        if status.is_final() {
            self.unpin(&meta, &placement).await?;
        } else if !conditions::is_true(&status.conditions, INITIALIZED) {
            self.plan(&meta, &run.spec, &mut status).await?;
        } else if run.spec.state != RunState::Initialize {
            next = self.step(&meta, &placement, run.spec.state, &mut status).await?;
        }
        advance::restamp(&mut status, meta.generation);
        self.runs.update_status(&meta, &run.status, &status).await?;
        if let Some(took) = crate::census::just_took(&run.status, &status, Timestamp::now()) {
            self.rollouts.observe(took);
        }
        Ok(next)
    }
}

impl Runner {
    async fn plan(&self, run: &Meta, spec: &RunSpec, status: &mut RunStatus) -> Result<()> {
        let (truth, reason, message) = match self.initialise(run, spec).await {
            Ok(Planning::Done(planned)) => {
                *status = *planned;
                (Truth::True, "UpdateRunInitializedSuccessfully", "the plan is made".to_owned())
            }
            Ok(Planning::Waiting(what)) => (Truth::Unknown, "UpdateRunInitializing", what),
            Err(Error::Refused(Refusal { reason: IMPOSSIBLE, message })) => {
                (Truth::False, IMPOSSIBLE, message)
            }
            Err(error) => return Err(error),
        };
        advance::set(&mut status.conditions, INITIALIZED, truth, reason, &message, Timestamp::now());
        Ok(())
    }

    async fn unpin(&self, run: &Meta, placement: &Key) -> Result<()> {
        match self
            .placements
            .get(placement)
            .filter(|cached| cached.record().is_ok_and(|asked| asked.pins.contains_key(&pin_key(run))))
        {
            Some(cached) => self
                .placements
                .merge(&cached.meta, json!({"metadata": {"annotations": {pin_key(run): null}}}))
                .await
                .map(drop),
            None => Ok(()),
        }
    }

    /// What has made the plan worthless, if anything.
    fn broken_premise(
        &self,
        key: &Key,
        placement: &Placement,
        status: &RunStatus,
    ) -> Result<Option<&'static str>> {
        let policies = self.policies.children_of(key);
        let policy = latest_policy(&policies)?.map(|snapshot| snapshot.record()).transpose()?;
        let is_same = policy.is_some_and(|policy| {
            policy.index.to_string() == status.policy_snapshot_index_used
                && policy.policy == placement.spec.policy
        });
        Ok(if !is_same || wanted_count(placement) != status.policy_observed_cluster_count {
            Some("the placement's policy has changed")
        } else if status.applied_strategy != Some(placement.spec.strategy.applying()) {
            Some("the placement's applyStrategy has changed")
        } else {
            None
        })
    }

    async fn step(&self, run: &Meta, key: &Key, state: RunState, status: &mut RunStatus) -> Result<Next> {
        let Some(cached) = self.placements.get(key).filter(|cached| !cached.meta.deleting) else {
            return Ok(fail(status, "the placement is deleted"));
        };
        let placement = cached.record()?;
        if let Some(why) = self.broken_premise(key, placement, status)? {
            return Ok(fail(status, why));
        }
        let index = status
            .resource_snapshot_index_used
            .parse()
            .map_err(|_| Refusal::new("Unreadable", "the status names no revision"))?;
        let revision = Revision { placement: &key.name, index }.head_name();
        let Some((overrides, head)) =
            self.book.named(&status.overrides_used).zip(self.revisions.get(&key.sibling(&revision)))
        else {
            return Ok(fail(status, "a snapshot that the run rolls out is deleted"));
        };
        let edition = overrides.edition(&head)?;
        if let Some(failure) = placement.record.failure(&edition.id) {
            return Ok(give_way(status, failure, placement));
        }
        // Until hub-rollout has seen this run and ended the rollback, it would take back what the run releases.
        if state == RunState::Run && placement.record.returning_to().is_some() {
            return Ok(Next::Idle);
        }
        let (governing, now) = (Governing::of(&self.terms, &placement.labels)?, Timestamp::now());
        let gates = governing.gates(now);

        let (bindings, approvals) = (self.bindings.children_of(key), self.approvals.children_of(&run.key));
        let (mut pairs, mut metas) = (HashMap::new(), HashMap::new());
        for cached in &bindings {
            let binding = cached.record()?;
            let standing = Standing::in_cache(&self.clusters, &binding.cluster);
            let closure = gates.in_cache(&self.clusters, &binding.cluster).map(|closure| closure.cause);
            pairs.insert(
                &*binding.cluster,
                Pair {
                    binding,
                    deleting: cached.meta.deleting,
                    standing,
                    closure,
                    is_excused: placement.record.excused.has(&edition, &binding.cluster),
                },
            );
            metas.insert(&*binding.cluster, &cached.meta);
        }
        let approved =
            approvals.iter().filter(|cached| cached.record().is_ok_and(|approval| approval.approves(run)));
        let (apply_strategy, report_back_to) =
            (&placement.spec.strategy.applying(), placement.spec.strategy.report_back_to());
        let step = advance::advance(
            status,
            &Facts {
                state,
                revision: &revision,
                apply_strategy,
                report_back_to,
                pairs,
                overrides_of: &|binding: &Binding| overrides.in_cache(&self.clusters, binding),
                is_proven: placement.record.excused.works,
                approved: approved.map(|cached| &*cached.meta.key.name).collect(),
                now,
            },
        );

        if step.actions.iter().any(|action| matches!(action, Action::Release { .. } | Action::Remove { .. }))
        {
            // A stop or an edit that the caches lack must hold all the same.
            self.runs.confirm(run).await?;
            self.placements.confirm(&cached.meta).await?;
        }
        // First, since it fails if the approval has been withdrawn meanwhile.
        for action in &step.actions {
            if let Action::Accept { request } = action {
                self.accept(&run.key.sibling(request)).await?;
            }
        }
        let (metas, revision) = (&metas, &revision);
        let writes = step.actions.iter().map(|action| async move {
            let binding = |cluster: &str| {
                metas.get(cluster).copied().ok_or_else(|| Error::NotYet(format!("{cluster} has no binding")))
            };
            match action {
                Action::Release { cluster, overrides } => {
                    let release = Release { revision, overrides, apply_strategy, report_back_to };
                    self.bindings.set_fields(binding(cluster)?, release.fields(true)).await.map(drop)
                }
                Action::Remove { cluster } => {
                    tracing::info!(run = %run.key, cluster, "removing a binding");
                    self.bindings.delete(binding(cluster)?).await
                }
                Action::Ask { request, stage, is_before } => self.ask(run, request, stage, *is_before).await,
                Action::Accept { .. } => Ok(()),
            }
        });
        write_all(writes.collect()).await?;
        Ok(step.recheck_after.into_iter().chain(gates.recheck_after()).min().into())
    }
}

/// For a run whose content has failed under a RolloutPolicy. hub-rollout takes the clusters back.
fn give_way(status: &mut RunStatus, failure: &Failure, placement: &Placement) -> Next {
    let is_paused = failure.action == OnFailure::Pause && placement.record.standing() == Some(failure);
    if !is_paused && !placement.awaits_retry() {
        return fail(status, &failure.cause);
    }
    advance::set(
        &mut status.conditions,
        PROGRESSING,
        false,
        "UpdateRunPaused",
        &failure.cause,
        Timestamp::now(),
    );
    Next::Idle
}

fn fail(status: &mut RunStatus, why: &str) -> Next {
    advance::fail(status, why, Timestamp::now());
    Next::Idle
}
