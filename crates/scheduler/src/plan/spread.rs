//! Picks clusters one at a time, so that each pick sees the topology spread that the earlier ones have made.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use hub_core::api::placement::{SpreadConstraint, WhenUnsatisfiable};

use super::Member;
use super::framework::Score;

const VIOLATION_SCORE: i64 = -1000;

/// A cluster that has passed the filters. Among equals the greatest name wins, as in KubeFleet.
pub type Ranked<'a> = (Score, &'a str);

/// One constraint, and how many chosen clusters each value of its label has.
struct Topology<'a> {
    constraint: &'a SpreadConstraint,
    positions: HashMap<&'a str, usize>,
    counts: Vec<i64>,
    least: i64,
    most: i64,
    /// How many values have the least.
    lowest: usize,
    /// Whether some cluster that can be picked lacks the label.
    is_partial: bool,
}

impl<'a> Topology<'a> {
    fn new(constraint: &'a SpreadConstraint, fleet: &[&'a Member]) -> Self {
        let mut positions = HashMap::new();
        for value in fleet.iter().filter_map(|member| member.labels.get(&constraint.topology_key)) {
            let next = positions.len();
            positions.entry(value.as_str()).or_insert(next);
        }
        Self {
            constraint,
            counts: vec![0; positions.len()],
            least: 0,
            most: 0,
            lowest: positions.len(),
            is_partial: false,
            positions,
        }
    }

    fn domain_of(&self, member: &Member) -> Option<usize> {
        self.positions.get(member.labels.get(&self.constraint.topology_key)?.as_str()).copied()
    }

    fn add(&mut self, domain: usize) {
        self.lowest -= usize::from(self.counts[domain] == self.least);
        self.counts[domain] += 1;
        self.most = self.most.max(self.counts[domain]);
        if self.lowest == 0 {
            self.least += 1;
            self.lowest = self.counts.iter().filter(|count| **count == self.least).count();
        }
    }

    /// No cluster scores more.
    fn best_score(&self) -> i64 {
        self.score(self.least).max(self.is_partial.then_some(0)).unwrap_or_default()
    }

    /// For one more cluster in a domain that has this many. None if the constraint forbids it.
    fn score(&self, count: i64) -> Option<i64> {
        let change = match count {
            count if count == self.most => 1,
            count if count == self.least && self.lowest == 1 => -1,
            _ => 0,
        };
        match self.constraint.when_unsatisfiable {
            _ if self.most - self.least + change <= self.constraint.max_skew => Some(-change),
            WhenUnsatisfiable::ScheduleAnyway => Some(VIOLATION_SCORE),
            WhenUnsatisfiable::DoNotSchedule => None,
        }
    }
}

/// A cluster's place in each topology.
type Domains = Vec<Option<usize>>;

pub struct Picker<'a> {
    topologies: Vec<Topology<'a>>,
    /// Clusters in the same domains always have the same spread score, so only the best of each can be next.
    /// That one is the last, and the groups are in the order of those.
    groups: Vec<(Domains, Vec<Ranked<'a>>)>,
}

