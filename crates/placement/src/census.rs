//! The placements as metrics.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use hub_core::api::placement::{PlacementStatus, READY, Stage};
use hub_core::conditions::{self, Truth};
use hub_core::{Cache, Key, Metric, ROLLOUT_DURATION, Runtime, Timestamp};

use crate::StoredPlacement;
use crate::status::ALARMS;

pub const METRICS: [Metric; 3] = [
    Metric::gauge(
        "fleethub_placements",
        &["condition", "status"],
        "Placements of both kinds, by condition. Each counts under `Ready`, under the stages that it has reached, and under `RemovalHeld`, `RolledBack` and `RolloutPaused` while those are True.",
    ),
    Metric::gauge(
        "fleethub_placement_longest_unready_seconds",
        &[],
        "For how long the placement that has been waiting longest is not Ready. Stopped ones and those with the strategy \
         `External` do not count.",
    ),
    ROLLOUT_DURATION,
];

pub fn start(runtime: &Runtime, placements: &Cache<StoredPlacement>) -> anyhow::Result<()> {
    let [by_condition, longest_unready, _] = &METRICS;
    let cache = placements.clone();
    runtime.survey(by_condition, move |tally| {
        let add =
            |condition: &str, status: Truth, count| tally.add(&[condition, &format!("{status:?}")], count);
        [Truth::True, Truth::False, Truth::Unknown].into_iter().for_each(|status| add(READY, status, 0.0));
        for placement in cache.all() {
            let stored = placement.record().map_or(&[][..], |stored| &stored.status.conditions);
            let status =
                |type_: &str| Some(conditions::current(stored, type_, placement.meta.generation)?.status);
            add(READY, status(READY).unwrap_or(Truth::Unknown), 1.0);
            for alarm in ALARMS {
                add(alarm, Truth::True, f64::from(conditions::is_true(stored, alarm)));
            }
            for stage in [Stage::Scheduled, Stage::DiffReported].into_iter().chain(Stage::DELIVERY) {
                if let Some(status) = status(&stage.placement_type(&placement.meta.key)) {
                    add(stage.name(), status, 1.0);
                }
            }
        }
    })?;
    let cache = placements.clone();
    runtime.survey(longest_unready, move |tally| {
        let first = cache.all().iter().filter_map(|placement| unready_since(placement.record().ok()?)).min();
        tally.add(
            &[],
            first.map_or(0, |since| Timestamp::now().duration_since(since).as_secs().max(0)) as f64,
        );
    })
}

fn unready_since(StoredPlacement { asked, status, .. }: &StoredPlacement) -> Option<Timestamp> {
    let ready = conditions::find(&status.conditions, READY)?;
    ready.last_transition_time.time().filter(|_| !ready.is_true() && !asked.waits_for_a_person())
}

/// When each rollout under way began.
#[derive(Default)]
pub struct Stopwatch(HashMap<Key, Instant>);

impl Stopwatch {
    /// Takes in a change of status, and returns how long the rollout took if this ends one.
    pub fn note(
        &mut self,
        key: &Key,
        old: &PlacementStatus,
        new: &PlacementStatus,
        now: Instant,
    ) -> Option<Duration> {
        if old.observed_resource_index != new.observed_resource_index {
            self.0.insert(key.clone(), now);
        }
        let began = conditions::is_true(&new.conditions, READY).then(|| self.0.remove(key))??;
        Some(now - began)
    }

    pub fn forget(&mut self, key: &Key) {
        self.0.remove(key);
    }
}

#[cfg(test)]
mod tests {
    use hub_core::conditions::Condition;

    use super::*;

    #[test]
    fn a_rollout_is_timed_from_its_newest_revision_and_a_recovery_is_none() {
        let status = |index: &str, ready| PlacementStatus {
            observed_resource_index: index.to_owned(),
            conditions: vec![Condition::new(READY, ready, "", "")],
            ..PlacementStatus::default()
        };
        let story =
            [("0", true), ("1", false), ("2", false), ("2", false), ("2", true), ("2", false), ("2", true)];
        let (mut stopwatch, start, story) =
            (Stopwatch::default(), Instant::now(), story.map(|(index, ready)| status(index, ready)));
        let timed = (0..).zip(story.windows(2)).filter_map(|(second, pair)| {
            stopwatch.note(&Key::named("p"), &pair[0], &pair[1], start + Duration::from_secs(second))
        });
        assert_eq!(timed.collect::<Vec<_>>(), [Duration::from_secs(2)]);
    }
}
