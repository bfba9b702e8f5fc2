//! The Leases through which an Etcd's pods report, and are asked for snapshots. Nothing else talks to them.

use std::fmt;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::api::etcd::{Proof, Strings};
use crate::conditions::Stamp;
use crate::{Key, Object, Record, Refusal, Timestamp};

/// On a member's Lease: whether its peers reach it over TLS.
pub const PEER_TLS_ANNOTATION: &str = "member.etcd.gardener.cloud/tls-enabled";
/// On a member's Lease, while it knows no leader: the revision of its database.
pub const STRANDED_ANNOTATION: &str = "fleethub.dev/revision-on-disk";
/// On a member's Lease, why it does not start. On the delta Lease, why nothing is stored.
pub const TROUBLE_ANNOTATION: &str = "fleethub.dev/trouble";
/// On the full Lease: a [`Proof`].
pub const PROOF_ANNOTATION: &str = "fleethub.dev/verified";
/// On the full Lease: why the verification after that failed.
pub const DISPROOF_ANNOTATION: &str = "fleethub.dev/verification-failed";
/// On the Lease of fulls: the time and revision of the last few, as JSON.
const RECENT_ANNOTATION: &str = "fleethub.dev/recent-fulls";
const RECENT_KEPT: usize = 14;
/// On the full Lease, followed by who asks: a [`Request`], and its [`Answer`].
const REQUEST_PREFIX: &str = "snapshot-request.fleethub.dev/";
const ANSWER_PREFIX: &str = "snapshot-answer.fleethub.dev/";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    pub holder: Option<String>,
    pub renewed: Option<Timestamp>,
    pub created: Timestamp,
    pub annotations: Strings,
}

impl Record for Report {
    fn read(object: &Object) -> Result<Self, Refusal> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Spec {
            holder_identity: Option<String>,
            renew_time: Option<Stamp>,
        }
        let (spec, IgnoredAny): (Spec, _) = object.spec_and_status()?;
        Ok(Self {
            holder: spec.holder_identity,
            renewed: spec.renew_time.and_then(|time| time.time()),
            created: object.metadata.creation_timestamp.as_ref().map(|time| time.0).unwrap_or_default(),
            annotations: object.metadata.annotations.clone().unwrap_or_default(),
        })
    }

    fn parent(object: &Object) -> Option<Key> {
        super::parent_of(object)
    }
}

impl Report {
    /// A snapshot Lease's.
    pub fn revision(&self) -> Option<i64> {
        self.holder.as_ref()?.parse().ok()
    }

    /// A member Lease's.
    pub fn identity(&self) -> Option<Identity> {
        let (member, cluster, role) = match self.holder.as_ref()?.split(':').collect::<Vec<_>>()[..] {
            [member, cluster, role] => (member, Some(cluster), role),
            [member, role] => (member, None, role),
            _ => return None,
        };
        let id = |hex| u64::from_str_radix(hex, 16).ok();
        let cluster = match cluster {
            Some(hex) => Some(id(hex)?),
            None => None,
        };
        matches!(role, "Leader" | "Member").then_some(Identity {
            member: id(member)?,
            cluster,
            leads: role == "Leader",
        })
    }

    pub fn has_peer_tls(&self) -> Option<bool> {
        self.note(PEER_TLS_ANNOTATION)
    }

    pub fn stranded_at(&self) -> Option<i64> {
        self.note(STRANDED_ANNOTATION)
    }

    pub fn trouble(&self) -> Option<&str> {
        self.annotations.get(TROUBLE_ANNOTATION).map(String::as_str)
    }

    pub fn proof(&self) -> Option<Proof> {
        self.note(PROOF_ANNOTATION)
    }

    /// The last request of `asker`, with its answer if that has come.
    pub fn exchange(&self, asker: &str) -> Option<(Request, Option<Answer>)> {
        let request: Request = self.note(&format!("{REQUEST_PREFIX}{asker}"))?;
        let answer =
            self.note(&format!("{ANSWER_PREFIX}{asker}")).filter(|answer: &Answer| answer.id == request.id);
        Some((request, answer))
    }

    /// Each with who has asked.
    pub fn open_requests(&self) -> impl Iterator<Item = (&str, Request)> {
        let askers = self.annotations.keys().filter_map(|key| key.strip_prefix(REQUEST_PREFIX));
        askers.filter_map(|asker| match self.exchange(asker)? {
            (request, None) => Some((asker, request)),
            _ => None,
        })
    }

