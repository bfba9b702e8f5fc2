use std::sync::Arc;

use serde::de::IgnoredAny;
use serde_json::Value;

use crate::api::placement::{
    CLUSTER_COUNT_ANNOTATION, GENERATION_ANNOTATION, LATEST_LABEL, PART_COUNT_ANNOTATION, POLICY_INDEX_LABEL,
    Policy, PolicySnapshotSpec, PolicySnapshotStatus, RESOURCE_HASH_ANNOTATION, RESOURCE_INDEX_LABEL,
    ResourceSnapshotSpec,
};
use crate::{Cached, Collection, Key, Object, Record, Refusal, Result, hash};

/// A policy snapshot.
#[derive(Clone, Debug, PartialEq)]
pub struct PolicySnapshot {
    pub index: u64,
    pub labelled_latest: bool,
    /// With the number of clusters that is wanted now.
    pub policy: Policy,
    /// The placement generation that last changed `policy`.
    pub placement_generation: i64,
    pub status: PolicySnapshotStatus,
}

impl PolicySnapshot {
    /// How many clusters the scheduler has chosen, once it has answered the policy as it is now.
    pub fn chosen_count(&self) -> Option<usize> {
        let answered = self.status.observed_generation == self.placement_generation;
        self.status.selected_clusters.try_into().ok().filter(|_| answered)
    }
}

impl Record for PolicySnapshot {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let (PolicySnapshotSpec { mut policy, .. }, status) = object.spec_and_status()?;
        if policy.number_of_clusters.is_some() {
            let wanted: u32 = number(object, CLUSTER_COUNT_ANNOTATION, Object::annotation)?;
            policy.number_of_clusters = Some(wanted.into());
        }
        Ok(Self {
            index: number(object, POLICY_INDEX_LABEL, Object::label)?,
            labelled_latest: object.label(LATEST_LABEL) == Some("true"),
            policy,
            placement_generation: number(object, GENERATION_ANNOTATION, Object::annotation)?,
            status,
        })
    }

    fn parent(object: &Object) -> Option<Key> {
        super::placement_of(object)
    }
}

/// One object of a resource snapshot, without its content. Watch these as metadata only.
#[derive(Clone, Debug, PartialEq)]
pub struct SnapshotPart {
    pub index: u64,
    pub labelled_latest: bool,
    /// The hash of the whole revision. Only the head has it, and the head is written last.
    pub head_hash: Option<String>,
    /// On the head, how many parts there are with it.
    pub parts: Option<usize>,
}

impl Record for SnapshotPart {
    fn read(object: &Object) -> Result<Self, Refusal> {
        Ok(Self {
            index: number(object, RESOURCE_INDEX_LABEL, Object::label)?,
            labelled_latest: object.label(LATEST_LABEL) == Some("true"),
            parts: number(object, PART_COUNT_ANNOTATION, Object::annotation).ok(),
            head_hash: object.annotation(RESOURCE_HASH_ANNOTATION).map(str::to_owned),
        })
    }

    fn parent(object: &Object) -> Option<Key> {
        super::placement_of(object)
    }
}

fn number<'a, T: std::str::FromStr>(
    object: &'a Object,
    key: &str,
    look_up: fn(&'a Object, &str) -> Option<&'a str>,
) -> Result<T, Refusal> {
    let number = look_up(object, key).and_then(|text| text.parse().ok());
    number.ok_or_else(|| {
        Refusal::new("Unreadable", format!("the snapshot {} has no number in {key}", object.key()))
    })
}

/// The policy snapshot with the highest index. Fails if one is unreadable, since that might be it.
pub fn latest_policy(
    snapshots: &[Arc<Cached<PolicySnapshot>>],
) -> Result<Option<&Cached<PolicySnapshot>>, Refusal> {
    highest(snapshots, |snapshot| Some(snapshot.index))
}

