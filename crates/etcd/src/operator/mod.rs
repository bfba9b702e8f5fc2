//! Decides whether an Etcd's spec is applied now, and records how that went.

mod apply;
mod deletion;

use std::sync::Arc;
use std::time::Duration;

use hub_core::api::etcd::*;
use hub_core::etcd::{Cluster, patch_status};
use hub_core::{
    Cache, Change, Client, Error, Events, Key, Meta, Next, Reconciler, Refusal, Result, Runtime, Timestamp,
    conditions,
};
use serde_json::{Value, json};

use crate::Flags;
use crate::formation::recovery;
use crate::memory;
use crate::sight::{Set, Sight};

/// For what no watch tells of.
const LOOK_AGAIN: Duration = Duration::from_secs(5);

struct Operator {
    client: Client,
    etcds: Cache<Cluster>,
    events: Events,
    flags: Arc<Flags>,
}

/// One Etcd, as this reconcile has last written it. The cache is not read again meanwhile.
struct Subject {
    meta: Meta,
    cluster: Cluster,
}

enum Progress {
    /// Nothing had to be written.
    Unchanged,
    Done,
    Awaiting(String),
}

/// An error, and the step that it came from.
struct Failure(&'static str, Error);

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self("ERR_RECONCILE", error.into())
    }
}

pub fn start(runtime: &mut Runtime, etcds: &Cache<Cluster>, sets: &Cache<Set>, flags: &Arc<Flags>) {
    let (queue, known) = (runtime.queue("etcd"), etcds.clone());
    etcds.on_change(queue.on(|queue, change: &Change<Cluster>| {
        if change.affects(|cluster| (&cluster.spec, &cluster.annotations)) {
            queue.add_afresh(change.key.clone());
        }
    }));
    sets.on_change(queue.on(move |queue, change: &Change<Set>| {
        let is_under_way = |cluster: &Cluster| {
            cluster.status.last_operation.as_ref().is_none_or(|last| last.state != OperationState::Succeeded)
        };
        if change.new.is_none()
            || known.get(&change.key).is_some_and(|etcd| etcd.record().is_ok_and(is_under_way))
        {
            queue.add(change.key.clone());
        }
    }));
    let operator = Operator {
        client: runtime.client.clone(),
        etcds: etcds.clone(),
        events: runtime.events.clone(),
        flags: flags.clone(),
    };
    runtime.control(queue, etcds, Arc::new(operator));
}

/// The annotations that ask for the spec to be applied.
fn asking(cluster: &Cluster) -> Vec<&'static str> {
    OPERATION_ANNOTATIONS
        .into_iter()
        .filter(|key| cluster.annotations.get(*key).is_some_and(|value| value == RECONCILE))
        .collect()
}

fn is_hibernating(etcd: &Subject) -> bool {
    let Cluster { spec, status, .. } = &etcd.cluster;
    spec.replicas == 0 && status.observed_generation == Some(etcd.meta.generation)
}

fn suspension(cluster: &Cluster) -> Option<Refusal> {
    let (key, reason) =
        SUSPENDING_ANNOTATIONS.iter().find(|(key, _)| cluster.annotations.contains_key(*key))?;
    Some(Refusal::new(reason, format!("the spec is not applied while the annotation {key} is set")))
}

impl Reconciler for Operator {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let Some(cached) = self.etcds.get(key) else { return Ok(Next::Idle) };
        if cached.meta.deleting {
            return self.delete(&cached).await;
        }
        let mut etcd = Subject { meta: cached.meta.clone(), cluster: cached.record()?.clone() };
        if let Some(asked) = etcd.cluster.annotations.get(RECOVER_ANNOTATION).cloned() {
            self.take_recovery(&mut etcd, &asked).await?;
        }
        let status = &etcd.cluster.status;
        let is_due = !asking(&etcd.cluster).is_empty()
            || status.observed_generation.is_none()
            || (status.unfinished_restore().is_some() && !is_hibernating(&etcd));
        if !is_due && !self.flags.enable_etcd_spec_auto_reconcile {
            return Ok(Next::Idle);
        }
        if let Some(why) = suspension(&etcd.cluster) {
            self.events.warning(self.etcds.live().kind(), &etcd.meta, &why);
            return Ok(Next::Idle);
        }
        let is_current = !is_due && status.observed_generation == Some(etcd.meta.generation);
        match self.apply(&mut etcd).await {
            Ok(Progress::Unchanged) if is_current && etcd.cluster.status.last_errors.is_empty() => {
                Ok(Next::Idle)
            }
            Ok(Progress::Unchanged | Progress::Done) => self.finish(&mut etcd).await.map(|()| Next::Idle),
            Ok(Progress::Awaiting(what)) => {
                self.record(&mut etcd, OperationState::Requeue, format!("waiting for {what}"), None).await?;
                Ok(Next::After(LOOK_AGAIN))
            }
            Err(Failure(code, error)) => {
                match &error {
                    Error::NotYet(what) => {
                        self.record(&mut etcd, OperationState::Requeue, what.clone(), None).await?
                    }
                    _ if error.is_race() => {}
                    _ => self.record(&mut etcd, OperationState::Error, error.to_string(), Some(code)).await?,
                }
                Err(error)
            }
        }
    }
}

