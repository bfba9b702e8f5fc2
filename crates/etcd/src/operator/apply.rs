//! One step towards the spec.

use hub_core::api::etcd::{FINALIZER, OPERATION_ANNOTATIONS, RECONCILE, RestorePhase};
use hub_core::etcd::lease::{Outcome, Report, Request};
use hub_core::etcd::pods::Site;
use hub_core::etcd::{self, owner_references};
use hub_core::{Object, Record, Refusal, Result, Timestamp};
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::api::core::v1::Pod;
use serde_json::json;

use super::{Failure, Operator, Progress, Subject};
use crate::children::{belongs_to, member_selector};
use crate::formation::{Declared, Plan, Shape, declared_restore, known_size, plan};
use crate::memory;
use crate::render::{Blueprint, is_templates_only};
use crate::sight::{Found, Sight};

/// Who asks for the last snapshot.
const ASKER: &str = "hibernation";

impl Operator {
    pub(super) async fn apply(&self, etcd: &mut Subject) -> Result<Progress, Failure> {
        etcd.meta = self.etcds.add_finalizers(&etcd.meta, &[FINALIZER]).await?;
        let key = etcd.meta.key.clone();
        let site = match etcd.cluster.spec.backup.store() {
            Some(store) => Some(Site::find(&self.client, &key, store).await?),
            None => None,
        };
        let (sight, Found { pods, claims }) = Sight::take(&self.client, &key, &etcd.cluster).await?;
        let mut next = etcd.cluster.clone();
        memory::recall(&mut next.status, claims.iter());
        let declared = declared_restore(&next, &sight, Timestamp::now());
        if let Some(Declared::Order(name, _) | Declared::Stale(name)) = &declared {
            memory::spend(&mut next.status, name.clone());
        }
        if let Some(Declared::Order(_, order) | Declared::Withdrawn(order)) = &declared {
            next.status.restore = Some(order.clone());
        }
        let Plan { size, restore, shape, awaits } = match is_templates_only(&next) {
            true => {
                let shape = Shape {
                    members: next.spec.replicas.max(1),
                    incarnation: next.status.incarnation(),
                    ..Shape::default()
                };
                Plan {
                    size: known_size(&next, &sight),
                    restore: next.status.restore.clone(),
                    shape: Some(shape),
                    awaits: None,
                }
            }
            false => plan(&key.name, &next, &sight, Timestamp::now())?,
        };
        let Some(shape) = shape else { return Ok(Progress::Awaiting(awaits.unwrap_or_default())) };

        // All that can be refused is, before anything is begun.
        let children = Blueprint {
            key: &key,
            cluster: &next,
            shape: &shape,
            site: site.as_ref(),
            flags: &self.flags.pods,
        }
        .children()?;
        let mut found = Vec::new();
        for child in &children {
            found.push(
                child
                    .find(&self.client, &etcd.meta)
                    .await
                    .map_err(|error| Failure(child.kind.error_code(), error))?,
            );
        }
        // A full would let the deltas go that a restore is about to need.
        let is_leaving =
            next.spec.replicas == 0 && sight.ready_count() > 0 && next.status.unfinished_restore().is_none();
        if is_leaving && site.is_some() && !self.has_taken_last_snapshot(etcd, &sight).await? {
            return Ok(Progress::Awaiting("a full snapshot, before the cluster hibernates".to_owned()));
        }

        let ends_restore = next.status.unfinished_restore().is_some()
            && restore.as_ref().is_some_and(|now| now.phase == RestorePhase::Done);
        (next.status.cluster_size, next.status.restore) = ((size > 0).then_some(size), restore);
        if ends_restore {
            self.ask_to_go_on(etcd).await?;
        }
        self.edit_status(etcd, |status| *status = next.status).await?;
        self.tell_of(etcd, declared);
        memory::record(&self.client, &etcd.cluster.status, claims.iter()).await?;

        let (owners, mut wrote) =
            (owner_references(self.etcds.live(), &etcd.meta), self.relabel(&key.name, &pods).await?);
        for (child, live) in children.iter().zip(found) {
            wrote |= child
                .put(&self.client, &owners, live)
                .await
                .map_err(|error| Failure(child.kind.error_code(), error))?;
        }
        Ok(awaits.map_or(if wrote { Progress::Done } else { Progress::Unchanged }, Progress::Awaiting))
    }

    /// Once a restore is noted as done, only the annotation gets the other members started after a failure.
    async fn ask_to_go_on(&self, etcd: &mut Subject) -> Result<()> {
        let [key, _] = OPERATION_ANNOTATIONS;
        etcd.meta =
            self.etcds.merge(&etcd.meta, json!({"metadata": {"annotations": {key: RECONCILE}}})).await?;
        etcd.cluster.annotations.insert(key.to_owned(), RECONCILE.to_owned());
        Ok(())
    }

    fn tell_of(&self, etcd: &Subject, declared: Option<Declared>) {
        match declared {
            Some(Declared::Withdrawn(_)) => self.announce(etcd, "Recovering", "the restore is withdrawn"),
            Some(Declared::Order(name, _)) => {
                self.announce(etcd, "Restoring", &format!("the restore {name} begins"))
            }
            Some(Declared::Stale(name)) => {
                let why = format!(
                    "the restore {name} is not carried out, since this new Etcd has volumes already; another name would be"
                );
                self.events.warning(
                    self.etcds.live().kind(),
                    &etcd.meta,
                    &Refusal::new("RestoreSkipped", why),
                );
            }
            None => {}
        }
    }

    /// Also true once that has failed or has taken too long, since the volumes keep the data anyway.
    async fn has_taken_last_snapshot(&self, etcd: &Subject, sight: &Sight) -> Result<bool> {
        let (leases, now, id) =
            (self.client.of::<Lease>(), Timestamp::now(), etcd.meta.generation.to_string());
        let Some(lease) = leases.get(&etcd::full_lease(&etcd.meta.key)).await? else { return Ok(true) };
        let why = match Report::read(&lease)?.exchange(ASKER).filter(|(request, _)| request.id == id) {
            None if sight.has_foreign_pod => "etcd-druid's pods take no request for one".to_owned(),
            None => {
                let request = Request::new(id, etcd.cluster.spec.backup.snapshot_timeout(), now);
                return leases.merge_any_version(&lease.to_meta(), request.patch(ASKER)).await.map(|_| false);
            }
            Some((_, Some(answer))) => match answer.outcome {
                Outcome::Stored(_) => return Ok(true),
                Outcome::Failed(why) => why,
            },
            Some((request, None)) if request.has_lapsed(now) => "the leader did not answer".to_owned(),
            Some(_) => return Ok(false),
        };
        let warning =
            Refusal::new("SnapshotFailed", format!("the cluster hibernates without a last snapshot: {why}"));
        self.events.warning(self.etcds.live().kind(), &etcd.meta, &warning);
        Ok(true)
    }

    /// Pods of an older etcd-druid would drop out of the Services, and out of the next StatefulSet.
    async fn relabel(&self, etcd: &str, pods: &[Object]) -> Result<bool> {
        let (labels, mut wrote) = (member_selector(etcd), false);
        for pod in pods.iter().filter(|pod| belongs_to(pod, etcd)) {
            if labels.iter().any(|(key, value)| pod.label(key) != Some(value)) {
                self.client
                    .of::<Pod>()
                    .merge_any_version(&pod.to_meta(), json!({"metadata": {"labels": labels}}))
                    .await?;
                wrote = true;
            }
        }
        Ok(wrote)
    }
}
