//! Brings one object in line with its manifest, reading and writing only when something has changed.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use hub_core::api::work::{ApplyPolicy, ResourceIdentifier, UpdateType};
use hub_core::{Error, Key, Object, Refusal, Result};
use serde_json::{Value, json};

use super::feedback;
use super::manifest::Task;
use super::outcome::{FAILED, Outcome, Past, Presence};
use super::policy::{self, Ruling, Tie};
use super::tracker::key_of;
use super::{Applier, executor, ignore, remove, rules, write};

/// An object is read again after this long, in case its watch cannot see it.
const TRUSTED_FOR: Duration = Duration::from_secs(300);
/// Something that keeps undoing the repairs, such as an autoscaler, is answered this often at most.
const REPAIRS_PER_WINDOW: u32 = 10;
const REPAIR_WINDOW: Duration = Duration::from_secs(60);

/// What one work remembers of the objects that it has applied.
pub type Memory = HashMap<ResourceIdentifier, Remembered>;

pub struct Remembered {
    /// A hash of the task that was applied.
    task: u64,
    /// The tracker's count before the object was read.
    changes: u64,
    read_at: Instant,
    pub outcome: Outcome,
    repairs: Repairs,
    /// What the policy found, and the fingerprint of the object that it found it in.
    ruling: Option<(u64, Ruling)>,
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
    Settled(Box<Outcome>),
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
            return Ok(Look::Settled(known.outcome.clone().into()));
        }
        let read = async {
            // Before reading, or feedback would show what the executor may not see.
            if let Some(account) = &task.executor
                && let Some(why) = executor::objection(&self.member, account, id, task).await?
            {
                return Ok(Look::Settled(Outcome::failed(why).into()));
            }
            let live = self.member.collection(task.kind.clone()).get(&key_of(id)).await?;
            Ok(Look::Read { live: live.map(Box::new), changes })
        };
        match read.await {
            // A member that cannot be read has refused nothing.
            Err(error @ Error::Transport(_)) => Err(error),
            Err(error) => {
                let mut outcome = Outcome::default();
                outcome.failure = Some(failure(error, task, &mut outcome)?);
                Ok(Look::Settled(outcome.into()))
            }
            look => look,
        }
    }

    pub async fn apply(
        &self,
        id: &ResourceIdentifier,
        task: &Task,
        look: Look,
        past: &Past<'_>,
        memory: &mut Memory,
    ) -> Result<Outcome> {
        let (mut live, changes) = match look {
            Look::Settled(mut outcome) => {
                outcome.keep_completion(past);
                return Ok(*outcome);
            }
            Look::Read { live, changes } => (live.map(|live| with_body(*live)).transpose()?, changes),
        };
        let (now, task_hash) = (Instant::now(), hash_task(task));
        // The same task again is a repair. A new one is never put off.
        let known = memory.remove(id).filter(|known| known.task == task_hash);
        let mut repairs = known.as_ref().map_or(Repairs { since: now, count: 0 }, |known| known.repairs);
        let mut outcome = Outcome {
            digest: known.as_ref().and_then(|known| known.outcome.digest.clone()),
            ..Outcome::default()
        };

        let seen = live.as_ref().map(|(_, body)| fingerprint(body));
        let earlier =
            known.as_ref().and_then(|known| known.ruling.clone()).filter(|(then, _)| Some(*then) == seen);
        let mut ruling = match (&task.policy, &live, earlier) {
            (None, ..) => Ruling::default(),
            (Some(policy), None, _) => policy::on_missing(policy),
            (_, _, Some((_, ruling))) => ruling,
            (Some(policy), Some(live), None) => self.rule(policy, id, task, live, past, &mut outcome).await?,
        };
        let writes = task.strategy.type_ != UpdateType::ReadOnly && !past.is_frozen && !ruling.holds;
        let untouched = known.is_some() && seen.is_some_and(|seen| self.tracker.is_as_applied(id, seen));
        let is_going = (writes || (ruling.holds && task.is_recorded()))
            && live.as_ref().is_some_and(|(object, _)| object.is_deleting());
        if is_going {
            outcome =
                Outcome::failed("it is being deleted on the member, and is created again once it is gone");
        } else if writes && !untouched {
            outcome.retry_at = repairs.blocked_until(now);
            if outcome.retry_at.is_none() {
                match self.write(id, task, live.as_ref(), past, known.is_some()).await {
                    Ok((digest, written)) => {
                        outcome.digest = digest;
                        if let Some(written) = written {
                            let version =
                                live.as_ref().and_then(|(live, _)| live.metadata.resource_version.as_ref());
                            repairs.count += u32::from(
                                known.is_some() && version != written.metadata.resource_version.as_ref(),
                            );
                            live = Some(with_body(written)?);
                        }
                    }
                    Err(error) => outcome.failure = Some(failure(error, task, &mut outcome)?),
                }
            }
        }
        let kept_ruling = seen.filter(|_| ruling.holds && !is_going).map(|seen| (seen, ruling.clone()));
        if let Some((live, body)) = &live {
            self.tracker.saw(id, &live.to_meta().resource_version);
            if writes && outcome.failure.is_none() && outcome.retry_at.is_none() {
                self.tracker.applied(id, fingerprint(body));
            }
        }
        if let (Some(policy), Some(live), true) = (&task.policy, &live, writes && outcome.failure.is_none()) {
            ruling = policy::after_apply(policy, task, live);
        }
        (outcome.failure, outcome.deviation) =
            (outcome.failure.or(ruling.failure), ruling.deviation.map(Box::new));
        self.observe(task, live.as_ref(), &mut outcome).await;
        // It has run to its end, and is being cleaned up.
        if is_going && outcome.completion().is_some() && (known.is_some() || past.was_applied) {
            outcome.failure = None;
        }
        outcome.keep_completion(past);
        if outcome.failure.as_ref().is_none_or(policy::is_ruling) {
            memory.insert(
                id.clone(),
                Remembered {
                    task: task_hash,
                    changes,
                    read_at: now,
                    outcome: outcome.clone(),
                    repairs,
                    ruling: kept_ruling,
                },
            );
        }
        Ok(outcome)
    }

    /// Consults the policy on an existing object.
    async fn rule(
        &self,
        policy: &ApplyPolicy,
        id: &ResourceIdentifier,
        task: &Task,
        live: &(Object, Value),
        past: &Past<'_>,
        outcome: &mut Outcome,
    ) -> Result<Ruling> {
        let digest = || write::digest(id, task, &ignore::Ignored::default(), past.salt);
        let tie = match past.recorded.as_ref().filter(|(entry, _)| remove::is_recorded(entry, &live.0)) {
            None => Tie::Stranger { has_owner: !self.ledger.other_owners(&live.0).is_empty() },
            Some((_, applied)) if applied.is_some() && *applied == digest() => {
                outcome.digest.clone_from(applied);
                Tie::Current
            }
            Some(_) => Tie::Outdated,
        };
        match self.consult(policy, id, task, live, tie).await {
            Err(error @ Error::Transport(_)) => Err(error),
            Err(error) => {
                Ok(Ruling { holds: true, failure: Some(failure(error, task, outcome)?), deviation: None })
            }
            ruling => ruling,
        }
    }

    /// Returns the manifest's digest, and the object if it was written.
    async fn write(
        &self,
        id: &ResourceIdentifier,
        task: &Task,
        live: Option<&(Object, Value)>,
        past: &Past<'_>,
        is_known: bool,
    ) -> Result<(Option<Box<str>>, Option<Object>)> {
        let settings = task
            .strategy
            .server_side_apply
            .as_ref()
            .filter(|_| task.strategy.type_ == UpdateType::ServerSideApply);
        let ignored = ignore::resolve(
            &self.evaluator,
            settings.map_or(&[], |settings| &settings.ignore_fields),
            &task.body,
        )
        .await?;
        let digest = write::digest(id, task, &ignored, past.salt);
        let is_repair = is_known
            || past.was_applied
            || digest.as_ref().is_some_and(|digest| past.digests.contains(digest));
        let (objects, live) =
            (self.member.collection(task.kind.clone()), live.map(|(object, body)| (object, body)));
        let written = write::write(&objects, &key_of(id), (task, &ignored), live, is_repair).await?;
        let Some(current) = written.as_ref().or(live.map(|(object, _)| object)) else {
            return Ok((digest, None));
        };
        Ok((digest, self.ledger.cut_ties(&objects, current).await?.or(written)))
    }

    /// Fills in what the object says about itself.
    async fn observe(&self, task: &Task, live: Option<&(Object, Value)>, outcome: &mut Outcome) {
        outcome.presence =
            live.map_or(Presence::Missing, |(object, _)| Presence::Exists(object.to_meta().uid));
        let body = live.map(|(_, body)| body);
        outcome.feedback =
            body.map(|body| feedback::collect(&task.feedback, body, self.raw_feedback)).unwrap_or_default();
        let is_mirrored = task.policy.as_ref().is_some_and(|policy| policy.mirror_status);
        outcome.mirrored_status =
            body.map(|body| &body["status"]).filter(|status| is_mirrored && status.is_object()).cloned();
        outcome.ruled = rules::evaluate(&self.evaluator, task, body).await;
        if outcome.ruled.iter().any(|condition| condition.reason == rules::INTERNAL_ERROR) {
            outcome.retry_at.get_or_insert(Instant::now() + REPAIR_WINDOW);
        }
    }
}

