//! One Etcd's Job, and its requests for a full.

use std::time::Duration;

use hub_core::api::etcd::{COMPACTION_SUCCEEDED, DruidCondition, Store};
use hub_core::etcd::job::{End, Run};
use hub_core::etcd::lease::{Outcome, Request};
use hub_core::etcd::pods::Site;
use hub_core::etcd::{self, Cluster, owner_references, patch_status};
use hub_core::{Cached, Dependents, Key, Meta, Next, Reconciler, Result, Scope, Timestamp};
use k8s_openapi::api::core::v1::Pod;

use crate::decision::{self, SNAPSHOT_FAILED, SNAPSHOT_TAKEN, Step, Thresholds};
use crate::{Compactor, job, namespace};

const ASKER: &str = "compaction";
/// Only for a request that is never answered.
const LOOK_AGAIN: Duration = Duration::from_secs(30);

impl Reconciler for Compactor {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        // Without its Etcd, a Job is collected as garbage.
        let Some(etcd) = self.etcds.get(key) else { return Ok(Next::Idle) };
        let cluster = etcd.record()?;
        let store = cluster.spec.backup.store().filter(|_| !etcd.meta.deleting);
        match (self.jobs.get(&job::key(key)), store) {
            (Some(job), _) if job.meta.deleting || job.record()?.owner.as_deref() != Some(&etcd.meta.uid) => {
            }
            (Some(job), None) => {
                self.etcds.confirm(&etcd.meta).await?;
                self.delete(&job.meta).await?;
            }
            (Some(job), Some(_)) => {
                if let Some(end) = &job.record()?.end {
                    self.conclude(&etcd.meta, cluster, &job, end).await?;
                }
            }
            // A restore reads the deltas that a new full would let go.
            (None, Some(store)) if cluster.status.unfinished_restore().is_none() => {
                return self.consider(&etcd.meta, cluster, store).await;
            }
            (None, _) => {}
        }
        Ok(Next::Idle)
    }
}

impl Compactor {
    async fn consider(&self, meta: &Meta, cluster: &Cluster, store: &Store) -> Result<Next> {
        let Some(full) = self.leases.get(&etcd::full_lease(&meta.key)) else { return Ok(Next::Idle) };
        let (now, backup) = (Timestamp::now(), &cluster.spec.backup);
        if let Some((request, answer)) = full.record()?.exchange(ASKER) {
            let outcome = match answer {
                Some(answer) => answer.outcome,
                None if request.has_lapsed(now) => Outcome::Failed("the leader did not answer".to_owned()),
                None => return Ok(Next::After(LOOK_AGAIN)),
            };
            let (succeeded, reason, message) = match outcome {
                Outcome::Stored(name) => (true, SNAPSHOT_TAKEN, format!("the leader has stored {name}")),
                Outcome::Failed(why) => {
                    (false, SNAPSHOT_FAILED, format!("the request of {} failed: {why}", request.id))
                }
            };
            self.report(meta, cluster, succeeded, reason, message).await?;
            self.leases.merge(&full.meta, Request::withdrawal(ASKER)).await?;
            self.asked.add(&[namespace(&meta.key), &succeeded.to_string()], 1);
            return Ok(Next::Idle);
        }
        let stated = backup.snapshot_compaction.clone().unwrap_or_default();
        let thresholds = Thresholds {
            job: stated.events_threshold.unwrap_or(self.flags.etcd_events_threshold),
            snapshot: stated
                .trigger_full_snapshot_threshold
                .unwrap_or(self.flags.trigger_full_snapshot_threshold),
        };
        let (last, has_leader) = (cluster.status.condition(COMPACTION_SUCCEEDED), cluster.answers_requests());
        match decision::next(self.backlog(&meta.key), &thresholds, last, has_leader, now) {
            Step::Nothing => {}
            Step::Pause(left) => return Ok(Next::After(left)),
            Step::AskForSnapshot => {
                let request = Request::new(format!("{now:.0}"), backup.snapshot_timeout(), now);
                self.leases.merge(&full.meta, request.patch(ASKER)).await?;
            }
            Step::StartJob => {
                let mut job = job::render(
                    &meta.key,
                    &cluster.spec,
                    &Site::find(&self.client, &meta.key, store).await?,
                    &self.flags,
                );
                job["metadata"]["ownerReferences"] = owner_references(self.etcds.live(), meta);
                self.jobs.create(meta.key.namespace.as_deref(), &job).await?;
                tracing::info!(etcd = %meta.key, "compacting");
            }
        }
        Ok(Next::Idle)
    }

    /// The Job is counted last, so that no retry counts it twice.
    async fn conclude(&self, meta: &Meta, cluster: &Cluster, job: &Cached<Run>, end: &End) -> Result<()> {
        let scope = Scope {
            namespace: Some(namespace(&meta.key).to_owned()),
            ..Scope::label_equals("batch.kubernetes.io/controller-uid", &job.meta.uid)
        };
        let pod =
            self.client.of::<Pod>().list(&scope).await?.first().map(|pod| pod.parse::<Pod>()).transpose()?;
        let conditions = pod.as_ref().and_then(|pod| pod.status.clone()?.conditions).unwrap_or_default();
        let disruption = conditions
            .into_iter()
            .find(|each| each.type_ == "DisruptionTarget")
            .and_then(|found| found.reason);
        let (reason, label) = decision::reasons(end, disruption.as_deref(), pod.is_some());

        let began = job.record()?.began.unwrap_or_default();
        let outcome = if end.succeeded {
            "has stored a full".to_owned()
        } else {
            format!("has failed: {}", end.message)
        };
        self.report(meta, cluster, end.succeeded, reason, format!("the Job of {began:.0} {outcome}")).await?;
        self.delete(&job.meta).await?;
        let labels = [namespace(&meta.key), &end.succeeded.to_string(), label];
        self.ended.add(&labels, 1);
        self.durations.observe(
            &labels,
            end.time.and_then(|time| time.duration_since(began).try_into().ok()).unwrap_or_default(),
        );
        Ok(())
    }

    async fn report(
        &self,
        meta: &Meta,
        cluster: &Cluster,
        succeeded: bool,
        reason: &str,
        message: String,
    ) -> Result<()> {
        let mut fresh = cluster.status.clone();
        DruidCondition::new(COMPACTION_SUCCEEDED, succeeded, reason, message)
            .set(&mut fresh.conditions, Timestamp::now());
        patch_status(&self.etcds, meta, &cluster.status, &fresh).await.map(drop)
    }

    async fn delete(&self, job: &Meta) -> Result<()> {
        if let Some(lingering) = self.jobs.live().delete_with(job, Dependents::Foreground).await? {
            self.jobs.learn(&lingering);
        }
        Ok(())
    }
}
