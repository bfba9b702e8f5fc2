//! Which key to reconcile next. No clock and no task lives here.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::{Backoff, Key};

const RETRY: Backoff = Backoff::new(Duration::from_millis(50), Duration::from_secs(30));
const SPARE_SLOTS: usize = 256;

/// Real changes go ahead of routine: the start-up backlog and resyncs.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) enum Lane {
    Routine,
    Urgent,
}

/// How a reconcile ended.
#[derive(Clone, Copy, Debug)]
pub(super) enum Outcome {
    Done,
    AgainAfter(Duration),
    Failed,
}

#[derive(Default)]
struct Slot {
    waiting: Option<Lane>,
    running: bool,
    timer: Option<Instant>,
    /// Boxed, since few keys fail and the backlog at start-up is as large as the fleet.
    backoff: Option<Box<Backoff>>,
    group: Group,
}

/// Keys with the same parent, such as the bindings of one placement.
pub(super) type Group = Option<Arc<Key>>;

/// Groups take turns, so that a small one does not wait for all of a large one.
#[derive(Default)]
struct Rota {
    turns: VecDeque<Group>,
    waiting: HashMap<Group, VecDeque<Key>>,
}

impl Rota {
    fn push(&mut self, group: Group, key: Key) {
        let keys = self.waiting.entry(group.clone()).or_default();
        if keys.is_empty() {
            self.turns.push_back(group);
        }
        keys.push_back(key);
    }

    fn pop(&mut self) -> Option<Key> {
        let group = self.turns.pop_front()?;
        let keys = self.waiting.get_mut(&group)?;
        let key = keys.pop_front();
        if keys.is_empty() {
            self.waiting.remove(&group);
        } else {
            self.turns.push_back(group);
        }
        key
    }
}

/// A key waits at most once, and never runs twice at a time.
#[derive(Default)]
pub(super) struct Agenda {
    slots: HashMap<Key, Slot>,
    urgent: Rota,
    /// May hold keys that were promoted since. `take` skips those.
    routine: VecDeque<Key>,
    timers: BTreeSet<(Instant, Key)>,
    depth: usize,
}

impl Agenda {
    pub fn add(&mut self, key: Key, lane: Lane, group: Group) {
        let slot = self.slots.entry(key.clone()).or_default();
        slot.group.clone_from(&group);
        if slot.waiting >= Some(lane) {
            return;
        }
        self.depth += usize::from(slot.waiting.is_none());
        slot.waiting = Some(lane);
        if !slot.running {
            self.line_up(key, lane, group);
        }
    }

    /// Has the key run by `due`, if nothing makes it run sooner.
    pub fn add_by(&mut self, key: Key, due: Instant) {
        let slot = self.slots.entry(key.clone()).or_default();
        if slot.waiting == Some(Lane::Urgent) || slot.timer.is_some_and(|sooner| sooner <= due) {
            return;
        }
        if let Some(later) = slot.timer.replace(due) {
            self.timers.remove(&(later, key.clone()));
        }
        self.timers.insert((due, key));
    }

    /// Has the key's next failure retried as soon as a first one.
    pub fn forgive(&mut self, key: &Key) {
        if let Some(slot) = self.slots.get_mut(key) {
            slot.backoff = None;
        }
    }

    /// The next key to run. It counts as running until [`Self::finish`].
    pub fn take(&mut self, now: Instant) -> Option<Key> {
        while let Some((_, key)) = self.timers.first().filter(|(due, _)| *due <= now).cloned() {
            self.timers.pop_first();
            let Some(slot) = self.slots.get_mut(&key) else { continue };
            slot.timer = None;
            let group = slot.group.clone();
            self.add(key, Lane::Urgent, group);
        }
        loop {
            let Some(key) = self.urgent.pop().or_else(|| self.routine.pop_front()) else {
                // The backlog at start-up is as large as the fleet.
                self.routine.shrink_to_fit();
                if self.slots.capacity() > SPARE_SLOTS + 8 * self.slots.len() {
                    self.slots.shrink_to_fit();
                }
                return None;
            };
            let Some(slot) = self.slots.get_mut(&key).filter(|slot| slot.waiting.is_some() && !slot.running)
            else {
                continue;
            };
            (slot.waiting, slot.running) = (None, true);
            self.depth -= 1;
            // Each run asks for its own timer.
            if let Some(due) = slot.timer.take() {
                self.timers.remove(&(due, key.clone()));
            }
            return Some(key);
        }
    }

    pub fn finish(&mut self, key: Key, outcome: Outcome, now: Instant) {
        let Some(mut slot) = self.slots.remove(&key) else { return };
        slot.running = false;
        let backoff = slot.backoff.take();
        let delay = match outcome {
            Outcome::Done => None,
            Outcome::AgainAfter(delay) => Some(delay),
            Outcome::Failed => {
                Some(slot.backoff.insert(backoff.unwrap_or_else(|| Box::new(RETRY))).next_delay())
            }
        };
        let asked_meanwhile = slot.timer.inspect(|due| drop(self.timers.take(&(*due, key.clone()))));
        slot.timer = delay.and_then(|delay| now.checked_add(delay)).into_iter().chain(asked_meanwhile).min();
        if let Some(due) = slot.timer {
            self.timers.insert((due, key.clone()));
        }
        if let Some(lane) = slot.waiting {
            self.line_up(key.clone(), lane, slot.group.clone());
        }
        if slot.waiting.is_some() || slot.timer.is_some() {
            self.slots.insert(key, slot);
        }
    }

