//! Brings one object in line with its manifest, reading and writing only when something has changed.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use hub_core::api::work::{ResourceIdentifier, UpdateType};
use hub_core::{Error, Key, Object, Result};
use serde_json::{Value, json};

use super::feedback::{self, Feedback};
use super::manifest::Task;
use super::tracker::key_of;
use super::{Applier, write};

/// An object is read again after this long, in case its watch cannot see it.
const TRUSTED_FOR: Duration = Duration::from_secs(300);
/// Something that keeps undoing the repairs, such as an autoscaler, is answered this often at most.
const REPAIRS_PER_WINDOW: u32 = 10;
const REPAIR_WINDOW: Duration = Duration::from_secs(60);

/// What became of one manifest.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// Why it is not applied, if it is not.
    pub failure: Option<String>,
    /// The UID of the object on the member, if there is one.
    pub uid: Option<Box<str>>,
    pub feedback: Feedback,
    /// When a repair that was put off is due.
    pub retry_at: Option<Instant>,
}

/// What one work remembers of the objects that it has applied.
pub type Memory = HashMap<ResourceIdentifier, Remembered>;

pub struct Remembered {
    /// A hash of the task that was applied.
    task: u64,
    /// The tracker's count before the object was read.
    changes: u64,
    read_at: Instant,
    outcome: Outcome,
    repairs: Repairs,
}

#[derive(Clone, Copy)]
struct Repairs {
    since: Instant,
    count: u32,
}

impl Repairs {
    /// When the next repair may be made, if not now.
    fn blocked_until(&mut self, now: Instant) -> Option<Instant> {
        if now - self.since >= REPAIR_WINDOW {
            *self = Self { since: now, count: 0 };
        }
        (self.count >= REPAIRS_PER_WINDOW).then(|| self.since + REPAIR_WINDOW)
    }
}

/// The result of looking at an object before applying.
pub enum Look {
    /// There is nothing to do, or nothing that can be done.
    Settled(Outcome),
    Read {
        live: Option<Box<Object>>,
        changes: u64,
    },
}

impl Look {
    pub fn is_missing(&self) -> bool {
        matches!(self, Self::Read { live: None, .. })
    }
}

impl Applier {
    pub async fn look(
        &self,
        work: &Key,
        id: &ResourceIdentifier,
        task: &Task,
        memory: &Memory,
    ) -> Result<Look> {
        let changes = self.tracker.track(work, &task.kind, id);
        if let Some(known) = memory.get(id)
            && (known.task, known.changes) == (hash_task(task), changes)
            && known.read_at.elapsed() < TRUSTED_FOR
            && known.outcome.retry_at.is_none_or(|due| Instant::now() < due)
        {
            return Ok(Look::Settled(known.outcome.clone()));
        }
        match self.member.collection(task.kind.clone()).get(&key_of(id)).await {
            Ok(live) => Ok(Look::Read { live: live.map(Box::new), changes }),
            // A member that cannot be read has refused nothing.
            Err(error @ Error::Transport(_)) => Err(error),
            Err(error) => {
                Ok(Look::Settled(Outcome { failure: Some(failure(error, task)?), ..Outcome::default() }))
            }
        }
    }

