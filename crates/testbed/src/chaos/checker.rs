//! The promises that have to hold throughout, judged from what watches have seen. No client and no clock lives here.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::wishes::Spot;

/// For how long after a cluster is back the rollout may still take it for offline.
const RETURN_LAG: Duration = Duration::from_secs(20);
/// How much later than the rollout the checker may hear that one is offline.
const WATCH_LAG: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Checker {
    wanted: BTreeSet<Spot>,
    /// How often each has stopped being wanted, less how often it was deleted.
    permits: BTreeMap<Spot, u32>,
    /// For each that has been wanted: the position among its values from which they were asked for since it last came to be.
    wanted_from: BTreeMap<Spot, usize>,
    /// By object, in the order in which they were asked for.
    asked: BTreeMap<String, Vec<String>>,
    /// How far along those each member has come.
    reached: BTreeMap<Spot, usize>,
    /// By cluster: the binding's revision, and whether it is ready with that.
    bindings: BTreeMap<String, (String, bool)>,
    /// The clusters that were given a revision and are not ready with it yet.
    under_way: BTreeSet<String>,
    /// When a ready cluster was given a revision while another was under way, and those two.
    overlaps: Vec<(Duration, String, String)>,
    /// The members that run the broken image, by their own word.
    failing: BTreeSet<&'static str>,
    /// When one came to run it while another did, and those two.
    shared_failures: Vec<(Duration, &'static str, &'static str)>,
    /// When each cluster was offline. The last may not have ended.
    absences: BTreeMap<String, Vec<(Duration, Duration)>>,
    broken: Vec<String>,
}

impl Checker {
    /// Before the edit is made.
    pub fn wish(&mut self, wanted: BTreeSet<Spot>, values: impl Iterator<Item = (String, String)>) {
        for spot in self.wanted.difference(&wanted) {
            *self.permits.entry(spot.clone()).or_default() += 1;
        }
        for spot in wanted.difference(&self.wanted) {
            self.wanted_from.insert(spot.clone(), self.asked.get(&spot.1).map_or(0, Vec::len));
        }
        self.wanted = wanted;
        for (object, value) in values {
            let asked = self.asked.entry(object).or_default();
            asked.extend((asked.last() != Some(&value)).then_some(value));
        }
    }

    /// With `is_ordered`, a value that was asked for earlier must not follow a later one.
    pub fn saw_value(&mut self, spot: Spot, value: &str, is_ordered: bool) {
        let namespace = |spot: &Spot| spot.1.split('/').next().map(str::to_owned);
        if !self.wanted_from.keys().any(|known| known.0 == spot.0 && namespace(known) == namespace(&spot)) {
            return self.broken.push(format!("{} has {}, and was never chosen", spot.0, spot.1));
        }
        let from = self.reached.get(&spot).copied().filter(|_| is_ordered).unwrap_or(0);
        match self
            .asked
            .get(&spot.1)
            .and_then(|asked| asked.iter().skip(from).position(|asked| asked == value))
        {
            Some(steps) => {
                // The member is past the time when the object was unwanted, whether or not it went.
                let is_past = self.wanted_from.get(&spot).is_some_and(|since| from + steps >= *since);
                if is_ordered && is_past && self.wanted.contains(&spot) {
                    self.permits.remove(&spot);
                }
                self.reached.insert(spot, from + steps);
            }
            None => self.broken.push(format!(
                "{} has {value} in {}, which nobody has asked for, or not any more",
                spot.0, spot.1
            )),
        }
    }

    pub fn saw_deletion(&mut self, spot: Spot) {
        match self.permits.get_mut(&spot).filter(|permits| **permits > 0) {
            Some(permits) => *permits -= 1,
            None => self.broken.push(format!("{} has lost {}, which is still wanted", spot.0, spot.1)),
        }
    }

    /// For the placement whose budget is one cluster.
    pub fn saw_binding(&mut self, cluster: &str, revision: &str, is_ready: bool, now: Duration) {
        let before = self.bindings.insert(cluster.to_owned(), (revision.to_owned(), is_ready));
        if let Some((_, was_ready)) = before.filter(|(old, _)| old != revision && !old.is_empty()) {
            let others = self.under_way.iter().filter(|other| was_ready && *other != cluster);
            self.overlaps.extend(others.map(|other| (now, cluster.to_owned(), other.clone())));
            self.under_way.insert(cluster.to_owned());
        }
        if is_ready {
            self.under_way.remove(cluster);
        }
    }

    /// The same budget as a member shows it, so that a binding that is wrongly called ready does not hide a breach.
    pub fn saw_image(&mut self, member: &'static str, is_broken: bool, now: Duration) {
        if !is_broken {
            self.failing.remove(member);
        } else if !self.failing.contains(member) {
            self.shared_failures.extend(self.failing.iter().map(|other| (now, member, *other)));
            self.failing.insert(member);
        }
    }

    /// A list does not say in which order things happened.
    pub fn lost_track_of_bindings(&mut self) {
        (self.bindings, self.under_way) = Default::default();
    }

