//! Runs one Job for each EtcdCopyBackupsTask, and mirrors how it ends.

mod job;

use std::sync::Arc;

use clap::Args;
use hub_core::api::etcd::{
    COPY_FAILED, COPY_SUCCEEDED, CopySpec, CopyStatus, DruidCondition, EtcdCopyBackupsTask, FINALIZER,
};
use hub_core::etcd::job::{End, Run};
use hub_core::etcd::pods::{BackupImage, Site};
use hub_core::etcd::{COMPONENT_LABEL, owner_references};
use hub_core::{
    Cache, Client, Dependents, Key, Meta, Next, Object, Program, Reconciler, Record, Refusal, Result,
    Runtime, Scope, Timestamp, conditions,
};
use k8s_openapi::api::batch::v1::Job;

pub const PROGRAM: Program = Program::on_hub("hub-backup-copy", env!("CARGO_PKG_DESCRIPTION"));

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct Flags {
    #[command(flatten)]
    image: BackupImage,
    /// In place of --workers. With 0, the controller does nothing
    #[arg(long, env = "FLEETHUB_ETCD_COPY_BACKUPS_TASK_WORKERS", value_name = "COUNT")]
    etcd_copy_backups_task_workers: Option<u16>,
}

#[derive(PartialEq)]
struct Task {
    spec: CopySpec,
    status: CopyStatus,
}

impl Record for Task {
    fn read(object: &Object) -> Result<Self, Refusal> {
        object.spec_and_status().map(|(spec, status)| Self { spec, status })
    }
}

struct Copier {
    client: Client,
    tasks: Cache<Task>,
    jobs: Cache<Run>,
    image: BackupImage,
}

pub async fn setup(runtime: &mut Runtime, flags: Flags) -> anyhow::Result<()> {
    let (client, workers) =
        (runtime.client.clone(), flags.etcd_copy_backups_task_workers.unwrap_or(runtime.options.workers));
    if workers == 0 {
        tracing::warn!("copying is turned off");
        return Ok(());
    }
    let copier = Copier {
        tasks: runtime.watch(client.of::<EtcdCopyBackupsTask>(), Scope::default())?,
        jobs: runtime.watch(client.of::<Job>(), Scope::label_equals(COMPONENT_LABEL, job::COMPONENT))?,
        image: flags.image,
        client,
    };
    let queue = runtime.queue("backup-copy");
    copier.tasks.on_change(queue.on_own_change());
    copier.jobs.on_change(queue.on(|queue, change| queue.add_parents(change)));
    runtime.control_with(workers, queue, &copier.tasks.clone(), Arc::new(copier));
    Ok(())
}

impl Reconciler for Copier {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let Some(cached) = self.tasks.get(key) else { return Ok(Next::Idle) };
        if cached.meta.deleting {
            return self.delete(&cached.meta).await.map(|()| Next::Idle);
        }
        let (task, meta) = (cached.record()?, self.tasks.add_finalizers(&cached.meta, &[FINALIZER]).await?);
        // If its Job is tidied away, a second copy could bring back backups that the target has collected.
        if task.status.conditions.iter().any(|ended| ended.type_ == COPY_SUCCEEDED) {
            return Ok(Next::Idle);
        }
        let (run, mut fresh) = (self.run(&meta, &task.spec).await, task.status.clone());
        fresh.observed_generation = Some(meta.generation);
        match &run {
            Ok(end) => {
                fresh.last_error = None;
                fresh.conditions.retain(|_| end.is_some());
                if let Some(End { succeeded, reason, message, .. }) = end {
                    let type_ = if *succeeded { COPY_SUCCEEDED } else { COPY_FAILED };
                    DruidCondition::new(type_, true, reason, message)
                        .set(&mut fresh.conditions, Timestamp::now());
                }
            }
            Err(error) if error.is_race() => {}
            Err(error) => fresh.last_error = Some(conditions::shorten(error.to_string())),
        }
        self.tasks.update_status(&meta, &task.status, &fresh).await?;
        run.map(|_| Next::Idle)
    }
}

impl Copier {
    /// How the Job has ended, if it has.
    async fn run(&self, task: &Meta, spec: &CopySpec) -> Result<Option<End>> {
        let key = job::key(&task.key);
        if let Some(job) = self.jobs.refresh(&key).await? {
            let run = job.record()?;
            if run.owner.as_deref() != Some(&task.uid) {
                return Err(Refusal::new(
                    "NameTaken",
                    format!("the Job {} exists, and is not this task's", key.name),
                )
                .into());
            }
            return Ok(run.end.clone());
        }
        let source = Site::find(&self.client, &task.key, &spec.source_store).await?;
        let target = Site::find(&self.client, &task.key, &spec.target_store).await?;
        let mut job = job::render(&task.key, spec, [&source, &target], &self.image);
        job["metadata"]["ownerReferences"] = owner_references(self.tasks.live(), task);
        self.jobs.create(key.namespace.as_deref(), &job).await.map(|_| None)
    }

    /// The Job's going brings the task here again.
    async fn delete(&self, task: &Meta) -> Result<()> {
        match self
            .jobs
            .live()
            .get(&job::key(&task.key))
            .await?
            .filter(|job| job.controller_uid() == Some(&task.uid))
        {
            Some(job) if job.is_deleting() => Ok(()),
            Some(job) => self.jobs.live().delete_with(&job.to_meta(), Dependents::Foreground).await.map(drop),
            None => self.tasks.remove_finalizers(task, &[FINALIZER]).await,
        }
    }
}