    /// `was_applied` says that the work's status has this generation as applied, perhaps before a restart.
    pub async fn apply(
        &self,
        id: &ResourceIdentifier,
        task: &Task,
        look: Look,
        was_applied: bool,
        memory: &mut Memory,
    ) -> Result<Outcome> {
        let (mut live, changes) = match look {
            Look::Settled(outcome) => return Ok(outcome),
            Look::Read { live, changes } => (live.map(|live| *live), changes),
        };
        let (now, task_hash) = (Instant::now(), hash_task(task));
        // The same task again is a repair. A new one is never put off.
        let known = memory.remove(id).filter(|known| known.task == task_hash);
        let mut repairs = known.as_ref().map_or(Repairs { since: now, count: 0 }, |known| known.repairs);
        let mut body: Option<Value> = live.as_ref().map(Object::parse).transpose()?;
        let mut outcome = Outcome::default();

        let writes = task.strategy.type_ != UpdateType::ReadOnly;
        let untouched = known.is_some()
            && body.as_ref().is_some_and(|body| self.tracker.is_as_applied(id, fingerprint(body)));
        if writes && live.as_ref().is_some_and(Object::is_deleting) {
            outcome.failure =
                Some("it is being deleted on the member, and is created again once it is gone".to_owned());
        } else if writes && !untouched {
            outcome.retry_at = repairs.blocked_until(now);
            if outcome.retry_at.is_none() {
                match self.write(id, task, live.as_ref(), body.as_ref(), was_applied || known.is_some()).await
                {
                    Ok(Some(written)) => {
                        let version = |object: &Object| object.metadata.resource_version.clone();
                        repairs.count += u32::from(
                            known.is_some() && live.as_ref().and_then(version) != version(&written),
                        );
                        (body, live) = (Some(written.parse()?), Some(written));
                    }
                    Ok(None) => {}
                    Err(error) => outcome.failure = Some(failure(error, task)?),
                }
            }
        }
        if let (Some(live), Some(body)) = (&live, &body) {
            let meta = live.to_meta();
            self.tracker.saw(id, &meta.resource_version);
            if writes && outcome.failure.is_none() && outcome.retry_at.is_none() {
                self.tracker.applied(id, fingerprint(body));
            }
            (outcome.uid, outcome.feedback) = (Some(meta.uid), feedback::collect(&task.feedback, body));
        }
        if outcome.failure.is_none() {
            memory.insert(
                id.clone(),
                Remembered { task: task_hash, changes, read_at: now, outcome: outcome.clone(), repairs },
            );
        }
        Ok(outcome)
    }

    async fn write(
        &self,
        id: &ResourceIdentifier,
        task: &Task,
        live: Option<&Object>,
        body: Option<&Value>,
        is_repair: bool,
    ) -> Result<Option<Object>> {
        let objects = self.member.collection(task.kind.clone());
        let written = write::write(&objects, &key_of(id), task, body, is_repair).await?;
        let Some(current) = written.as_ref().or(live) else { return Ok(None) };
        Ok(self.ledger.cut_ties(&objects, current).await?.or(written))
    }
}

/// The text for a manifest's status, or the error itself if it is a race or a busy server, which the next
/// pass mends.
fn failure(error: Error, task: &Task) -> Result<String> {
    let is_passing = error.status().is_some_and(|status| {
        // A conflict between field managers names the fields, and lasts.
        let names_fields = status.details.as_ref().is_some_and(|details| !details.causes.is_empty());
        status.code == 429 || status.is_already_exists() || (status.is_conflict() && !names_fields)
    });
    if is_passing { Err(error) } else { Ok(write::describe(&error, task)) }
}

fn hash_task(task: &Task) -> u64 {
    let mut hasher = DefaultHasher::new();
    (&task.body, json!([task.strategy, task.feedback])).hash(&mut hasher);
    hasher.finish()
}

/// Covers all that an apply could set, so a change of status alone leaves it as it is.
fn fingerprint(live: &Value) -> u64 {
    let mut hasher = DefaultHasher::new();
    let content =
        live.as_object().into_iter().flatten().filter(|(key, _)| *key != "status" && *key != "metadata");
    content.for_each(|field| field.hash(&mut hasher));
    ["uid", "labels", "annotations", "finalizers"].map(|key| &live["metadata"][key]).hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_of_status_is_not_drift() {
        let live = |replicas, ready| json!({"metadata": {"resourceVersion": ready}, "spec": replicas, "status": ready});
        assert_eq!(fingerprint(&live(2, 0)), fingerprint(&live(2, 1)));
        assert_ne!(fingerprint(&live(2, 0)), fingerprint(&live(5, 0)));
    }

    #[test]
    fn a_fight_over_an_object_pauses_until_the_window_ends() {
        let start = Instant::now();
        let mut repairs = Repairs { since: start, count: REPAIRS_PER_WINDOW - 1 };
        assert_eq!(repairs.blocked_until(start), None);
        repairs.count += 1;
        assert_eq!(repairs.blocked_until(start), Some(start + REPAIR_WINDOW));
        assert_eq!(repairs.blocked_until(start + REPAIR_WINDOW), None);
    }
}
