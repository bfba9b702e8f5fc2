//! What the agent's report on a work comes to.

use std::collections::HashMap;

use hub_core::api::placement::{ClusterReport, DiffedObject, DriftedObject, FailedObject, ObjectRef};
use hub_core::api::work::{self, ManifestStatus, ManifestWorkStatus, POLICY_REASONS, ResourceMeta};
use hub_core::conditions::{self, Condition};
use serde_json::Value;

use crate::pack::ObjectId;
use crate::readiness::{self, Rule};

/// How a work is doing at its present generation.
#[derive(Debug, PartialEq)]
pub enum Verdict {
    /// The agent has not tried this generation.
    Unseen,
    /// The member refused these objects.
    Refused(Vec<FailedObject>),
    /// All is applied, and these objects are not ready.
    Unready(Vec<FailedObject>),
    Ready {
        trackable: bool,
    },
    /// All is compared, and nothing was to be applied.
    Compared,
}

impl Verdict {
    pub fn is_applied(&self) -> bool {
        matches!(self, Self::Unready(_) | Self::Ready { .. } | Self::Compared)
    }

    /// Whether this one of the work's objects is applied, whatever became of the others.
    pub fn has_applied(&self, id: ObjectId) -> bool {
        match self {
            // What a policy holds back is in the agent's hands all the same.
            Self::Refused(failures) => failures.iter().all(|failure| {
                ObjectId::of(&failure.object) != id
                    || POLICY_REASONS.contains(&failure.condition.reason.as_str())
            }),
            _ => self.is_applied(),
        }
    }
}

/// What it takes for an object to count as ready.
pub struct Expected {
    pub rule: Rule,
    pub stamp: Option<String>,
}

/// What only some policies make an agent report.
#[derive(Debug, Default, PartialEq)]
pub struct Findings {
    /// Only its drifts and diffs.
    pub deviations: ClusterReport,
    pub mirrored: Vec<(ObjectRef, Value)>,
}

fn reports(status: &ManifestWorkStatus) -> HashMap<(&str, &str, &str, &str), &ManifestStatus> {
    status.resource_status.manifests.iter().map(|report| (identity(&report.resource_meta), report)).collect()
}

/// Goes by the manifests, so that a member cannot report on objects that it was not given.
pub fn findings(manifests: &[(ObjectRef, Expected)], status: &ManifestWorkStatus) -> Option<Box<Findings>> {
    status
        .resource_status
        .manifests
        .iter()
        .find(|report| report.deviation.is_some() || report.mirrored_status.is_some())?;
    let (reports, mut findings) = (reports(status), Findings::default());
    for (object, report) in
        manifests.iter().filter_map(|(object, _)| Some((object, reports.get(&object.identity())?)))
    {
        findings.mirrored.extend(report.mirrored_status.clone().map(|status| (object.clone(), status)));
        match report.deviation.clone() {
            Some(drift) if drift.is_drift => findings.deviations.drifted_placements.push(DriftedObject {
                object: object.clone(),
                observation_time: drift.observation_time,
                first_drifted_observed_time: drift.first_observed_time,
                target_cluster_observed_generation: drift.generation.unwrap_or_default(),
                observed_drifts: drift.differences,
            }),
            Some(diff) => findings.deviations.diffed_placements.push(DiffedObject {
                object: object.clone(),
                observation_time: diff.observation_time,
                first_diffed_observed_time: diff.first_observed_time,
                target_cluster_observed_generation: diff.generation,
                observed_diffs: diff.differences,
            }),
            None => {}
        }
    }
    Some(Box::new(findings))
}

pub fn judge(
    manifests: &[(ObjectRef, Expected)],
    status: &ManifestWorkStatus,
    generation: i64,
    only_compares: bool,
) -> Verdict {
    let Some(applied) = conditions::current(&status.conditions, work::APPLIED, generation) else {
        return Verdict::Unseen;
    };
    let reports = reports(status);
    let feedback_of = |object: &ObjectRef| {
        reports.get(&object.identity()).map_or(&[][..], |report| &report.status_feedback.values)
    };
    let lacking = |object: &ObjectRef, type_| {
        conditions::find(&reports.get(&object.identity())?.conditions, type_)
            .filter(|condition| !condition.is_true())
    };
    // The time is the agent's, so that the same report always gives the same entry.
    let entry = |object: &ObjectRef, type_, reason, message: &str| FailedObject {
        object: object.clone(),
        condition: Condition {
            last_transition_time: applied.last_transition_time.clone(),
            ..Condition::new(type_, false, reason, message)
        },
    };

    if !applied.is_true() {
        let refused = |object, cause: &Condition| {
            let plain = if only_compares { "FailedToReportDiff" } else { "ManifestApplyFailed" };
            let reason = POLICY_REASONS.into_iter().find(|reason| *reason == cause.reason).unwrap_or(plain);
            entry(object, work::APPLIED, reason, &cause.message)
        };
        let named =
            manifests.iter().filter_map(|(object, _)| Some(refused(object, lacking(object, work::APPLIED)?)));
        let mut failures: Vec<_> = named.collect();
        if failures.is_empty() {
            failures.extend(manifests.iter().map(|(object, _)| refused(object, applied)));
        }
        return Verdict::Refused(failures);
    }
    if only_compares {
        return Verdict::Compared;
    }
    let unready = manifests.iter().filter_map(|(object, Expected { rule, stamp })| {
        let feedback = feedback_of(object);
        let why = lacking(object, work::AVAILABLE)
            .map(|_| "it does not exist")
            .or_else(|| rule.why_unready(feedback))
            .or_else(|| {
                let is_stale = stamp.is_some() && stamp.as_deref() != readiness::stamp_in(feedback);
                is_stale.then_some("the agent has not reported on this version yet")
            })?;
        Some(entry(object, work::AVAILABLE, "ManifestNotAvailableYet", why))
    });
    let unready: Vec<_> = unready.collect();
    let exists =
        conditions::current(&status.conditions, work::AVAILABLE, generation).is_some_and(Condition::is_true);
    if exists && unready.is_empty() {
        Verdict::Ready {
            trackable: manifests
                .iter()
                .all(|(object, expected)| expected.rule.is_conclusive(feedback_of(object))),
        }
    } else {
        Verdict::Unready(unready)
    }
}

fn identity(meta: &ResourceMeta) -> (&str, &str, &str, &str) {
    (&meta.group, &meta.kind, &meta.namespace, &meta.name)
}
