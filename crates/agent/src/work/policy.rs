//! What a placement's apply policy allows for one object: to adopt it, to overwrite it, or only to compare.

use hub_core::api::placement::{Comparison, Difference, WhenToApply, WhenToTakeOver};
use hub_core::api::work::{ApplyPolicy, Deviation, FIELD_MANAGER, POLICY_REASONS, ResourceIdentifier};
use hub_core::conditions::Condition;
use hub_core::{Object, Refusal, Result};
use serde_json::Value;

use super::manifest::Task;
use super::tracker::key_of;
use super::{Applier, compare};

/// What this placement has to do with an existing object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tie {
    /// Nothing. It may have another owner.
    Stranger { has_owner: bool },
    /// It has applied an earlier manifest.
    Outdated,
    /// It has applied this very manifest.
    Current,
}

#[derive(Debug, PartialEq)]
enum Step {
    Write,
    Refuse(&'static str, &'static str),
    /// Write only if there is no difference.
    Compare,
}

fn step(policy: &ApplyPolicy, tie: Tie) -> Step {
    match (tie, policy.when_to_take_over) {
        _ if policy.report_diff => Step::Compare,
        (Tie::Stranger { .. }, WhenToTakeOver::Never) => {
            Step::Refuse("NotTakenOver", "it exists, and whenToTakeOver is Never")
        }
        (Tie::Stranger { has_owner: true }, _) if !policy.allow_co_ownership => {
            Step::Refuse("FailedToTakeOver", "it has another owner, and allowCoOwnership is off")
        }
        (Tie::Stranger { .. }, WhenToTakeOver::IfNoDiff) => Step::Compare,
        (Tie::Current, _) if policy.when_to_apply == WhenToApply::IfNotDrifted => Step::Compare,
        _ => Step::Write,
    }
}

/// What a policy has found.
#[derive(Clone, Debug, Default)]
pub struct Ruling {
    /// Whether the object is to stay as it is.
    pub holds: bool,
    pub failure: Option<Refusal>,
    pub deviation: Option<Deviation>,
}

/// Whether this failure lasts until the object or the work changes, so that trying again is of no use.
pub fn is_ruling(failure: &Refusal) -> bool {
    POLICY_REASONS.contains(&failure.reason)
}

/// Whether this failure is about an object that is the placement's own.
pub fn is_drift(failure: &Refusal) -> bool {
    failure.reason.starts_with("FoundDrifts")
}

/// Whether a manifest's conditions say that its object is the member's own.
pub fn is_unadopted(conditions: &[Condition]) -> bool {
    conditions
        .iter()
        .any(|condition| matches!(condition.reason.as_str(), "NotTakenOver" | "FailedToTakeOver"))
}

fn rule(
    policy: &ApplyPolicy,
    tie: Tie,
    differences: Vec<Difference>,
    generation: Option<i64>,
    is_degraded: bool,
) -> Ruling {
    let is_stranger = matches!(tie, Tie::Stranger { .. });
    let Some(first) = differences.first().map(|first| &first.path) else {
        // Writing all the same could undo an edit made since the comparison.
        return Ruling { holds: policy.report_diff || !is_stranger, ..Ruling::default() };
    };
    let failure = match policy.when_to_apply {
        _ if policy.report_diff => None,
        _ if is_stranger => {
            Some(Refusal::new("FailedToTakeOver", format!("it exists, and differs at {first}")))
        }
        WhenToApply::Always => None,
        WhenToApply::IfNotDrifted => {
            let reason = if is_degraded { "FoundDriftsInDegradedMode" } else { "FoundDrifts" };
            Some(Refusal::new(reason, format!("it was changed on the member, at {first}")))
        }
    };
    let is_drift = !policy.report_diff && !is_stranger;
    Ruling {
        holds: true,
        failure,
        deviation: Some(Deviation { is_drift, generation, differences, ..Deviation::default() }),
    }
}