    /// The oldest first.
    pub fn recent_fulls(&self) -> Vec<(Timestamp, i64)> {
        let noted: Vec<(Stamp, i64)> = self.note(RECENT_ANNOTATION).unwrap_or_default();
        noted.into_iter().filter_map(|(time, revision)| Some((time.time()?, revision))).collect()
    }

    /// The annotations to set, so that this full is among them.
    pub fn noting_full(&self, time: Timestamp, revision: i64) -> Value {
        let mut all = self.recent_fulls();
        all.push((Stamp::from(time).time().unwrap_or(time), revision));
        all.sort_unstable();
        all.dedup();
        let kept = all
            .iter()
            .skip(all.len().saturating_sub(RECENT_KEPT))
            .map(|(time, revision)| (Stamp::from(*time), revision));
        json!({RECENT_ANNOTATION: json!(kept.collect::<Vec<_>>()).to_string()})
    }

    fn note<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.annotations.get(key)?).ok()
    }
}

/// It prints as a member Lease's holder.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Identity {
    pub member: u64,
    /// Older sidecars of etcd-druid's leave it out.
    pub cluster: Option<u64>,
    pub leads: bool,
}

impl Identity {
    pub fn role(self) -> &'static str {
        if self.leads { "Leader" } else { "Member" }
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cluster = self.cluster.map(|cluster| format!("{cluster:x}:")).unwrap_or_default();
        write!(out, "{:x}:{cluster}{}", self.member, self.role())
    }
}

/// For a full snapshot.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub id: String,
    /// Nobody waits for it after that, so it is no longer carried out.
    pub until: Stamp,
    #[serde(default, rename = "final")]
    pub is_final: bool,
}

impl Request {
    pub fn new(id: String, patience: std::time::Duration, now: Timestamp) -> Self {
        Self { id, until: now.checked_add(patience).unwrap_or(now).into(), is_final: false }
    }

    /// The patch that takes the request of `asker` away, and its answer.
    pub fn withdrawal(asker: &str) -> Value {
        json!({"metadata": {"annotations": {format!("{REQUEST_PREFIX}{asker}"): null, format!("{ANSWER_PREFIX}{asker}"): null}}})
    }

    pub fn has_lapsed(&self, now: Timestamp) -> bool {
        self.until.time().is_none_or(|until| until < now)
    }

    pub fn patch(&self, asker: &str) -> Value {
        json!({"metadata": {"annotations": {format!("{REQUEST_PREFIX}{asker}"): json!(self).to_string()}}})
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub id: String,
    #[serde(flatten)]
    pub outcome: Outcome,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    /// With the object's name.
    Stored(String),
    Failed(String),
}

impl Answer {
    pub fn patch(&self, asker: &str) -> Value {
        json!({"metadata": {"annotations": {format!("{ANSWER_PREFIX}{asker}"): json!(self).to_string()}}})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn held_by(holder: &str) -> Report {
        Report { holder: Some(holder.to_owned()), ..Report::default() }
    }

    #[test]
    fn both_forms_of_a_holder_are_read_and_no_other() {
        for holder in ["1f:a0:Leader", "1f:Member"] {
            assert_eq!(held_by(holder).identity().unwrap().to_string(), holder);
        }
        for holder in ["", "1f", "1f:Boss", "zz:a0:Leader", "1f:zz:Leader", "1:2:3:Member"] {
            assert_eq!(held_by(holder).identity(), None, "{holder}");
        }
    }

    #[test]
    fn an_answer_counts_only_for_the_request_that_it_names() {
        let note = |key: &str, value: &str| (format!("snapshot-{key}"), value.to_owned());
        let annotations = [
            note("request.fleethub.dev/a", r#"{"id":"2","until":"2026-01-01T00:00:00Z"}"#),
            note("answer.fleethub.dev/a", r#"{"id":"1","failed":"why"}"#),
            note("request.fleethub.dev/b", r#"{"id":"1","until":"2026-01-01T00:00:00Z","final":true}"#),
            note("answer.fleethub.dev/b", r#"{"id":"1","stored":"Full"}"#),
            note("request.fleethub.dev/c", "junk"),
        ];
        let report = Report { annotations: annotations.into(), ..Report::default() };
        assert_eq!(Vec::from_iter(report.open_requests().map(|(asker, _)| asker)), ["a"]);
        assert_eq!(report.exchange("b").unwrap().1.unwrap().outcome, Outcome::Stored("Full".to_owned()));
    }
}