    pub fn next_timer(&self) -> Option<Instant> {
        self.timers.first().map(|(due, _)| *due)
    }

    /// How many keys wait for a worker.
    pub fn depth(&self) -> usize {
        self.depth
    }

    fn line_up(&mut self, key: Key, lane: Lane, group: Group) {
        match lane {
            Lane::Routine => self.routine.push_back(key),
            Lane::Urgent => self.urgent.push(group, key),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drain(agenda: &mut Agenda, now: Instant) -> Vec<String> {
        std::iter::from_fn(|| agenda.take(now)).map(|key| key.to_string()).collect()
    }

    #[test]
    fn real_changes_go_ahead_of_the_backlog_and_each_key_runs_once() {
        let mut agenda = Agenda::default();
        for name in ["a", "b", "c"] {
            agenda.add(Key::named(name), Lane::Routine, None);
        }
        agenda.add(Key::named("c"), Lane::Urgent, None);
        agenda.add(Key::named("c"), Lane::Urgent, None);
        assert_eq!(agenda.depth(), 3);
        assert_eq!(drain(&mut agenda, Instant::now()), ["c", "a", "b"]);
        assert_eq!(agenda.depth(), 0);
    }

    #[test]
    fn a_small_group_does_not_wait_for_all_of_a_large_one() {
        let mut agenda = Agenda::default();
        for (group, name) in [("large", "a"), ("large", "b"), ("large", "c"), ("small", "z")] {
            agenda.add(Key::named(name), Lane::Urgent, Some(Key::named(group).into()));
        }
        assert_eq!(drain(&mut agenda, Instant::now()), ["a", "z", "b", "c"]);
    }

    #[test]
    fn changes_that_can_wait_share_one_run_and_none_is_lost() {
        let (mut agenda, key, start) = (Agenda::default(), Key::named("a"), Instant::now());
        let at = |seconds| start + Duration::from_secs(seconds);
        [3, 2, 4].into_iter().for_each(|due| agenda.add_by(key.clone(), at(due)));
        assert_eq!(agenda.take(at(1)), None);
        assert_eq!(drain(&mut agenda, at(2)), ["a"]);

        agenda.add_by(key.clone(), at(5));
        agenda.finish(key.clone(), Outcome::AgainAfter(Duration::from_secs(60)), at(3));
        assert_eq!(drain(&mut agenda, at(5)), ["a"]);

        agenda.add_by(key.clone(), at(6));
        assert_eq!(agenda.take(at(7)), None);
        agenda.finish(key.clone(), Outcome::Done, at(8));
        assert_eq!(drain(&mut agenda, at(8)), ["a"]);
        agenda.finish(key, Outcome::Done, at(9));
        assert!(agenda.slots.is_empty() && agenda.timers.is_empty());
    }

    #[test]
    fn a_change_during_a_run_causes_one_more_run_after_it() {
        let (mut agenda, key, now) = (Agenda::default(), Key::named("a"), Instant::now());
        agenda.add(key.clone(), Lane::Urgent, None);
        agenda.take(now);
        agenda.add(key.clone(), Lane::Urgent, None);
        assert_eq!(agenda.take(now), None);
        agenda.finish(key.clone(), Outcome::Done, now);
        assert_eq!(drain(&mut agenda, now), ["a"]);
        agenda.finish(key, Outcome::Done, now);
        assert!(agenda.slots.is_empty());
    }

    #[test]
    fn a_failing_key_backs_off_until_it_succeeds() {
        let (mut agenda, key, mut now) = (Agenda::default(), Key::named("a"), Instant::now());
        agenda.add(key.clone(), Lane::Urgent, None);
        let mut run = |outcome| {
            assert_eq!(agenda.take(now), Some(key.clone()));
            agenda.finish(key.clone(), outcome, now);
            assert_eq!(agenda.take(now), None);
            let delay = agenda.next_timer().unwrap() - now;
            now += delay;
            delay
        };
        let delays: Vec<_> = (0..20).map(|_| run(Outcome::Failed)).collect();
        assert!(
            delays[..8].is_sorted() && delays[19] > Duration::from_secs(20) && delays[19].as_secs() <= 30
        );
        assert_eq!(run(Outcome::AgainAfter(Duration::from_secs(7))), Duration::from_secs(7));
        assert!(run(Outcome::Failed) <= Duration::from_millis(50));
    }

    #[test]
    fn a_new_spec_does_not_inherit_the_backoff_of_the_old_one() {
        let (mut agenda, key, now) = (Agenda::default(), Key::named("a"), Instant::now());
        let fail = |agenda: &mut Agenda| {
            agenda.add(key.clone(), Lane::Urgent, None);
            agenda.take(now);
            agenda.finish(key.clone(), Outcome::Failed, now);
            agenda.next_timer().unwrap() - now
        };
        assert!((0..20).map(|_| fail(&mut agenda)).max() > Some(Duration::from_secs(10)));
        agenda.forgive(&key);
        assert!(fail(&mut agenda) < Duration::from_secs(1));
    }
}
