//! What hub-rollout has learnt about a placement's releases. It is a stored format.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{OnFailure, OverrideSet};
use crate::api::is_default;
use crate::{Object, Refusal, hash};

/// Annotation of a placement: its [`TrackRecord`], as JSON.
pub const TRACK_RECORD_ANNOTATION: &str = "fleethub.dev/track-record";
/// Annotation of a placement: each new value has the releases that failed tried again.
pub const RETRY_ANNOTATION: &str = "fleethub.dev/retry";
/// Condition of a placement: a release has failed, and the clusters return to the last good one.
pub const ROLLED_BACK: &str = "RolledBack";
/// Condition of a placement: a release has failed, and no further cluster gets it.
pub const ROLLOUT_PAUSED: &str = "RolloutPaused";

/// A revision together with its overrides.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Edition {
    /// Equal for equal content, whatever the snapshots are called.
    pub id: String,
    /// The head of a resource snapshot.
    pub revision: String,
    #[serde(skip_serializing_if = "is_default")]
    pub overrides: OverrideSet,
}

impl Edition {
    /// From a revision's hash, and the name and hash of each override.
    pub fn id_of(revision: &str, overrides: impl IntoIterator<Item = (String, String)>) -> String {
        let mut overrides: Vec<_> = overrides.into_iter().collect();
        overrides.sort_unstable();
        hash::of_json(&(revision, overrides)).chars().take(16).collect()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TrackRecord {
    /// The last edition that was available.
    #[serde(skip_serializing_if = "is_default")]
    pub good: Option<Edition>,
    /// One that is available on all but the clusters that wait for a window. It is good once another takes its place.
    #[serde(skip_serializing_if = "is_default")]
    pub promising: Option<Edition>,
    /// The clusters that have missed the deadline within the budget. They hold up no other.
    #[serde(skip_serializing_if = "is_default")]
    pub excused: Excused,
    /// Oldest first.
    #[serde(skip_serializing_if = "is_default")]
    pub failures: Vec<Failure>,
    /// The id of the failure that is in force, since nothing newer has been asked for.
    #[serde(skip_serializing_if = "is_default")]
    pub standing: Option<String>,
    /// The value of [`RETRY_ANNOTATION`] that was last acted on.
    #[serde(skip_serializing_if = "is_default")]
    pub retried: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Excused {
    /// With which edition.
    pub id: String,
    pub clusters: BTreeSet<String>,
    /// Whether it is ready on another cluster.
    pub works: bool,
}

impl Excused {
    pub fn has(&self, edition: &Edition, cluster: &str) -> bool {
        self.id == edition.id && self.clusters.contains(cluster)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Failure {
    /// See [`Edition::id`].
    pub id: String,
    pub revision: String,
    #[serde(skip_serializing_if = "is_default")]
    pub overrides: OverrideSet,
    pub action: OnFailure,
    pub cause: String,
}

impl TrackRecord {
    /// A damaged one is refused. Taken for empty, it would let a failed release out again.
    pub fn of(placement: &Object) -> Result<Self, Refusal> {
        placement
            .annotation(TRACK_RECORD_ANNOTATION)
            .map_or_else(|| Ok(Self::default()), serde_json::from_str)
            .map_err(|error| {
                Refusal::new(
                    "Unreadable",
                    format!(
                        "remove the damaged annotation {TRACK_RECORD_ANNOTATION} of {}: {error}",
                        placement.key()
                    ),
                )
            })
    }

    /// Whether `retry`, the value of [`RETRY_ANNOTATION`], is yet to be acted on.
    pub fn is_new_retry(&self, retry: &str) -> bool {
        !retry.is_empty() && retry != self.retried
    }

    /// The editions that may be returned to. Their snapshots are kept.
    pub fn kept(&self) -> impl Iterator<Item = &Edition> {
        self.good.iter().chain(&self.promising)
    }

    pub fn failure(&self, id: &str) -> Option<&Failure> {
        self.failures.iter().find(|failure| failure.id == id)
    }

    pub fn standing(&self) -> Option<&Failure> {
        self.failure(self.standing.as_ref()?)
    }

    /// What the clusters return to, while a rollback is in force.
    pub fn returning_to(&self) -> Option<&Edition> {
        self.standing().filter(|failure| failure.action == OnFailure::Rollback).and(self.good.as_ref())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_format_is_pinned() {
        let stored = r#"{"good":{"id":"a","revision":"p-0-snapshot","overrides":{"clusterResourceOverrideSnapshots":["o-1"]}},"failures":[{"id":"b","revision":"p-1-snapshot","action":"Rollback","cause":"late"}],"standing":"b","retried":"1"}"#;
        let record: TrackRecord = serde_json::from_str(stored).unwrap();
        assert_eq!(record.returning_to().unwrap().overrides.cluster_scoped, ["o-1"]);
        assert_eq!(serde_json::to_string(&record).unwrap(), stored);
        let overrides = [("b", "2"), ("a", "1")].map(|(name, hash)| (name.to_owned(), hash.to_owned()));
        assert_eq!(Edition::id_of("r", overrides), "5316bc870143d445");
    }
}
