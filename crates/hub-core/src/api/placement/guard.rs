//! What the removal guard keeps on a placement. It is in annotations, since a terminating namespace takes no new object.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::Object;
use crate::api::is_default;

/// Condition of a placement, and the reason of its Event: a change waits for an approval.
pub const REMOVAL_HELD: &str = "RemovalHeld";
/// Annotation of a placement: its [`Ledger`], as JSON. workgen writes it.
pub const LEDGER_ANNOTATION: &str = "fleethub.dev/removal-guard";
/// Annotation of a placement: the ID of the [`Hold`] that its user approves.
pub const APPROVAL_ANNOTATION: &str = "fleethub.dev/approve-removal";
/// Annotation of a binding that is being deleted: the scheduler wants its cluster after all.
pub const CHOSEN_AGAIN_ANNOTATION: &str = "fleethub.dev/chosen-again";
/// With the value `true`, it lets one of our CRDs or a member's namespace be deleted.
pub const DELETABLE_ANNOTATION: &str = "fleethub.dev/allow-deletion";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    #[serde(skip_serializing_if = "is_default")]
    pub hold: Option<Hold>,
    /// For clusters that lose the whole placement.
    #[serde(skip_serializing_if = "is_default")]
    pub removals: Account,
    /// For clusters that keep it, but lose objects that matter.
    #[serde(skip_serializing_if = "is_default")]
    pub drops: Account,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Account {
    /// The clusters that were let through without an approval in the last hour, each with the Unix time.
    #[serde(skip_serializing_if = "is_default")]
    pub recent: BTreeMap<String, i64>,
    /// A digest for each loss that may go ahead.
    #[serde(skip_serializing_if = "is_default")]
    pub permits: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Hold {
    /// It stands for exactly these losses, and no later change has it.
    pub id: String,
    /// What would go, and from where.
    pub losses: String,
    /// How many clusters wait under each account.
    pub removals: usize,
    pub drops: usize,
}

impl Hold {
    /// For the condition. The ID comes first, since a long message is cut.
    pub fn message(&self) -> String {
        format!(
            "needs `hubctl approve removal`, or the annotation {APPROVAL_ANNOTATION}={}: {}",
            self.id, self.losses
        )
    }
}

impl Ledger {
    /// One that cannot be read permits nothing.
    pub fn of(placement: &Object) -> Self {
        placement
            .annotation(LEDGER_ANNOTATION)
            .and_then(|json| serde_json::from_str(json).ok())
            .unwrap_or_default()
    }
}
