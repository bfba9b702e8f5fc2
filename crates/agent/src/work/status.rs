//! A work's status, from the outcomes of its manifests.

use std::collections::BTreeSet;

use hub_core::Timestamp;
use hub_core::api::recovery::HUB_RECOVERY;
use hub_core::api::work::{
    APPLIED, AVAILABLE, COMPLETE, Deviation, ManifestStatus, ManifestWorkStatus, ResourceMeta,
    ResourceStatus, StatusFeedback,
};
use hub_core::conditions::{self, Condition, Truth};

use super::outcome::{Outcome, Presence, completion_in};

pub const FEEDBACK_SYNCED: &str = "StatusFeedbackSynced";
pub const DELETING: &str = "Deleting";
/// What the reason of each condition that comes from a rule starts with.
const RULE_REASON: &str = "ConditionRule";

/// With the spec, these keep a work under etcd's limit.
const DIFFERENCES_PER_WORK: usize = 400;
const MIRRORED_BYTES_PER_WORK: usize = 200 * 1024;

/// What became of a work at one generation.
pub enum Finding {
    /// As a whole. What it applied before is no longer watched over, so nothing is said about that.
    Refused(String),
    /// Until a restore of the hub is accepted.
    Held,
    Tried(Vec<(ResourceMeta, Outcome)>),
}

/// Applied and the feedback are written together, so a reader never pairs a new generation with old values.
pub fn of(
    finding: &Finding,
    stored: &ManifestWorkStatus,
    generation: i64,
    now: Timestamp,
) -> ManifestWorkStatus {
    let failed = |why: String| Condition::new(APPLIED, false, "AppliedManifestWorkFailed", why);
    let (own, mut manifests) = match finding {
        Finding::Refused(why) => (vec![failed(why.clone())], Vec::new()),
        Finding::Held => {
            let why = "the member keeps what it has, until its cluster has left or `hubctl recover` accepts the restored hub";
            // What the backup says of the objects is no longer so, except that they have run or belong to another.
            let mut manifests = stored.resource_status.manifests.clone();
            for report in &mut manifests {
                report.conditions.retain(|it| it.type_ == if it.is_true() { COMPLETE } else { APPLIED });
                report.status_feedback = StatusFeedback::default();
            }
            (vec![Condition::new(APPLIED, Truth::Unknown, HUB_RECOVERY, why)], manifests)
        }
        Finding::Tried(tried) => {
            let refusal = tried.iter().find_map(|(meta, outcome)| Some((meta, outcome.failure.as_ref()?)));
            let applied = refusal.map_or_else(
                || Condition::new(APPLIED, true, "AppliedManifestWorkComplete", "every manifest is applied"),
                |(meta, why)| failed(format!("{} {}: {why}", meta.kind, meta.name)),
            );
            let mut room =
                Room { differences: DIFFERENCES_PER_WORK, mirrored_bytes: MIRRORED_BYTES_PER_WORK };
            let manifests: Vec<_> = tried
                .iter()
                .map(|(meta, outcome)| ManifestStatus {
                    deviation: room.deviation(outcome, earlier(stored, meta), now),
                    mirrored_status: room.mirrored_status(outcome),
                    ..manifest_status(meta, outcome, stored, generation, now)
                })
                .collect();
            let ruled: BTreeSet<_> =
                tried.iter().flat_map(|(_, outcome)| &outcome.ruled).map(|each| &each.type_).collect();
            let exists = (!ruled.iter().any(|type_| *type_ == AVAILABLE)).then(|| existence(&manifests));
            let rolled_up: Vec<_> =
                ruled.into_iter().map(|type_| roll_up(type_, &manifests, applied.is_true())).collect();
            ([applied].into_iter().chain(exists).chain(rolled_up).collect(), manifests)
        }
    };
    manifests.sort_by_key(|manifest| manifest.resource_meta.ordinal);
    // Whatever is refused later, or the work would be applied again and its time to live start over.
    let completion = completion_in(&stored.conditions);
    let own = own
        .into_iter()
        .filter(|each| completion.is_none() || each.type_ != COMPLETE)
        .chain(completion.cloned());
    let mut conditions: Vec<_> = own.map(|condition| condition.at_generation(generation)).collect();
    conditions::keep_times(&mut conditions, &stored.conditions, now);
    let is_foreign = |old: &&Condition| {
        old.type_ != AVAILABLE
            && !old.reason.starts_with(RULE_REASON)
            && conditions::find(&conditions, &old.type_).is_none()
    };
    let foreign: Vec<_> = stored.conditions.iter().filter(is_foreign).cloned().collect();
    conditions.extend(foreign);
    ManifestWorkStatus { conditions, resource_status: ResourceStatus { manifests } }
}

/// What is left in a work's status for the findings of its policy.
struct Room {
    differences: usize,
    mirrored_bytes: usize,
}

