//! Which object travels in which work.
//!
//! A work deletes the objects that leave it, so an object stays where it is. Only when a work outgrows its
//! limit does one move, and then always to a new work with a higher number.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use hub_core::api::placement::ObjectRef;

const MAX_BYTES: usize = 500 * 1024;
const MAX_OBJECTS: usize = 200;

/// Stands for an object in this process's memory. It is never stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObjectId {
    identity: u64,
    pub kind: u32,
    /// Whether deleting it takes other objects or data with it.
    pub is_vital: bool,
}

impl ObjectId {
    pub fn of(object: &ObjectRef) -> Self {
        let (hasher, kind) =
            (BuildHasherDefault::<DefaultHasher>::new(), (object.group.as_str(), object.kind.as_str()));
        Self {
            identity: hasher.hash_one(object.identity()),
            kind: hasher.hash_one(kind) as u32,
            is_vital: matches!(
                kind,
                ("", "Namespace" | "PersistentVolumeClaim")
                    | ("apiextensions.k8s.io", "CustomResourceDefinition")
            ),
        }
    }
}

#[derive(Default)]
struct Load {
    positions: Vec<usize>,
    bytes: usize,
}

impl Load {
    /// An empty work takes anything, so that a large object travels alone.
    fn take(&mut self, position: usize, bytes: usize) -> bool {
        let fits = self.positions.is_empty()
            || (self.positions.len() < MAX_OBJECTS && self.bytes + bytes <= MAX_BYTES);
        if fits {
            self.positions.push(position);
            self.bytes += bytes;
        }
        fits
    }
}

/// Assigns `objects`, each with its size, to numbered works, given what those hold now. Each work's objects
/// are named by their positions, in order. The numbers in `taken` are those of works being deleted.
pub fn pack(
    held: &BTreeMap<u32, &[ObjectId]>,
    taken: &[u32],
    objects: &[(ObjectId, usize)],
) -> BTreeMap<u32, Vec<usize>> {
    // Halfway through a move two works hold the object. The higher number wins.
    let homes: HashMap<ObjectId, u32> =
        held.iter().flat_map(|(work, ids)| ids.iter().map(|id| (*id, *work))).collect();
    let first_unused = held.keys().next_back().map_or(0, |last| last.saturating_add(1));
    let mut loads: BTreeMap<u32, Load> = BTreeMap::new();
    let mut homeless = Vec::new();
    for (position, (id, bytes)) in objects.iter().enumerate() {
        match homes.get(id) {
            Some(home) if loads.entry(*home).or_default().take(position, *bytes) => {}
            Some(_) => homeless.push((position, *bytes, first_unused)),
            None => homeless.push((position, *bytes, 0)),
        }
    }
    for (position, bytes, lowest) in homeless {
        (lowest..=u32::MAX)
            .find(|work| !taken.contains(work) && loads.entry(*work).or_default().take(position, bytes));
    }
    let sorted = |mut load: Load| {
        load.positions.sort_unstable();
        load.positions
    };
    loads.into_iter().map(|(work, load)| (work, sorted(load))).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn object(identity: u64) -> ObjectId {
        ObjectId { identity, kind: 0, is_vital: false }
    }

    type Works = BTreeMap<u32, Vec<ObjectId>>;

    /// Packs objects given as an id and a size in KiB.
    fn repack(before: &Works, objects: &[(u64, usize)]) -> Works {
        let objects: Vec<_> = objects.iter().map(|(id, kib)| (object(*id), kib * 1024)).collect();
        let held = before.iter().map(|(work, ids)| (*work, ids.as_slice())).collect();
        let ids = |positions: Vec<usize>| positions.iter().map(|at| objects[*at].0).collect();
        pack(&held, &[], &objects).into_iter().map(|(work, positions)| (work, ids(positions))).collect()
    }

    fn spelled(works: &Works) -> Vec<(u32, Vec<u64>)> {
        works.iter().map(|(work, ids)| (*work, ids.iter().map(|id| id.identity).collect())).collect()
    }

    #[test]
    fn a_large_object_travels_alone() {
        let works = repack(&Works::new(), &[(1, 1), (2, 900), (3, 1)]);
        assert_eq!(spelled(&works), [(0, vec![1, 3]), (1, vec![2])]);
    }

    #[test]
    fn a_work_that_is_being_deleted_gets_nothing() {
        assert_eq!(pack(&BTreeMap::new(), &[0], &[(object(1), 1)]), [(1, vec![0])].into());
    }

    #[test]
    fn a_work_holds_200_objects() {
        let works = repack(&Works::new(), &(0..401).map(|id| (id, 0)).collect::<Vec<_>>());
        assert_eq!(works.values().map(Vec::len).collect::<Vec<_>>(), [200, 200, 1]);
    }

    #[test]
    fn a_newcomer_pushes_nothing_out_and_a_gap_pulls_nothing_in() {
        let first = repack(&Works::new(), &[(2, 300), (3, 200)]);
        let second = repack(&first, &[(1, 100), (2, 300), (3, 200)]);
        assert_eq!(spelled(&second), [(0, vec![2, 3]), (1, vec![1])]);
        assert_eq!(spelled(&repack(&second, &[(1, 100)])), [(1, vec![1])]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn every_object_is_in_one_work_and_moves_only_to_a_new_one(
            revisions in prop::collection::vec(prop::collection::btree_map(0..12_u64, 0..700_usize, 0..12), 1..6),
        ) {
            let mut before = Works::new();
            for sizes in revisions {
                let objects: Vec<_> = sizes.clone().into_iter().collect();
                let after = repack(&before, &objects);
                prop_assert_eq!(after.values().map(Vec::len).sum::<usize>(), objects.len());
                for (work, ids) in &after {
                    prop_assert!(ids.len() == 1 || ids.iter().map(|id| sizes[&id.identity]).sum::<usize>() <= 500);
                    for id in ids {
                        let home = before.iter().find(|(_, held)| held.contains(id)).map(|(home, _)| home);
                        prop_assert!(home.is_none_or(|home| home == work || before.keys().all(|old| old < work)));
                    }
                }
                prop_assert_eq!(&repack(&after, &objects), &after);
                before = after;
            }
        }
    }
}
