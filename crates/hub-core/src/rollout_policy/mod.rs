//! RolloutPolicies, ready for use. The rollout, staged runs, the status and hubctl all have to agree on them.

mod windows;

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::core::{Selector, SelectorExt};
use serde::de::IgnoredAny;
use windows::Recurrence;
pub use windows::{Closure, Gates};

use crate::api::placement::{OnFailure, RolloutPolicySpec};
use crate::records::Labels;
use crate::{Cache, Cached, Change, Object, Record, Refusal, Timestamp, parse_duration, selector};

/// A RolloutPolicy.
#[derive(Debug)]
pub struct Terms {
    pub name: String,
    pub deadline: Option<Deadline>,
    /// What is wrong with it that the CRD cannot see. A flawed policy closes every cluster, since it may have been
    /// meant as a freeze.
    pub flaw: Option<String>,
    spec: RolloutPolicySpec,
    placements: Selector,
    windows: Vec<Recurrence>,
}

/// When a release has failed, and what happens then.
#[derive(Clone, Debug, PartialEq)]
pub struct Deadline {
    pub after: Duration,
    pub budget: IntOrString,
    pub action: OnFailure,
}

impl PartialEq for Terms {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.spec) == (&other.name, &other.spec)
    }
}

impl Record for Terms {
    fn read(object: &Object) -> Result<Self, Refusal> {
        Ok(Self::new(object.name(), object.spec_and_status::<_, IgnoredAny>()?.0))
    }
}

impl Terms {
    pub fn new(name: &str, spec: RolloutPolicySpec) -> Self {
        let placements = selector::compile(Some(&spec.placement_selector))
            .map_err(|why| format!("in placementSelector, {why}"));
        let deadline = spec.progress_deadline.as_deref().map(|text| {
            Ok(Deadline {
                after: time_span(text).map_err(|why| format!("in progressDeadline, {why}"))?,
                budget: spec.failure_budget.clone().unwrap_or(IntOrString::Int(0)),
                action: spec.on_failure.unwrap_or_default(),
            })
        });
        let deadline: Result<_, String> = deadline.transpose();
        let windows = spec.windows.iter().enumerate();
        let windows: Result<Vec<_>, _> = windows
            .map(|(at, window)| Recurrence::new(window).map_err(|why| format!("in windows[{at}], {why}")))
            .collect();
        Self {
            name: name.to_owned(),
            flaw: placements.as_ref().err().or(deadline.as_ref().err()).or(windows.as_ref().err()).cloned(),
            placements: placements.unwrap_or_default(),
            deadline: deadline.unwrap_or_default(),
            windows: windows.unwrap_or_default(),
            spec,
        }
    }

    pub fn applies_to(&self, placement: &Labels) -> bool {
        self.placements.matches(placement)
    }
}

/// The policies of one placement, by name.
#[derive(Default)]
pub struct Governing(Vec<Arc<Cached<Terms>>>);

impl Governing {
    /// Fails if any policy is unreadable, since that might be one of them.
    pub fn of(policies: &Cache<Terms>, placement: &Labels) -> Result<Self, Refusal> {
        let mut found = Vec::new();
        for cached in policies.all() {
            if cached.record()?.applies_to(placement) {
                found.push(cached);
            }
        }
        found.sort_unstable_by(|a, b| a.meta.key.cmp(&b.meta.key));
        Ok(Self(found))
    }

    pub fn terms(&self) -> impl Iterator<Item = &Terms> {
        self.0.iter().filter_map(|cached| cached.record().ok())
    }

    pub fn gates(&self, now: Timestamp) -> Gates<'_> {
        Gates::new(self.terms(), now)
    }

    /// Calls `listener` with each of `subjects` when a policy's spec changes.
    pub fn on_change<S: Record>(
        policies: &Cache<Terms>,
        subjects: &Cache<S>,
        listener: impl Fn(&Cached<S>) + Send + Sync + 'static,
    ) {
        let subjects = subjects.clone();
        policies.on_change(move |change: &Change<Terms>| {
            if change.affects(|terms| terms) {
                subjects.all().iter().for_each(|subject| listener(subject));
            }
        });
    }
}

/// A time such as 1h30m, part by part, since the CRDs admit the parts in any order and each with a fraction.
pub fn time_span(text: &str) -> Result<Duration, String> {
    let parts = text.split_inclusive(['s', 'm', 'h']).map(parse_duration);
    parts.sum::<Result<_, _>>().map_err(|_| format!("{text} is too long"))
}
