//! Filters and scorers. A new scheduling rule is one type here, and one line in [`Framework::new`].

use hub_core::Refusal;
use hub_core::api::cluster::{Taint, TaintEffect};
use hub_core::api::placement::{PlacementType, Policy, Toleration};
use hub_core::records::Binding;

use super::Member;
use super::affinity::{PreferredAffinity, RequiredAffinity};

/// A cluster as one placement sees it.
pub struct Candidate<'a> {
    pub member: &'a Member,
    /// If the placement is there already, under an older policy or on its way out.
    pub binding: Option<&'a Binding>,
}

/// Compared field by field, in this order. More is better.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Score {
    pub viable: bool,
    pub spread: i64,
    pub taints: i64,
    pub affinity: i64,
    pub sticky: bool,
}

pub trait Filter {
    /// Why the cluster cannot be chosen, if it cannot.
    fn reject(&self, candidate: &Candidate) -> Option<String>;
}

pub trait Scorer {
    fn score(&self, candidate: &Candidate, score: &mut Score);
}

/// The filters and scorers that one policy calls for.
pub struct Framework<'a> {
    filters: Vec<Box<dyn Filter + 'a>>,
    scorers: Vec<Box<dyn Scorer + 'a>>,
}

impl<'a> Framework<'a> {
    pub fn new(policy: &'a Policy, fleet: &[&Member]) -> Result<Self, Refusal> {
        if policy.placement_type == PlacementType::PickFixed {
            return Ok(Self { filters: vec![Box::new(Eligibility)], scorers: Vec::new() });
        }
        let taints = || Box::new(Taints(&policy.tolerations));
        Ok(Self {
            filters: vec![Box::new(RequiredAffinity::new(policy)?), Box::new(Eligibility), taints()],
            scorers: vec![
                Box::new(Eligibility),
                taints(),
                Box::new(PreferredAffinity::new(policy, fleet)?),
                Box::new(Stickiness),
            ],
        })
    }

    /// The cluster's score, or the reason of the first filter that rejects it.
    pub fn judge(&self, candidate: &Candidate) -> Result<Score, String> {
        if let Some(reason) = self.filters.iter().find_map(|filter| filter.reject(candidate)) {
            return Err(reason);
        }
        let mut score = Score::default();
        self.scorers.iter().for_each(|scorer| scorer.score(candidate, &mut score));
        Ok(score)
    }
}

/// Ill health keeps a placement from coming, and never makes it leave.
struct Eligibility;

impl Filter for Eligibility {
    fn reject(&self, candidate: &Candidate) -> Option<String> {
        candidate.member.why_offline.filter(|_| candidate.binding.is_none()).map(str::to_owned)
    }
}

/// An offline cluster that is on its way out is taken back only for a place that would stay empty.
impl Scorer for Eligibility {
    fn score(&self, candidate: &Candidate, score: &mut Score) {
        score.viable =
            candidate.member.why_offline.is_none() || candidate.binding.is_some_and(Binding::is_chosen);
    }
}

struct Taints<'a>(&'a [Toleration]);

impl Taints<'_> {
    fn untolerated<'m>(&self, member: &'m Member) -> impl Iterator<Item = &'m Taint> {
        member
            .taints
            .iter()
            .filter(|taint| !self.0.iter().any(|toleration| toleration.tolerates(&taint.key, &taint.value)))
    }
}

impl Filter for Taints<'_> {
    fn reject(&self, candidate: &Candidate) -> Option<String> {
        let repels = |taint: &&Taint| match taint.effect {
            TaintEffect::NoSelect => true,
            TaintEffect::NoSelectIfNew => candidate.binding.is_none(),
            TaintEffect::PreferNoSelect => false,
        };
        self.untolerated(candidate.member)
            .find(repels)
            .map(|taint| format!("its taint {} is not tolerated", taint.key))
    }
}

impl Scorer for Taints<'_> {
    fn score(&self, candidate: &Candidate, score: &mut Score) {
        score.taints -=
            i64::from(self.untolerated(candidate.member).any(|t| t.effect == TaintEffect::PreferNoSelect));
    }
}

/// Among equals, stay where the placement runs.
struct Stickiness;

impl Scorer for Stickiness {
    fn score(&self, candidate: &Candidate, score: &mut Score) {
        score.sticky = candidate.binding.is_some();
    }
}