    pub fn saw_cluster(&mut self, cluster: &str, is_online: bool, now: Duration) {
        let absences = self.absences.entry(cluster.to_owned()).or_default();
        match absences.last_mut().filter(|(_, end)| *end == Duration::MAX) {
            Some((_, end)) if is_online => *end = now,
            None if !is_online => absences.push((now, Duration::MAX)),
            _ => {}
        }
    }

    /// An offline cluster spends no budget, and two watches do not tell of things at the same moment.
    pub fn verdict(&self) -> Vec<String> {
        let was_away = |cluster: &String, at: Duration| {
            let mut absences = self.absences.get(cluster).into_iter().flatten();
            absences.any(|(start, end)| *start <= at + WATCH_LAG && at <= end.saturating_add(RETURN_LAG))
        };
        let overspent = self.overlaps.iter().filter(|(at, _, other)| !was_away(other, *at));
        let overspent = overspent.map(|(at, cluster, other)| {
            format!("at {at:.1?}, {cluster} was updated while {other} was not ready, beyond maxUnavailable")
        });
        // One that was offline may apply what it was given at any later time.
        let has_been_away = |member: &str, at: Duration| {
            self.absences.get(member).into_iter().flatten().any(|(start, _)| *start <= at + WATCH_LAG)
        };
        let failed =
            self.shared_failures.iter().filter(|(at, a, b)| !has_been_away(a, *at) && !has_been_away(b, *at));
        let failed = failed.map(|(at, a, b)| format!("at {at:.1?}, both {a} and {b} ran the broken image"));
        self.broken.iter().cloned().chain(overspent).chain(failed).collect()
    }

    /// How many breaches of the budget an absence has excused.
    pub fn excused(&self) -> usize {
        self.overlaps.len() + self.shared_failures.len() + self.broken.len() - self.verdict().len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spot() -> Spot {
        ("a", "n/settings".to_owned())
    }

    fn wishing(values: &[Option<&str>]) -> Checker {
        let mut checker = Checker::default();
        for value in values {
            checker.wish(
                value.map(|_| spot()).into_iter().collect(),
                value.map(|value| (spot().1, value.to_owned())).into_iter(),
            );
        }
        checker
    }

    #[test]
    fn an_object_may_go_once_for_each_time_that_it_was_unwanted() {
        let mut checker = wishing(&[Some("1"), None, Some("2")]);
        checker.saw_deletion(spot());
        assert!(checker.verdict().is_empty());
        checker.saw_deletion(spot());
        assert_eq!(checker.verdict(), ["a has lost n/settings, which is still wanted"]);
    }

    #[test]
    fn a_removal_that_was_skipped_does_not_excuse_a_later_one() {
        let mut checker = wishing(&[Some("1"), None, Some("2")]);
        checker.saw_value(spot(), "2", true);
        checker.saw_deletion(spot());
        assert_eq!(checker.verdict().len(), 1);
    }

    #[test]
    fn a_member_that_was_never_chosen_gets_nothing() {
        let mut checker = wishing(&[Some("1")]);
        checker.saw_value(("b", spot().1), "1", false);
        assert_eq!(checker.verdict(), ["b has n/settings, and was never chosen"]);
    }

    #[test]
    fn only_one_member_at_a_time_runs_the_broken_image() {
        let (mut checker, now) = (Checker::default(), Duration::ZERO);
        for (member, is_broken) in [("a", true), ("a", true), ("a", false), ("b", true), ("c", true)] {
            assert!(checker.verdict().is_empty());
            checker.saw_image(member, is_broken, now);
        }
        assert_eq!((checker.verdict().len(), checker.excused()), (1, 0));
        checker.saw_cluster("c", false, now + 2 * WATCH_LAG);
        assert_eq!(checker.verdict().len(), 1);
        checker.saw_cluster("b", false, now);
        assert_eq!((checker.verdict().len(), checker.excused()), (0, 1));
    }

    #[test]
    fn values_may_be_skipped_but_neither_made_up_nor_brought_back() {
        for (seen, broken) in [(["1", "3", "3"], 0), (["1", "4", "3"], 1), (["1", "3", "2"], 1)] {
            let mut checker = wishing(&[Some("1"), Some("2"), Some("3")]);
            seen.iter().for_each(|value| checker.saw_value(spot(), value, true));
            assert_eq!(checker.verdict().len(), broken, "{seen:?}");
        }
    }

    #[test]
    fn two_clusters_under_way_break_the_budget_unless_the_first_is_offline() {
        let (mut checker, now) = (Checker::default(), Duration::from_secs(100));
        for (cluster, revision, is_ready) in
            [("a", "0", true), ("b", "0", true), ("a", "1", false), ("a", "2", false), ("b", "2", false)]
        {
            assert!(checker.verdict().is_empty());
            checker.saw_binding(cluster, revision, is_ready, now);
        }
        assert_eq!(checker.verdict().len(), 1);
        checker.saw_cluster("a", false, now);
        assert!(checker.verdict().is_empty());
    }
}
