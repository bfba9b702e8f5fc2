use std::collections::BTreeMap;

use serde::de::IgnoredAny;

use super::Labels;
use crate::api::placement::{
    Ledger, PAUSED_ANNOTATION, PlacementSpec, RETRY_ANNOTATION, ROLLBACK_ANNOTATION, SNAPSHOT_REQUEST_PREFIX,
    StrategyType, TrackRecord,
};
use crate::{Object, Record, Refusal};

/// A placement without its status, which is large and changes often.
#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    pub spec: PlacementSpec,
    pub is_paused: bool,
    /// Whether the removal guard holds a change.
    pub is_held: bool,
    pub labels: Labels,
    pub record: TrackRecord,
    /// See [`RETRY_ANNOTATION`].
    pub retry: String,
    pub rollback: Option<Rollback>,
    /// The revision that each unfinished run uses, by the key of its annotation. None is an open request.
    pub pins: BTreeMap<String, Option<u64>>,
}

/// See [`ROLLBACK_ANNOTATION`].
#[derive(Clone, Debug, PartialEq)]
pub struct Rollback {
    pub to: String,
    pub from: String,
}

impl Placement {
    pub fn new(object: &Object, spec: PlacementSpec) -> Result<Self, Refusal> {
        let hashes = object.annotation(ROLLBACK_ANNOTATION).and_then(|text| text.split_once(' '));
        let pins = object
            .metadata
            .annotations
            .iter()
            .flatten()
            .filter(|(key, _)| key.starts_with(SNAPSHOT_REQUEST_PREFIX));
        Ok(Self {
            spec,
            is_held: Ledger::of(object).hold.is_some(),
            labels: object.metadata.labels.clone().unwrap_or_default(),
            record: TrackRecord::of(object)?,
            retry: object.annotation(RETRY_ANNOTATION).unwrap_or_default().to_owned(),
            is_paused: object.annotation(PAUSED_ANNOTATION) == Some("true"),
            rollback: hashes.map(|(to, from)| Rollback { to: to.to_owned(), from: from.to_owned() }),
            pins: pins.map(|(key, index)| (key.clone(), index.parse().ok())).collect(),
        })
    }

    /// Whether only staged runs move its clusters.
    pub fn is_staged(&self) -> bool {
        self.spec.strategy.type_ == StrategyType::External
    }

    /// Whether a change stays on the hub until someone resumes the rollout or starts a run.
    pub fn waits_for_a_person(&self) -> bool {
        self.is_paused || self.is_staged()
    }

    /// Whether hub-rollout is yet to forget the failures in the record.
    pub fn awaits_retry(&self) -> bool {
        self.record.is_new_retry(&self.retry)
    }
}

impl Record for Placement {
    fn read(object: &Object) -> Result<Self, Refusal> {
        Self::new(object, object.spec_and_status::<_, IgnoredAny>()?.0)
    }
}