/// The head of the complete resource snapshot with the highest index.
pub fn latest_revision(
    parts: &[Arc<Cached<SnapshotPart>>],
) -> Result<Option<&Cached<SnapshotPart>>, Refusal> {
    highest(parts, |part| part.head_hash.as_ref().map(|_| part.index))
}

fn highest<R: Record>(
    all: &[Arc<Cached<R>>],
    index: fn(&R) -> Option<u64>,
) -> Result<Option<&Cached<R>>, Refusal> {
    let mut best = (None, None);
    for cached in all {
        let index = index(cached.record()?);
        if index > best.0 {
            best = (index, Some(&**cached));
        }
    }
    Ok(best.1)
}

/// The name of a resource snapshot: a placement and an index.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Revision<'a> {
    pub placement: &'a str,
    pub index: u64,
}

impl<'a> Revision<'a> {
    /// Reads the name of a head.
    pub fn parse(head: &'a str) -> Option<Self> {
        let (placement, index) = head.strip_suffix("-snapshot")?.rsplit_once('-')?;
        Some(Self { placement, index: index.parse().ok()? })
    }

    /// The index in the name of a head.
    pub fn index_of(head: &str) -> Option<u64> {
        Revision::parse(head).map(|revision| revision.index)
    }

    pub fn head_name(self) -> String {
        format!("{}-{}-snapshot", self.placement, self.index)
    }

    /// The name of a part after the head, counted from 0.
    pub fn part_name(self, part: usize) -> String {
        format!("{}-{}-{part}", self.placement, self.index)
    }

    /// The hash of a revision, from the hashes of its objects in order.
    pub fn hash<'h>(object_hashes: impl IntoIterator<Item = &'h str>) -> String {
        hash::of_bytes(object_hashes.into_iter().collect::<String>().as_bytes())
    }
}

/// The size of JSON text as the API server stores it, which is with `<`, `>` and `&` as six bytes each.
pub fn stored_size(json: &str) -> usize {
    json.len() + 5 * json.bytes().filter(|byte| matches!(byte, b'<' | b'>' | b'&')).count()
}

/// Reads all objects of the revision whose head is `head`.
///
/// A missing part or content that differs from its hash is refused: a shorter list would read as an order to
/// delete the rest.
pub async fn load_revision(snapshots: &Collection, head: &Key) -> Result<Vec<Value>> {
    let damaged =
        |what: &str| Refusal::new("SnapshotDamaged", format!("the resource snapshot {head} {what}"));
    let revision = Revision::parse(&head.name).ok_or_else(|| damaged("has no valid name"))?;
    let content = |part: &Object| part.spec_and_status::<ResourceSnapshotSpec, IgnoredAny>();
    let first = snapshots.get(head).await?.ok_or_else(|| damaged("does not exist"))?;
    let mut objects = content(&first)?.0.selected_resources;
    for part in 1..number(&first, PART_COUNT_ANNOTATION, Object::annotation)? {
        let part = snapshots.get(&head.sibling(&revision.part_name(part - 1))).await?;
        objects.extend(content(&part.ok_or_else(|| damaged("lacks a part"))?)?.0.selected_resources);
    }
    let hashes: Vec<String> = objects.iter().map(hash::of_json).collect();
    if first.annotation(RESOURCE_HASH_ANNOTATION) != Some(&Revision::hash(hashes.iter().map(String::as_str)))
    {
        return Err(damaged("was edited after it was written").into());
    }
    Ok(objects)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn snapshot_names_and_hashes_are_a_stored_format() {
        let revision = Revision { placement: "web-2.eu", index: 7 };
        assert_eq!(
            (revision.head_name(), revision.part_name(0)),
            ("web-2.eu-7-snapshot".into(), "web-2.eu-7-0".into())
        );
        assert_eq!(Revision::parse("web-2.eu-7-snapshot"), Some(revision));
        assert_eq!(Revision::parse(""), None);
        assert_eq!(
            Revision::hash(["a", "bc"]),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
        );
    }
}
