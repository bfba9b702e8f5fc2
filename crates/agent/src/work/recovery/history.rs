//! Whether the hub was set back, and what is held then, as pure functions. Both types are a stored format.

use hub_core::api::recovery::{Acceptance, Recovery};
use hub_core::{Timestamp, hash};
use serde::{Deserialize, Serialize};

const EPOCHS_KEPT: usize = 20;
/// What the name of an era starts with, if a restore has begun it.
const RESTORED: &str = "restored-";

/// What the agent knows of one hub's past.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct History {
    /// Keeps the digest of a work from confirming guesses at its Secrets.
    pub salt: String,
    /// The time between two restores. Generations and versions compare only within one.
    pub era: String,
    /// Empty once the cluster was seen to leave.
    pub cluster_uid: String,
    pub epoch: String,
    pub past_epochs: Vec<String>,
    /// Without its differences.
    pub recovery: Option<Recovery>,
    /// Whether an operator has announced it, and so has to end it.
    pub is_stamped: bool,
    /// The acceptance that was last seen on the hub.
    pub accepted: String,
}

/// A work as it was at one moment. A record has that of the work which was last applied.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Mark {
    pub era: String,
    pub digest: String,
    pub uid: String,
    pub generation: i64,
    pub version: Option<u64>,
    /// In seconds since 1970.
    pub created: i64,
}

/// The member's ManagedCluster, as the hub has it now.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stamps {
    pub cluster_uid: String,
    pub epoch: String,
    pub accepted: String,
}

pub struct Sighting<'a> {
    pub stamps: &'a Stamps,
    /// A work that is behind its record.
    pub rewound: Option<&'a str>,
    pub has_records: bool,
    /// A name that nothing has had yet.
    pub fresh: &'a str,
    pub now: Timestamp,
}

impl Mark {
    /// Whether no restore lies between `applied` and this. What another agent has applied may be from before any.
    pub fn shares_era(&self, applied: Option<&Self>) -> bool {
        applied.map_or(!self.era.starts_with(RESTORED), |applied| applied.era == self.era)
    }

    /// Whether the hub has gone back from `applied` to this. A version alone says little, since a restore can raise it.
    pub fn is_behind(&self, applied: &Self) -> bool {
        let has_changed = self.digest != applied.digest;
        let is_earlier = self.version.zip(applied.version).is_some_and(|(own, applied)| own < applied);
        self.era == applied.era
            && match self.uid == applied.uid {
                true if self.generation == applied.generation => has_changed,
                true => self.generation < applied.generation || (has_changed && is_earlier),
                false => self.created < applied.created || is_earlier,
            }
    }
}

impl History {
    /// For a hub of which nothing is remembered. If the member runs its works nevertheless, an epoch is news.
    pub fn first(seen: &Sighting, salt: String) -> Self {
        let epoch = if seen.has_records { String::new() } else { seen.stamps.epoch.clone() };
        let era = hash::of_bytes(salt.as_bytes()).chars().take(12).collect();
        Self { salt, era, cluster_uid: seen.stamps.cluster_uid.clone(), epoch, ..Self::default() }
    }

    pub fn digest(&self, content: &str) -> String {
        format!("{:.24}", hash::of_json(&(&self.salt, content)))
    }

    pub fn after(&self, seen: &Sighting) -> Self {
        let (mut next, Stamps { cluster_uid, epoch, accepted }) = (self.clone(), seen.stamps);
        let is_stamped = *epoch != self.epoch && !epoch.is_empty() && !self.past_epochs.contains(epoch);
        let cause = if is_stamped {
            Some("the hub has a new epoch".to_owned())
        } else if *cluster_uid != self.cluster_uid {
            (seen.has_records && !cluster_uid.is_empty() && !self.cluster_uid.is_empty())
                .then(|| "the hub had lost this cluster".to_owned())
        } else if *epoch != self.epoch {
            Some("the hub has an earlier epoch again".to_owned())
        } else {
            seen.rewound.map(|work| format!("the hub has an earlier version of the work {work}"))
        };
        if *epoch != self.epoch && !self.epoch.is_empty() {
            next.past_epochs.push(self.epoch.clone());
            next.past_epochs.drain(..next.past_epochs.len().saturating_sub(EPOCHS_KEPT));
        }
        (next.cluster_uid, next.epoch, next.accepted) =
            (cluster_uid.clone(), epoch.clone(), accepted.clone());
        if let Some(cause) = cause {
            let id = if is_stamped { epoch } else { seen.fresh }.to_owned();
            next.recovery = Some(Recovery { id, cause, since: Some(seen.now.into()), ..Recovery::default() });
            (next.era, next.is_stamped) =
                (format!("{RESTORED}{}", seen.fresh), is_stamped || self.is_stamped);
        }
        if next.acceptance().is_some_and(|acceptance| acceptance.is_whole()) { next.ended() } else { next }
    }

    pub fn ended(self) -> Self {
        Self { recovery: None, is_stamped: false, ..self }
    }

    /// Whether the works of this placement have to stay as the member has them.
    pub fn holds(&self, placement: &str) -> bool {
        self.acceptance().is_some_and(|acceptance| !acceptance.covers(placement))
    }

