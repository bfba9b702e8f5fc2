use std::collections::BTreeMap;

use serde::de::IgnoredAny;

use crate::api::placement::{PAUSED_ANNOTATION, PlacementSpec, ROLLBACK_ANNOTATION, SNAPSHOT_REQUEST_PREFIX};
use crate::{Object, Record, Refusal};

/// A placement without its status, which is large and changes often.
#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    pub spec: PlacementSpec,
    pub is_paused: bool,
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
    pub fn new(object: &Object, spec: PlacementSpec) -> Self {
        let hashes = object.annotation(ROLLBACK_ANNOTATION).and_then(|text| text.split_once(' '));
        let pins = object
            .metadata
            .annotations
            .iter()
            .flatten()
            .filter(|(key, _)| key.starts_with(SNAPSHOT_REQUEST_PREFIX));
        Self {
            spec,
            is_paused: object.annotation(PAUSED_ANNOTATION) == Some("true"),
            rollback: hashes.map(|(to, from)| Rollback { to: to.to_owned(), from: from.to_owned() }),
            pins: pins.map(|(key, index)| (key.clone(), index.parse().ok())).collect(),
        }
    }
}

impl Record for Placement {
    fn read(object: &Object) -> Result<Self, Refusal> {
        Ok(Self::new(object, object.spec_and_status::<_, IgnoredAny>()?.0))
    }
}