impl<'a> Picker<'a> {
    pub fn new(
        constraints: &'a [SpreadConstraint],
        fleet: &[&'a Member],
        chosen: impl Iterator<Item = &'a Member>,
        fit: Vec<(Ranked<'a>, &Member)>,
    ) -> Self {
        let topologies = constraints.iter().map(|constraint| Topology::new(constraint, fleet)).collect();
        let mut picker = Self { topologies, groups: Vec::new() };
        for member in chosen {
            picker.count(&picker.domains_of(member));
        }
        let mut groups: BTreeMap<Domains, Vec<Ranked>> = BTreeMap::new();
        for (ranked, member) in fit {
            groups.entry(picker.domains_of(member)).or_default().push(ranked);
        }
        groups.values_mut().for_each(|group| group.sort_unstable());
        picker.groups.extend(groups);
        picker.groups.sort_unstable_by_key(|(_, group)| group.last().copied());
        for (position, topology) in picker.topologies.iter_mut().enumerate() {
            topology.is_partial = picker.groups.iter().any(|(domains, _)| domains[position].is_none());
        }
        picker
    }

    /// The best cluster that the constraints allow now.
    pub fn pick(&mut self) -> Option<Ranked<'a>> {
        let (mut best, ceiling) = (None, self.topologies.iter().map(Topology::best_score).sum::<i64>());
        for (position, (domains, group)) in self.groups.iter().enumerate().rev() {
            let (Some(&(score, name)), Ok(spread)) = (group.last(), self.spread(domains)) else { continue };
            best = best.max(Some(((Score { spread, ..score }, name), position)));
            // The others rank lower but for their spread, and that cannot be better.
            if spread == ceiling {
                break;
            }
        }
        let (best, position) = best?;
        let (domains, mut group) = self.groups.remove(position);
        group.pop();
        self.count(&domains);
        if !group.is_empty() {
            let position = self.groups.partition_point(|(_, other)| other.last() < group.last());
            self.groups.insert(position, (domains, group));
        }
        Some(best)
    }

    /// Those not picked: the allowed ones, best first, and the others with the reason.
    pub fn rest(self) -> (Vec<Ranked<'a>>, Vec<(&'a str, String)>) {
        let (mut allowed, mut forbidden) = (Vec::new(), Vec::new());
        for (domains, group) in &self.groups {
            for &(score, name) in group {
                match self.spread(domains) {
                    Ok(spread) => allowed.push((Score { spread, ..score }, name)),
                    Err(label) => {
                        forbidden.push((name, format!("it would exceed maxSkew over the label {label}")))
                    }
                }
            }
        }
        allowed.sort_unstable_by_key(|&ranked| Reverse(ranked));
        (allowed, forbidden)
    }

    fn domains_of(&self, member: &Member) -> Domains {
        self.topologies.iter().map(|topology| topology.domain_of(member)).collect()
    }

    fn count(&mut self, domains: &Domains) {
        for (topology, domain) in self.topologies.iter_mut().zip(domains) {
            domain.iter().for_each(|domain| topology.add(*domain));
        }
    }

    /// The sum over the constraints, or the label of the first that forbids the pick.
    fn spread(&self, domains: &Domains) -> Result<i64, &'a str> {
        let scores = self.topologies.iter().zip(domains).map(|(topology, domain)| {
            domain
                .map_or(Some(0), |domain| topology.score(topology.counts[domain]))
                .ok_or(topology.constraint.topology_key.as_str())
        });
        scores.sum()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn each_pick_is_the_best_of_all_that_are_left(
            clusters in prop::collection::vec(([0..4_u8, 0..7], 0..3_i64, any::<bool>()), 0..16),
            rules in prop::array::uniform2((1..3, prop::sample::select(vec!["DoNotSchedule", "ScheduleAnyway"]))),
        ) {
            let keys = ["zone", "rack"];
            let constraints = keys.iter().zip(rules).map(|(key, (skew, rule))| json!({"topologyKey": key, "maxSkew": skew, "whenUnsatisfiable": rule}));
            let constraints: Vec<SpreadConstraint> = serde_json::from_value(constraints.collect()).unwrap();
            let members = Vec::from_iter(clusters.iter().enumerate().map(|(name, &(places, affinity, viable))| {
                // The place 0 stands for no label.
                let labels = keys.iter().zip(places).filter(|(_, place)| *place > 0);
                let labels = labels.map(|(key, place)| (key.to_string(), place.to_string())).collect();
                (name.to_string(), Score { affinity, viable, ..Score::default() }, Member { labels, ..Member::default() })
            }));
            let fleet = Vec::from_iter(members.iter().map(|(_, _, member)| member));
            let after = |picks: usize| {
                let fit = members.iter().map(|(name, score, member)| ((*score, name.as_str()), member)).collect();
                let mut picker = Picker::new(&constraints, &fleet, std::iter::empty(), fit);
                (0..picks).for_each(|_| _ = picker.pick());
                picker
            };
            for picks in 0..=members.len() {
                prop_assert_eq!(after(picks).pick(), after(picks).rest().0.first().copied());
            }
        }
    }
}
