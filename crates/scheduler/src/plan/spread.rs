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

    /// None if the constraint forbids one more cluster there.
    fn score(&self, domain: usize) -> Option<i64> {
        let change = match self.counts[domain] {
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
    /// That one is the last.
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
        Self { groups: groups.into_iter().collect(), ..picker }
    }

    /// The best cluster that the constraints allow now.
    pub fn pick(&mut self) -> Option<Ranked<'a>> {
        let heads = self.groups.iter().enumerate().filter_map(|(position, (domains, group))| {
            let (score, name) = *group.last()?;
            Some(((Score { spread: self.spread(domains).ok()?, ..score }, name), position))
        });
        let (best, position) = heads.max()?;
        self.groups[position].1.pop();
        self.count(&self.groups[position].0.clone());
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
                .map_or(Some(0), |domain| topology.score(domain))
                .ok_or(topology.constraint.topology_key.as_str())
        });
        scores.sum()
    }
}