fn with_body(object: Object) -> Result<(Object, Value)> {
    let body = object.parse()?;
    Ok((object, body))
}

/// The refusal for a manifest's status, or the error itself if it is a race or a busy server, which the next
/// pass mends.
fn failure(error: Error, task: &Task, outcome: &mut Outcome) -> Result<Refusal> {
    outcome.is_server_fault =
        matches!(error, Error::Transport(_)) || error.status().is_some_and(|status| status.code >= 500);
    let is_passing = error.status().is_some_and(|status| {
        // A conflict between field managers names the fields, and lasts.
        let names_fields = status.details.as_ref().is_some_and(|details| !details.causes.is_empty());
        status.code == 429 || status.is_already_exists() || (status.is_conflict() && !names_fields)
    });
    match error {
        _ if is_passing || error.is_fenced() => Err(error),
        Error::Refused(refusal) if refusal.reason.starts_with("AppliedManifest") => Ok(refusal),
        _ => Ok(Refusal::new(FAILED, write::describe(&error, task))),
    }
}

fn hash_task(task: &Task) -> u64 {
    let mut hasher = DefaultHasher::new();
    (
        &task.body,
        json!([task.strategy, task.policy, task.feedback, task.rules, task.executor, task.is_orphaned]),
    )
        .hash(&mut hasher);
    hasher.finish()
}

/// Covers all that an apply could set, so a change of status alone leaves it as it is.
fn fingerprint(live: &Value) -> u64 {
    let mut hasher = DefaultHasher::new();
    let content =
        live.as_object().into_iter().flatten().filter(|(key, _)| *key != "status" && *key != "metadata");
    content.for_each(|field| field.hash(&mut hasher));
    ["uid", "labels", "annotations", "finalizers", "ownerReferences"]
        .map(|key| &live["metadata"][key])
        .hash(&mut hasher);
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