impl Room {
    fn deviation(
        &mut self,
        outcome: &Outcome,
        before: Option<&ManifestStatus>,
        now: Timestamp,
    ) -> Option<Deviation> {
        let mut fresh = outcome.deviation.as_deref()?.clone();
        fresh.differences.truncate(self.differences.max(1));
        self.differences = self.differences.saturating_sub(fresh.differences.len());
        let old =
            before.and_then(|before| before.deviation.as_ref()).filter(|old| old.is_drift == fresh.is_drift);
        let same = old.filter(|old| old.differences == fresh.differences);
        fresh.first_observed_time = old.map_or_else(|| now.into(), |old| old.first_observed_time.clone());
        fresh.observation_time = same.map_or_else(|| now.into(), |old| old.observation_time.clone());
        Some(fresh)
    }

    fn mirrored_status(&mut self, outcome: &Outcome) -> Option<serde_json::Value> {
        let status = outcome.mirrored_status.as_ref()?;
        self.mirrored_bytes = self.mirrored_bytes.checked_sub(status.to_string().len())?;
        Some(status.clone())
    }
}

/// The stored status, with the news that objects are still being deleted.
pub fn deleting(
    why: &str,
    stored: &ManifestWorkStatus,
    generation: i64,
    now: Timestamp,
) -> ManifestWorkStatus {
    let mut status = stored.clone();
    conditions::set(
        &mut status.conditions,
        Condition::new(DELETING, true, "WorkDeleting", why).at_generation(generation),
        now,
    );
    status
}

/// The earlier report on the same object, wherever it stood in the spec.
pub fn earlier<'a>(stored: &'a ManifestWorkStatus, meta: &ResourceMeta) -> Option<&'a ManifestStatus> {
    let is_same = |other: &ResourceMeta| {
        (&other.name, &other.namespace, &other.kind, &other.group)
            == (&meta.name, &meta.namespace, &meta.kind, &meta.group)
    };
    let reports = || stored.resource_status.manifests.iter();
    reports()
        .find(|report| report.resource_meta == *meta)
        .or_else(|| reports().find(|report| is_same(&report.resource_meta)))
}

fn count(manifests: &[ManifestStatus], type_: &str, status: Truth) -> usize {
    manifests
        .iter()
        .filter(|manifest| conditions::status(&manifest.conditions, type_) == Some(status))
        .count()
}

fn existence(manifests: &[ManifestStatus]) -> Condition {
    if count(manifests, AVAILABLE, Truth::False) > 0 {
        Condition::new(AVAILABLE, false, "ResourcesNotAvailable", "some objects do not exist")
    } else if count(manifests, AVAILABLE, Truth::Unknown) > 0 || manifests.is_empty() {
        Condition::new(
            AVAILABLE,
            Truth::Unknown,
            "ResourcesStatusUnknown",
            "not every object could be looked for",
        )
    } else {
        Condition::new(AVAILABLE, true, "ResourcesAvailable", "every object exists")
    }
}

fn roll_up(type_: &str, manifests: &[ManifestStatus], is_applied: bool) -> Condition {
    let ruled = |status, message: String| Condition::new(type_, status, "ConditionRulesAggregated", message);
    // A complete work is frozen, so the refused manifest would never be tried again.
    if type_ == COMPLETE && !is_applied {
        return ruled(Truth::False, "not every manifest is applied".to_owned());
    }
    let precedence = match type_ {
        "Progressing" => [Truth::True, Truth::Unknown, Truth::False],
        _ => [Truth::False, Truth::Unknown, Truth::True],
    };
    let counts = precedence.map(|status| (status, count(manifests, type_, status)));
    let (status, some) = counts.into_iter().find(|(_, count)| *count > 0).unwrap_or((Truth::Unknown, 0));
    let all: usize = counts.iter().map(|(_, count)| count).sum();
    ruled(status, format!("it is {status:?} for {some} of {all} manifests"))
}

