//! Required and preferred affinity, by labels and by properties.

use hub_core::api::placement::{ClusterTerm, Policy, PropertyOperator, PropertyRequirement, SortOrder};
use hub_core::quantity::Amount;
use hub_core::{Refusal, selector};
use kube::core::{Selector, SelectorExt};

use super::Member;
use super::framework::{Candidate, Filter, Score, Scorer};

fn invalid(why: String) -> Refusal {
    Refusal::new("InvalidPolicy", why)
}

fn labels_of(term: &ClusterTerm) -> Result<Selector, Refusal> {
    selector::compile(term.label_selector.as_ref()).map_err(invalid)
}

struct Demand<'a> {
    requirement: &'a PropertyRequirement,
    bound: i128,
}

impl<'a> Demand<'a> {
    fn new(requirement: &'a PropertyRequirement) -> Result<Self, Refusal> {
        let text = requirement.values.concat();
        // The cast saturates what is beyond an amount's range, such as 1e40.
        let bound = Amount::parse(&text)
            .map(Amount::nanos)
            .or_else(|| Some((text.parse::<f64>().ok()? * 1e9) as i128));
        let bound =
            bound.ok_or_else(|| invalid(format!("the value for {} is out of range", requirement.name)))?;
        Ok(Self { requirement, bound })
    }

    fn is_met_by(&self, member: &Member) -> bool {
        member.properties.get(&self.requirement.name).is_some_and(|value| match self.requirement.operator {
            PropertyOperator::Gt => *value > self.bound,
            PropertyOperator::Ge => *value >= self.bound,
            PropertyOperator::Eq => *value == self.bound,
            PropertyOperator::Ne => *value != self.bound,
            PropertyOperator::Lt => *value < self.bound,
            PropertyOperator::Le => *value <= self.bound,
        })
    }

    /// It leaves out the cluster's value, or the stored decision would be written again with each change.
    fn objection(&self, member: &Member) -> String {
        let PropertyRequirement { name, operator, values } = self.requirement;
        match member.properties.contains_key(name) {
            true => format!("its property {name} is not {operator:?} {}", values.concat()),
            false => format!("it reports no number for the property {name}"),
        }
    }
}

pub struct RequiredAffinity<'a>(Vec<(Selector, Vec<Demand<'a>>)>);

impl<'a> RequiredAffinity<'a> {
    pub fn new(policy: &'a Policy) -> Result<Self, Refusal> {
        let terms = policy.required_terms().iter().map(|term| {
            let requirements = term.property_selector.iter().flat_map(|selector| &selector.match_expressions);
            Ok((labels_of(term)?, requirements.map(Demand::new).collect::<Result<_, _>>()?))
        });
        terms.collect::<Result<_, _>>().map(Self)
    }
}

impl Filter for RequiredAffinity<'_> {
    fn reject(&self, Candidate { member, .. }: &Candidate) -> Option<String> {
        self.0.first()?;
        let mut first_unmet = None;
        for (_, demands) in self.0.iter().filter(|(labels, _)| labels.matches(&member.labels)) {
            first_unmet.get_or_insert(demands.iter().find(|demand| !demand.is_met_by(member))?);
        }
        Some(first_unmet.map_or_else(
            || "its labels match no required affinity term".to_owned(),
            |demand| demand.objection(member),
        ))
    }
}

/// A sorter, with the range of its property over the whole fleet.
struct Scale<'a> {
    property: &'a str,
    /// The value that gets none of the weight, and the one that gets all.
    ends: Option<(i128, i128)>,
}

impl Scale<'_> {
    fn share(&self, weight: i64, member: &Member) -> Option<i64> {
        let ((worst, best), value) = (self.ends?, member.properties.get(self.property)?);
        let fraction = value.abs_diff(worst) as f64 / best.abs_diff(worst) as f64;
        (best != worst).then(|| (weight as f64 * fraction).round() as i64)
    }
}

pub struct PreferredAffinity<'a>(Vec<(Selector, i64, Option<Scale<'a>>)>);

impl<'a> PreferredAffinity<'a> {
    pub fn new(policy: &'a Policy, fleet: &[&Member]) -> Result<Self, Refusal> {
        let terms = policy.preferred_terms().iter().map(|term| {
            let scale = term.preference.property_sorter.as_ref().map(|sorter| {
                let values =
                    || fleet.iter().filter_map(|member| member.properties.get(&sorter.name).copied());
                let ends = match sorter.sort_order {
                    SortOrder::Descending => values().min().zip(values().max()),
                    SortOrder::Ascending => values().max().zip(values().min()),
                };
                Scale { property: &sorter.name, ends }
            });
            Ok((labels_of(&term.preference)?, term.weight, scale))
        });
        terms.collect::<Result<_, _>>().map(Self)
    }
}

impl Scorer for PreferredAffinity<'_> {
    fn score(&self, Candidate { member, .. }: &Candidate, score: &mut Score) {
        for (_, weight, scale) in self.0.iter().filter(|(labels, ..)| labels.matches(&member.labels)) {
            score.affinity +=
                scale.as_ref().map_or(*weight, |scale| scale.share(*weight, member).unwrap_or(0));
        }
    }
}
