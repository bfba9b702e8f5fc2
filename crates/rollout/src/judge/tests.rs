use serde_json::{Value, json};

use super::*;

fn edition(index: u64, id: &str) -> Edition {
    Edition { id: id.to_owned(), revision: format!("p-{index}-snapshot"), ..Edition::default() }
}

/// A placement whose good edition is `a`, under a deadline of 60 s.
struct Case {
    record: TrackRecord,
    deadlines: Vec<Deadline>,
    common: Option<Edition>,
    is_staged: bool,
    retry: &'static str,
    recheck_after: Option<Duration>,
}

impl Case {
    fn new(budget: Value, action: OnFailure) -> Self {
        let deadline = Deadline {
            after: Duration::from_secs(60),
            budget: serde_json::from_value(budget).unwrap(),
            action,
        };
        let record = TrackRecord { good: Some(edition(0, "a")), ..TrackRecord::default() };
        Self {
            record,
            deadlines: vec![deadline],
            common: None,
            is_staged: false,
            retry: "",
            recheck_after: None,
        }
    }

    /// A word for each cluster: `old` has the good edition, `shut` also has no window, `ok` is ready with the trial, `?` has not reported on it,
    /// and a number is for how many seconds it is not ready. After `=`, the trial changes nothing for that cluster.
    fn judge(&mut self, trial: Option<Edition>, clusters: &str) -> String {
        let witness = |name| {
            let word = str::trim_start_matches(name, '=');
            let is_old = ["old", "shut"].contains(&word);
            Witness {
                name,
                has_trial: !is_old,
                has_good: self.record.good.is_some() && (is_old || word != name),
                is_ready: is_old || word == "ok",
                is_closed: word == "shut",
                unready_for: word.parse().ok().map(Duration::from_secs),
            }
        };
        let facts = Facts {
            deadlines: &self.deadlines.iter().map(|deadline| ("safe", deadline)).collect::<Vec<_>>(),
            trial: trial.as_ref(),
            common: self.common.as_ref(),
            witnesses: &clusters.split_whitespace().map(witness).collect::<Vec<_>>(),
            can_return: self.record.good.is_some(),
            is_staged: self.is_staged,
            retry: self.retry,
        };
        (self.record, self.recheck_after) = judge(&self.record, &facts);
        let good = self.record.good.as_ref().map_or("nothing", |good| &good.id);
        self.record.standing().map_or(good.to_owned(), |it| format!("{good}, {:?} of {}", it.action, it.id))
    }

    fn of(&mut self, id: &str, clusters: &str) -> String {
        self.judge(Some(edition(1, id)), clusters)
    }
}

fn strict() -> Case {
    Case::new(json!(0), OnFailure::Rollback)
}

#[test]
fn a_release_fails_at_its_deadline_and_not_before() {
    let mut case = strict();
    assert_eq!(case.of("b", "59 10 old"), "a");
    assert_eq!(case.recheck_after, Some(Duration::from_secs(1)));
    assert_eq!(case.of("b", "60 11 old"), "a, Rollback of b");
}

#[test]
fn a_release_is_good_once_every_online_cluster_is_ready_with_it_and_is_not_judged_again() {
    let mut case = strict();
    for unfinished in ["ok old", "ok ?", "ok 5", "", "=ok"] {
        assert_eq!(case.of("b", unfinished), "a", "{unfinished}");
    }
    assert_eq!(case.of("b", "ok ok"), "b");
    assert_eq!(case.of("b", "900 900"), "b");
}

#[test]
fn the_budget_is_a_count_or_a_share_of_the_online_clusters_and_excuses_no_release_that_works_nowhere() {
    for (budget, clusters, outcome) in [
        (json!(1), "90 ok old", "a"),
        (json!(1), "90 ok ok", "b"),
        (json!(1), "90", "a"),
        (json!(1), "90 90 ok", "a, Pause of b"),
        (json!("50%"), "90 ok old", "a"),
        (json!("50%"), "90 90 old old", "a"),
        (json!("50%"), "90 90 old", "a, Pause of b"),
        (json!(1), "120 old", "a, Pause of b"),
        (json!(1), "120 ok old", "a"),
        (json!(0), "=90 ok", "b"),
    ] {
        assert_eq!(Case::new(budget, OnFailure::Pause).of("b", clusters), outcome, "{clusters}");
    }
}