fn manifest_status(
    meta: &ResourceMeta,
    outcome: &Outcome,
    stored: &ManifestWorkStatus,
    generation: i64,
    now: Timestamp,
) -> ManifestStatus {
    let Outcome { failure, presence, feedback, ruled, .. } = outcome;
    let applied = match failure {
        None => Condition::new(APPLIED, true, "AppliedManifestComplete", "applied"),
        Some(refusal) => Condition::new(APPLIED, false, refusal.reason, &refusal.message),
    };
    let unknown = |reason, message| Condition::new(AVAILABLE, Truth::Unknown, reason, message);
    let available = match presence {
        Presence::Exists(_) => Condition::new(AVAILABLE, true, "ResourceAvailable", "it exists"),
        Presence::Missing => Condition::new(AVAILABLE, false, "ResourceNotAvailable", "it does not exist"),
        Presence::Unseen if meta.resource.is_empty() => {
            unknown("IncompleteResourceMeta", "its kind is not known")
        }
        Presence::Unseen => unknown("FetchingResourceFailed", "it could not be looked for"),
    };
    let synced = match (&feedback.errors[..], feedback.is_asked_for) {
        ([], true) => Condition::new(FEEDBACK_SYNCED, true, FEEDBACK_SYNCED, ""),
        ([], false) => Condition::new(FEEDBACK_SYNCED, true, "NoStatusFeedbackSynced", ""),
        (errors, _) => Condition::new(FEEDBACK_SYNCED, false, "StatusFeedbackSyncFailed", errors.join("; ")),
    };
    let mut conditions = vec![applied.at_generation(generation), available, synced];
    conditions.retain(|plain| conditions::find(ruled, &plain.type_).is_none());
    conditions.extend(ruled.iter().map(|condition| condition.clone().at_generation(generation)));

    // Applied is dated anew with each generation, and the feedback with each change of its values.
    let mut times = Vec::new();
    if let Some(before) = earlier(stored, meta) {
        // A manifest that cannot be read at the moment has no rules, and has still completed.
        let completion = completion_in(&before.conditions);
        conditions.extend(
            completion.filter(|_| failure.is_some() && conditions::find(ruled, COMPLETE).is_none()).cloned(),
        );
        times.extend(before.conditions.iter().cloned());
        times.retain(|old| match old.type_.as_str() {
            APPLIED => old.observed_generation == Some(generation),
            FEEDBACK_SYNCED => before.status_feedback.values == feedback.values,
            _ => true,
        });
    }
    conditions::keep_times(&mut conditions, &times, now);
    ManifestStatus {
        resource_meta: meta.clone(),
        conditions,
        status_feedback: StatusFeedback { values: feedback.values.clone() },
        ..ManifestStatus::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tried(outcomes: impl IntoIterator<Item = Outcome>) -> Finding {
        let meta = |ordinal| ResourceMeta {
            ordinal,
            kind: "Pod".into(),
            resource: "pods".into(),
            name: format!("p{ordinal}"),
            ..Default::default()
        };
        Finding::Tried((0..).map(meta).zip(outcomes).collect())
    }

    fn ruled(type_: &str, status: Truth) -> Outcome {
        let ruled = vec![Condition::new(type_, status, "ConditionRuleEvaluated", "")];
        Outcome { presence: Presence::Exists("1".into()), ruled, ..Outcome::default() }
    }

    fn first_status(finding: &Finding) -> ManifestWorkStatus {
        of(finding, &ManifestWorkStatus::default(), 3, Timestamp::UNIX_EPOCH)
    }

    #[test]
    fn one_refusal_fails_the_work_by_name_and_the_same_outcome_changes_nothing() {
        let finding = tried([
            ruled(COMPLETE, Truth::True),
            Outcome { presence: Presence::Missing, ..Outcome::failed("no quota") },
        ]);
        let status = first_status(&finding);
        let current = |type_| conditions::current(&status.conditions, type_, 3).unwrap();
        assert_eq!(current(APPLIED).message, "Pod p1: no quota");
        assert_eq!([current(AVAILABLE).status, current(COMPLETE).status], [Truth::False; 2]);
        assert_eq!(of(&finding, &status, 3, Timestamp::MAX), status);
    }

    #[test]
    fn the_worst_result_of_a_rule_wins_but_any_progress_counts() {
        let rolled = |type_, results: &[Truth]| {
            let finding =
                tried(results.iter().map(|status| ruled(type_, *status)).chain([Outcome::default()]));
            conditions::status(&first_status(&finding).conditions, type_).unwrap()
        };
        assert_eq!(rolled("Ready", &[Truth::True, Truth::Unknown, Truth::False]), Truth::False);
        assert_eq!(rolled("Ready", &[Truth::True, Truth::Unknown]), Truth::Unknown);
        assert_eq!(rolled("Ready", &[Truth::True]), Truth::True);
        assert_eq!(rolled("Progressing", &[Truth::False, Truth::True]), Truth::True);
    }

    #[test]
    fn a_new_generation_drops_the_conditions_of_old_rules_and_keeps_those_of_others() {
        let mut stored = first_status(&tried([ruled("Ready", Truth::True)]));
        conditions::set(
            &mut stored.conditions,
            Condition::new("Audited", true, "ByUs", ""),
            Timestamp::UNIX_EPOCH,
        );
        let fresh = of(&tried([Outcome::default()]), &stored, 4, Timestamp::MAX);
        let types: Vec<_> =
            fresh.conditions.iter().map(|each| (each.type_.as_str(), each.observed_generation)).collect();
        assert_eq!(types, [(APPLIED, Some(4)), (AVAILABLE, Some(4)), ("Audited", None)]);
        assert_eq!(
            fresh.resource_status.manifests[0].conditions[0].last_transition_time,
            Timestamp::MAX.into()
        );
    }

    #[test]
    fn completion_outlasts_a_later_refusal() {
        let stored = first_status(&tried([ruled(COMPLETE, Truth::True)]));
        let fresh = of(&tried([Outcome::failed("no longer served")]), &stored, 3, Timestamp::MAX);
        assert_eq!(
            conditions::find(&fresh.conditions, COMPLETE),
            conditions::find(&stored.conditions, COMPLETE)
        );
        assert!(conditions::is_true(&fresh.resource_status.manifests[0].conditions, COMPLETE));
    }
}