    fn acceptance(&self) -> Option<Acceptance<'_>> {
        Some(Acceptance::of(&self.recovery.as_ref()?.id, &self.accepted))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn seeing(
        history: Option<&History>,
        [uid, epoch, accepted]: [&str; 3],
        rewound: Option<&str>,
        has_records: bool,
    ) -> History {
        let stamps = Stamps { cluster_uid: uid.into(), epoch: epoch.into(), accepted: accepted.into() };
        let seen =
            Sighting { stamps: &stamps, rewound, has_records, fresh: "own", now: Timestamp::UNIX_EPOCH };
        history.cloned().unwrap_or_else(|| History::first(&seen, "salt".into())).after(&seen)
    }

    fn then(history: &History, stamps: [&str; 3]) -> History {
        seeing(Some(history), stamps, None, true)
    }

    fn id(history: &History) -> Option<&str> {
        history.recovery.as_ref().map(|recovery| &*recovery.id)
    }

    #[test]
    fn a_new_epoch_holds_every_placement_until_it_is_accepted_for_that_epoch() {
        let calm = seeing(None, ["u", "e1", ""], None, false);
        assert!(!calm.holds("web") && then(&calm, ["u", "e1", ""]) == calm);
        let held = then(&calm, ["u", "e2", "e1 *"]);
        assert!(held.holds("web") && held.is_stamped && held.era != calm.era);
        let partly = then(&held, ["u", "e2", "e2 web"]);
        assert_eq!((partly.holds("web"), partly.holds("api"), &partly.era), (false, true, &held.era));
        assert_eq!(id(&then(&partly, ["u", "e2", "e2 *"])), None);
    }

    #[test]
    fn an_acceptance_that_comes_back_with_a_backup_accepts_nothing() {
        let later = then(&seeing(None, ["u", "e1", "e1 *"], None, false), ["u", "e2", "e2 *"]);
        assert_eq!(id(&later), None);
        for epoch in ["e1", ""] {
            let restored = then(&later, ["u", epoch, "e1 *"]);
            assert_eq!((id(&restored), restored.is_stamped), (Some("own"), false));
        }
        assert_eq!(id(&seeing(Some(&later), ["u", "e2", "e2 *"], Some("w"), true)), Some("own"));
    }

    #[test]
    fn joining_again_is_a_recovery_only_for_a_member_that_runs_works_and_never_left() {
        let calm = seeing(None, ["u", "e1", ""], None, false);
        assert_eq!(id(&seeing(Some(&calm), ["v", "", ""], None, false)), None);
        assert_eq!(id(&then(&calm, ["v", "", ""])), Some("own"));
        assert_eq!(id(&then(&then(&calm, ["", "e1", ""]), ["v", "", ""])), None);
    }

    #[test]
    fn what_another_agent_has_applied_counts_as_older_than_any_restore() {
        let calm = seeing(None, ["u", "", ""], None, true);
        let shares =
            |history: &History| Mark { era: history.era.clone(), ..Mark::default() }.shares_era(None);
        assert!(shares(&calm) && !shares(&then(&calm, ["u", "e1", "e1 *"])));
    }

    #[test]
    fn an_agent_without_a_memory_takes_an_epoch_for_news() {
        assert_eq!(id(&seeing(None, ["u", "", ""], None, true)), None);
        assert_eq!(id(&seeing(None, ["u", "e1", ""], None, true)), Some("e1"));
        assert_eq!(id(&seeing(None, ["u", "e1", "e1 *"], None, true)), None);
    }

    #[test]
    fn a_rewind_shows_in_the_generation_the_content_the_version_or_the_age() {
        let mark = |uid: &str, generation, digest: &str, version, created| Mark {
            era: "1".into(),
            digest: digest.into(),
            uid: uid.into(),
            generation,
            version: Some(version),
            created,
        };
        let applied = mark("u", 5, "x", 100, 50);
        let behind = [
            mark("u", 4, "x", 900, 50),
            mark("u", 5, "y", 900, 50),
            mark("u", 6, "y", 99, 50),
            mark("v", 9, "y", 900, 49),
            mark("v", 1, "y", 99, 50),
        ];
        for work in behind {
            assert!(work.is_behind(&applied), "{work:?}");
            assert!(!Mark { era: "2".into(), ..work }.is_behind(&applied));
        }
        for work in [mark("u", 5, "x", 99, 50), mark("u", 6, "y", 101, 50), mark("v", 1, "y", 101, 50)] {
            assert!(!work.is_behind(&applied), "{work:?}");
        }
    }

    #[test]
    fn the_stored_form_is_pinned() {
        let stored = json!({"salt": "salt", "era": "restored-own", "clusterUid": "u", "epoch": "e2", "pastEpochs": ["e1"],
            "isStamped": true, "accepted": "e2 web",
            "recovery": {"id": "e2", "cause": "the hub has a new epoch", "since": "1970-01-01T00:00:00Z", "differingWorks": 0}});
        let history = then(&seeing(None, ["u", "e1", ""], None, false), ["u", "e2", "e2 web"]);
        assert_eq!(json!(history), stored);
        assert_eq!(history.digest("content"), "0171535a393951fcddd2c8d1");
        assert_eq!(
            json!(Mark::default()),
            json!({"era": "", "digest": "", "uid": "", "generation": 0, "version": null, "created": 0})
        );
    }
}
