//! How an agent and an operator settle what becomes of a member after its hub was restored.

use std::collections::BTreeSet;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::is_default;
use crate::conditions::Stamp;

/// Annotation of a ManagedCluster: each new value tells the agent that the hub was restored.
pub const EPOCH_ANNOTATION: &str = "fleethub.dev/hub-epoch";
/// Annotation of a ManagedCluster: see [`Acceptance`].
pub const ACCEPTANCE_ANNOTATION: &str = "fleethub.dev/accept-recovery";
/// Reason of a work's condition Applied, while the agent holds the work.
pub const HUB_RECOVERY: &str = "HubRecovery";

/// What the agent holds since the hub was restored, until that is accepted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Recovery {
    /// What the annotation `fleethub.dev/accept-recovery` has to name.
    pub id: String,
    /// How the agent knows of the restore.
    pub cause: String,
    /// When it learnt of it.
    pub since: Option<Stamp>,
    /// How many works differ between the hub and the member, and are not accepted.
    pub differing_works: i64,
    /// The first 200 of them.
    #[serde(skip_serializing_if = "is_default")]
    pub differences: Vec<Difference>,
}

/// A work that the hub has otherwise than the member.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Difference {
    /// The ManifestWork's name.
    pub work: String,
    /// What to accept: the work's placement, as `name` or `namespace/name`, or the work's name if it has none.
    pub placement: String,
    pub kind: DifferenceKind,
    /// Up to five objects that accepting would create, change or delete.
    #[serde(default, skip_serializing_if = "is_default")]
    pub affected: Vec<String>,
    /// Up to five objects that only the member has. Accepting leaves them running, unmanaged.
    #[serde(default, skip_serializing_if = "is_default")]
    pub only_on_member: Vec<String>,
}

/// Changed: the two have other content. NotOnHub: only the member has it. NotOnMember: only the hub has it.
/// Deleted: the hub is deleting it. Unknown: another agent has applied it, so it cannot be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub enum DifferenceKind {
    Changed,
    NotOnHub,
    NotOnMember,
    Deleted,
    Unknown,
}

/// A recovery's id, and then the placements that are accepted, with spaces between. `*` stands for all, and ends it.
#[derive(Debug, PartialEq)]
pub struct Acceptance<'a> {
    id: &'a str,
    pub placements: BTreeSet<&'a str>,
}

impl<'a> Acceptance<'a> {
    pub const ALL: &'static str = "*";

    /// What `annotation` accepts of the recovery `id`. One that was written for another accepts nothing.
    pub fn of(id: &'a str, annotation: &'a str) -> Self {
        let listed = annotation.strip_prefix(id).filter(|rest| rest.starts_with(char::is_whitespace));
        Self { id, placements: listed.unwrap_or_default().split_whitespace().collect() }
    }

    pub fn is_whole(&self) -> bool {
        self.placements.contains(Self::ALL)
    }

    pub fn covers(&self, placement: &str) -> bool {
        self.is_whole() || self.placements.contains(placement)
    }
}

impl fmt::Display for Acceptance<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.id)?;
        self.placements.iter().try_for_each(|placement| write!(f, " {placement}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_acceptance_counts_only_for_its_recovery_and_the_placements_that_it_names() {
        let covered = |text| ["web", "team/api"].map(|name| Acceptance::of("e1", text).covers(name));
        assert_eq!(covered("e1 *"), [true, true]);
        assert_eq!(covered("e1  team/api\n"), [false, true]);
        for nothing in ["", "e1", "e1 ", "e0 *", "e12 *", "e1*", "*", "e1 api we"] {
            assert_eq!(covered(nothing), [false, false], "{nothing}");
        }
        assert_eq!(Acceptance::of("e1", "e1 web  api").to_string(), "e1 api web");
    }
}
