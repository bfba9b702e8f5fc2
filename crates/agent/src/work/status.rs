//! A work's status, from the outcomes of its manifests.

use hub_core::Timestamp;
use hub_core::api::work::{
    APPLIED, AVAILABLE, ManifestStatus, ManifestWorkStatus, ResourceMeta, ResourceStatus, StatusFeedback,
};
use hub_core::conditions::{self, Condition, Truth};

use super::apply::Outcome;

const FEEDBACK_SYNCED: &str = "StatusFeedbackSynced";

/// One manifest and what became of it.
pub struct Report<'a> {
    pub meta: &'a ResourceMeta,
    pub outcome: &'a Outcome,
    pub has_feedback_rules: bool,
}

/// Applied and the feedback are written together, so a reader never pairs a new generation with old values.
pub fn applied(
    reports: &[Report],
    stored: &ManifestWorkStatus,
    generation: i64,
    now: Timestamp,
) -> ManifestWorkStatus {
    let mut manifests: Vec<_> =
        reports.iter().map(|report| manifest_status(report, stored, generation, now)).collect();
    manifests.sort_by_key(|manifest| manifest.resource_meta.ordinal);

    let applied =
        match reports.iter().find_map(|report| Some((report.meta, report.outcome.failure.as_ref()?))) {
            None => Condition::new(APPLIED, true, "AppliedManifestWorkComplete", "every manifest is applied"),
            Some((meta, why)) => Condition::new(
                APPLIED,
                false,
                "AppliedManifestWorkFailed",
                format!("{} {}: {why}", meta.kind, meta.name),
            ),
        };
    let any_is = |status| {
        manifests
            .iter()
            .any(|m| conditions::find(&m.conditions, AVAILABLE).is_some_and(|c| c.status == status))
    };
    let available = if any_is(Truth::False) {
        Condition::new(AVAILABLE, false, "ResourcesNotAvailable", "some objects do not exist")
    } else if any_is(Truth::Unknown) || manifests.is_empty() {
        Condition::new(
            AVAILABLE,
            Truth::Unknown,
            "ResourcesStatusUnknown",
            "not every object could be looked for",
        )
    } else {
        Condition::new(AVAILABLE, true, "ResourcesAvailable", "every object exists")
    };
    let mut conditions = vec![applied.at_generation(generation), available.at_generation(generation)];
    conditions::keep_times(&mut conditions, &stored.conditions, now);
    ManifestWorkStatus { conditions, resource_status: ResourceStatus { manifests } }
}

/// The status of a work that is refused as a whole. What it applied before is no longer watched over, so
/// nothing is said about it.
pub fn refused(
    why: &str,
    stored: &ManifestWorkStatus,
    generation: i64,
    now: Timestamp,
) -> ManifestWorkStatus {
    let mut conditions =
        vec![Condition::new(APPLIED, false, "AppliedManifestWorkFailed", why).at_generation(generation)];
    conditions::keep_times(&mut conditions, &stored.conditions, now);
    ManifestWorkStatus { conditions, ..ManifestWorkStatus::default() }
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
        Condition::new("Deleting", true, "WorkDeleting", why).at_generation(generation),
        now,
    );
    status
}

fn manifest_status(
    report: &Report,
    stored: &ManifestWorkStatus,
    generation: i64,
    now: Timestamp,
) -> ManifestStatus {
    let Outcome { failure, uid, feedback, .. } = report.outcome;
    let applied = match failure {
        None => Condition::new(APPLIED, true, "AppliedManifestComplete", "applied"),
        Some(why) => Condition::new(APPLIED, false, "AppliedManifestFailed", why),
    };
    let available = match uid {
        Some(_) => Condition::new(AVAILABLE, true, "ResourceAvailable", "it exists"),
        None if report.meta.resource.is_empty() => {
            Condition::new(AVAILABLE, Truth::Unknown, "IncompleteResourceMeta", "its kind is not known")
        }
        None => Condition::new(AVAILABLE, false, "ResourceNotAvailable", "it does not exist"),
    };
    let synced = match (&feedback.errors[..], report.has_feedback_rules) {
        ([], true) => Condition::new(FEEDBACK_SYNCED, true, FEEDBACK_SYNCED, ""),
        ([], false) => Condition::new(FEEDBACK_SYNCED, true, "NoStatusFeedbackSynced", ""),
        (errors, _) => Condition::new(FEEDBACK_SYNCED, false, "StatusFeedbackSyncFailed", errors.join("; ")),
    };
    let mut conditions = vec![applied.at_generation(generation), available, synced];
    let before = stored.resource_status.manifests.iter().find(|before| before.resource_meta == *report.meta);
    conditions::keep_times(&mut conditions, before.map_or(&[], |before| &before.conditions), now);
    ManifestStatus {
        resource_meta: report.meta.clone(),
        conditions,
        status_feedback: StatusFeedback { values: feedback.values.clone() },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_refusal_fails_the_work_by_name_and_the_same_outcome_changes_nothing() {
        let meta = |ordinal| ResourceMeta {
            ordinal,
            kind: "Pod".into(),
            resource: "pods".into(),
            name: format!("p{ordinal}"),
            ..Default::default()
        };
        let (second, first) = (meta(1), meta(0));
        let (good, bad) = (
            Outcome { uid: Some("1".into()), ..Outcome::default() },
            Outcome { failure: Some("no quota".into()), ..Outcome::default() },
        );
        let reports = [(&second, &bad), (&first, &good)].map(|(meta, outcome)| Report {
            meta,
            outcome,
            has_feedback_rules: false,
        });

        let status = applied(&reports, &ManifestWorkStatus::default(), 3, Timestamp::UNIX_EPOCH);
        assert_eq!(conditions::current(&status.conditions, APPLIED, 3).unwrap().message, "Pod p1: no quota");
        assert_eq!(conditions::current(&status.conditions, AVAILABLE, 3).unwrap().status, Truth::False);
        assert_eq!(status.resource_status.manifests[0].resource_meta, first);
        assert_eq!(applied(&reports, &status, 3, Timestamp::MAX), status);
    }
}