#[test]
fn failed_content_is_remembered_under_any_revision_while_new_content_is_tried() {
    let mut case = strict();
    assert_eq!(case.of("b", "90 old"), "a, Rollback of b");
    assert_eq!(case.of("b", "old old"), "a, Rollback of b");
    assert_eq!(case.judge(None, "old old"), "a, Rollback of b");
    assert_eq!(case.judge(Some(edition(2, "c")), "ok ok"), "c");
    assert_eq!(case.judge(Some(edition(3, "b")), "old old"), "c, Rollback of b");
}

#[test]
fn each_new_retry_value_grants_one_more_try() {
    let mut case = strict();
    case.of("b", "90 old");
    case.retry = "1";
    assert_eq!(case.of("b", "old old"), "a");
    assert_eq!(case.of("b", "90 old"), "a, Rollback of b");
    assert_eq!(case.of("b", "old old"), "a, Rollback of b");
}

#[test]
fn deleting_the_policy_does_not_let_a_failed_release_out() {
    let mut case = strict();
    case.of("b", "90 old");
    case.deadlines.clear();
    assert_eq!(case.of("b", "old old"), "a, Rollback of b");
    case.of("c", "old old");
    assert_eq!(case.record, TrackRecord::default());
}

#[test]
fn a_first_release_can_only_pause() {
    let mut case = Case { record: TrackRecord::default(), ..strict() };
    assert_eq!(case.of("b", "90"), "nothing, Pause of b");
    assert!(case.record.failures[0].cause.ends_with("no good release to return to"));
}

#[test]
fn what_the_fleet_ran_before_the_policy_is_good_if_it_is_available() {
    let mut case = Case { record: TrackRecord::default(), common: Some(edition(0, "a")), ..strict() };
    assert_eq!(case.judge(None, "ok 5"), "nothing");
    assert_eq!(case.of("b", "old old"), "a");
}

#[test]
fn a_run_of_failed_content_sends_no_cluster_back() {
    let mut case = Case { is_staged: true, ..strict() };
    case.of("b", "90 old");
    assert_eq!(case.of("c", "ok old"), "a");
    assert_eq!(case.of("b", "old old"), "a");
    assert!(case.record.failure("b").is_some());
}

#[test]
fn of_two_policies_that_trip_the_one_that_rolls_back_decides() {
    let mut case = strict();
    case.deadlines.extend(Case::new(json!(0), OnFailure::Pause).deadlines);
    assert_eq!(case.of("b", "90"), "a, Rollback of b");
}

#[test]
fn a_cluster_is_excused_while_it_is_late_within_the_budget() {
    let mut case = Case::new(json!(1), OnFailure::Pause);
    case.of("b", "70 10 old");
    assert_eq!(case.record.excused, Excused { id: "b".into(), clusters: ["70".into()].into(), works: false });
    case.of("b", "ok 10 old");
    assert_eq!(case.record.excused, Excused::default());
    for _ in 0..2 {
        assert_eq!(case.of("b", "ok 70"), "b");
        assert!(case.record.excused.works && case.record.excused.clusters.contains("70"));
    }
}

#[test]
fn a_release_that_only_windows_held_up_is_judged_to_its_end_and_is_good_once_it_is_superseded() {
    let after = |clusters, next| {
        let mut case = strict();
        assert_eq!(case.of("b", "ok shut"), "a");
        case.of("b", clusters);
        case.of(next, "? ?")
    };
    assert_eq!(after("ok shut", "c"), "b");
    assert_eq!(after("ok 5", "c"), "a");
    assert_eq!(after("ok shut", "a"), "a");
    assert_eq!(after("ok 60", "b"), "a, Rollback of b");
}