/// What a full comparison still finds in an object that is applied.
pub fn after_apply(policy: &ApplyPolicy, task: &Task, (object, body): &(Object, Value)) -> Ruling {
    match policy.comparison_option {
        Comparison::PartialComparison => Ruling::default(),
        Comparison::FullComparison => rule(
            policy,
            Tie::Current,
            compare::full(&task.body, body, task.is_secret()),
            Some(object.generation()),
            false,
        ),
    }
}

pub fn on_missing(policy: &ApplyPolicy) -> Ruling {
    match policy.report_diff {
        true => rule(policy, Tie::Stranger { has_owner: false }, compare::absent(), None, false),
        false => Ruling::default(),
    }
}

impl Applier {
    /// Whether an existing object may be written.
    pub async fn consult(
        &self,
        policy: &ApplyPolicy,
        id: &ResourceIdentifier,
        task: &Task,
        (object, body): &(Object, Value),
        tie: Tie,
    ) -> Result<Ruling> {
        match step(policy, tie) {
            Step::Write => return Ok(Ruling::default()),
            Step::Refuse(reason, why) => {
                return Ok(Ruling { holds: true, failure: Some(Refusal::new(reason, why)), deviation: None });
            }
            Step::Compare => {}
        }
        let full = || compare::full(&task.body, body, task.is_secret());
        let (differences, is_degraded) = match policy.comparison_option {
            Comparison::FullComparison => (full(), false),
            Comparison::PartialComparison => {
                let objects = self.member.collection(task.kind.clone()).managed_by(FIELD_MANAGER);
                match objects.try_apply(&key_of(id), &task.body).await {
                    Ok(applied) => (compare::partial(&applied.parse()?, body, task.is_secret()), false),
                    // The change itself is refused, as one of an immutable field is.
                    Err(error) if error.refusal().is_some() => (full(), true),
                    Err(error) => return Err(error),
                }
            }
        };
        Ok(rule(policy, tie, differences, Some(object.generation()), is_degraded))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const STRANGER: Tie = Tie::Stranger { has_owner: false };
    const OWNED: Tie = Tie::Stranger { has_owner: true };

    fn policy(settings: Value) -> ApplyPolicy {
        serde_json::from_value(settings).unwrap()
    }

    #[test]
    fn taking_over_goes_by_the_policy_and_by_other_owners() {
        assert_eq!(step(&policy(json!({})), STRANGER), Step::Write);
        assert!(matches!(step(&policy(json!({})), OWNED), Step::Refuse("FailedToTakeOver", _)));
        assert_eq!(step(&policy(json!({"allowCoOwnership": true})), OWNED), Step::Write);
        assert_eq!(step(&policy(json!({"whenToTakeOver": "IfNoDiff"})), STRANGER), Step::Compare);
        let never = policy(json!({"whenToTakeOver": "Never"}));
        assert!(matches!(step(&never, STRANGER), Step::Refuse("NotTakenOver", _)));
        assert_eq!(step(&never, Tie::Outdated), Step::Write);
    }

    #[test]
    fn drift_holds_back_only_the_manifest_that_was_applied() {
        let cautious = policy(json!({"whenToApply": "IfNotDrifted"}));
        assert_eq!(
            [Tie::Current, Tie::Outdated].map(|tie| step(&cautious, tie)),
            [Step::Compare, Step::Write]
        );
        let reason = |is_degraded| {
            rule(&cautious, Tie::Current, compare::absent(), None, is_degraded).failure.unwrap().reason
        };
        assert_eq!([false, true].map(reason), ["FoundDrifts", "FoundDriftsInDegradedMode"]);
    }

    #[test]
    fn report_diff_never_writes_and_a_difference_is_no_failure() {
        let reporting = policy(json!({"reportDiff": true}));
        for differences in [Vec::new(), compare::absent()] {
            let ruling = rule(&reporting, STRANGER, differences, None, false);
            assert!(ruling.holds && ruling.failure.is_none());
        }
    }
}
