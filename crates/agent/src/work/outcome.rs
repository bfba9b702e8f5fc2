//! What became of one manifest, and what was known of it before.

use std::time::Instant;

use hub_core::Refusal;
use hub_core::api::work::{AppliedResource, COMPLETE, Deviation};
use hub_core::conditions::{self, Condition};

use serde_json::Value;

use super::feedback::Feedback;

pub const FAILED: &str = "AppliedManifestFailed";

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// Why it is not applied, if it is not.
    pub failure: Option<Refusal>,
    /// Whether that is because the API server failed, and not because it refused.
    pub is_server_fault: bool,
    pub presence: Presence,
    pub feedback: Feedback,
    /// Without its times.
    pub deviation: Option<Box<Deviation>>,
    pub mirrored_status: Option<Value>,
    /// The conditions that its rules give.
    pub ruled: Vec<Condition>,
    /// See [`super::write::digest`].
    pub digest: Option<Box<str>>,
    /// When something that was put off is due.
    pub retry_at: Option<Instant>,
}

impl Outcome {
    pub fn failed(why: impl Into<String>) -> Self {
        Self { failure: Some(Refusal::new(FAILED, why)), ..Self::default() }
    }

    pub fn completion(&self) -> Option<&Condition> {
        completion_in(&self.ruled)
    }

    /// What has completed stays so when its object goes. What was refused has not, whatever an older object says.
    pub fn keep_completion(&mut self, past: &Past) {
        let verdict = past.completion.clone().or_else(|| {
            let is_misleading = self.failure.is_some() && self.completion().is_some();
            is_misleading.then(|| {
                Condition::new(COMPLETE, false, "ConditionRuleEvaluated", "the manifest is not applied")
            })
        });
        match (verdict, self.ruled.iter_mut().find(|condition| condition.type_ == COMPLETE)) {
            (Some(verdict), Some(evaluated)) => *evaluated = verdict,
            (verdict, _) => self.ruled.extend(verdict),
        }
    }
}

/// The Complete condition, if it is True.
pub fn completion_in(all: &[Condition]) -> Option<&Condition> {
    conditions::find(all, COMPLETE).filter(|complete| complete.is_true())
}

#[derive(Clone, Debug, Default)]
pub enum Presence {
    #[default]
    Unseen,
    Missing,
    /// With this UID.
    Exists(Box<str>),
}

/// What is known of a manifest from before, perhaps from before a restart.
pub struct Past<'a> {
    /// Whether the work's status has it as applied at this generation.
    pub was_applied: bool,
    /// Of all manifests that the work's record has as applied.
    pub digests: &'a [Box<str>],
    /// See [`super::write::digest`].
    pub salt: Option<&'a str>,
    /// How the work's placement has it on record, and the digest that goes with that.
    pub recorded: Option<(AppliedResource, Option<Box<str>>)>,
    /// Its Complete condition, if that has turned True. It never turns back.
    pub completion: Option<Condition>,
    /// Whether it or its work is complete, and so is only observed.
    pub is_frozen: bool,
}