impl Operator {
    /// The request is spent either way, so that one which is refused now cannot strike later.
    async fn take_recovery(&self, etcd: &mut Subject, asked: &str) -> Result<()> {
        let (sight, found) = Sight::take(&self.client, &etcd.meta.key, &etcd.cluster).await?;
        self.edit_status(etcd, |status| memory::recall(status, found.claims.iter())).await?;
        let order = match suspension(&etcd.cluster) {
            Some(why) => Err(why),
            None => recovery(&etcd.meta.key.name, &etcd.cluster, &sight, asked, Timestamp::now()),
        };
        match order {
            Ok(order) => {
                self.announce(
                    etcd,
                    "Recovering",
                    &format!("the cluster is founded anew on its member number {}", order.founder),
                );
                self.edit_status(etcd, |status| {
                    (status.restore, status.last_errors) = (Some(order), Vec::new())
                })
                .await?;
            }
            Err(why) => {
                self.events.warning(self.etcds.live().kind(), &etcd.meta, &why);
                let refused = LastError {
                    code: RECOVERY_REFUSED.to_owned(),
                    description: why.message,
                    observed_at: Timestamp::now().into(),
                };
                self.edit_status(etcd, |status| status.last_errors = vec![refused]).await?;
            }
        }
        self.drop_annotations(etcd, &[RECOVER_ANNOTATION]).await
    }

    /// The annotations go last, so that a failure before that is tried again.
    async fn finish(&self, etcd: &mut Subject) -> Result<()> {
        let armed = etcd
            .cluster
            .status
            .unfinished_restore()
            .map_or("", |_| ", and the restore goes on when the cluster wakes");
        let (generation, operation) = (
            etcd.meta.generation,
            operation(etcd, OperationState::Succeeded, format!("the spec is applied{armed}")),
        );
        let succeed = |status: &mut EtcdStatus| {
            (status.observed_generation, status.last_operation) = (Some(generation), Some(operation));
            (status.last_errors, status.last_error) = (Vec::new(), None);
        };
        self.edit_status(etcd, succeed).await?;
        let keys = asking(&etcd.cluster);
        self.drop_annotations(etcd, &keys).await
    }

    /// Writes nothing if that has been said already.
    async fn record(
        &self,
        etcd: &mut Subject,
        state: OperationState,
        description: String,
        code: Option<&str>,
    ) -> Result<()> {
        let fresh = operation(etcd, state, description);
        let said = |operation: &Operation| (operation.type_, operation.state, operation.description.clone());
        if etcd.cluster.status.last_operation.as_ref().map(said) == Some(said(&fresh)) {
            return Ok(());
        }
        let error = code.map(|code| LastError {
            code: code.to_owned(),
            description: fresh.description.clone(),
            observed_at: fresh.last_update_time.clone(),
        });
        let note = |status: &mut EtcdStatus| {
            status.last_error = error.as_ref().map(|error| error.description.clone());
            (status.last_errors, status.last_operation) = (Vec::from_iter(error), Some(fresh));
        };
        self.edit_status(etcd, note).await
    }

    async fn edit_status(&self, etcd: &mut Subject, edit: impl FnOnce(&mut EtcdStatus)) -> Result<()> {
        let mut fresh = etcd.cluster.status.clone();
        edit(&mut fresh);
        etcd.meta = patch_status(&self.etcds, &etcd.meta, &etcd.cluster.status, &fresh).await?;
        etcd.cluster.status = fresh;
        Ok(())
    }

    async fn drop_annotations(&self, etcd: &mut Subject, keys: &[&str]) -> Result<()> {
        if !keys.is_empty() {
            let nulls = Value::from_iter(keys.iter().map(|key| (*key, Value::Null)));
            etcd.meta = self.etcds.merge(&etcd.meta, json!({"metadata": {"annotations": nulls}})).await?;
        }
        Ok(())
    }

    fn announce(&self, etcd: &Subject, reason: &str, note: &str) {
        tracing::info!(etcd = %etcd.meta.key, "{note}");
        self.events.normal(self.etcds.live().kind(), &etcd.meta, reason, note);
    }
}

fn operation(etcd: &Subject, state: OperationState, description: String) -> Operation {
    let status = &etcd.cluster.status;
    let type_ = match status.observed_generation {
        _ if etcd.meta.deleting => OperationType::Delete,
        None => OperationType::Create,
        Some(_) => OperationType::Reconcile,
    };
    let same_run = status
        .last_operation
        .as_ref()
        .filter(|last| last.type_ == type_ && last.state != OperationState::Succeeded);
    let run_id = same_run.map_or_else(|| format!("{:016x}", fastrand::u64(..)), |last| last.run_id.clone());
    Operation {
        type_,
        state,
        description: conditions::shorten(description),
        run_id,
        last_update_time: Timestamp::now().into(),
    }
}
