//! What a person on call should look at first.

use std::collections::BTreeMap;

use hub_core::api::etcd::{BACKUP_READY, BACKUP_VERIFIED, READY as ETCD_READY};
use hub_core::api::placement::READY;
use hub_core::conditions::{self, Truth, counted};
use hub_core::records::ClusterState;
use hub_core::{Key, SignedDuration, Timestamp, etcd};
use maud::{Markup, html};
use operations::runs::Run;
use operations::summary;

use super::Failure;
use crate::actions::{self, Action};
use crate::look::states::{self, State, Tone};
use crate::look::{self, placement_link};
use crate::params::Params;
use crate::server::Visit;
use crate::store::{Member, Pair, Placed, Seen};

/// What is not settled by then is worth a look.
const SLOW_AFTER: SignedDuration = SignedDuration::from_mins(15);
/// Of one kind. The others are folded away.
const ITEMS_SHOWN: usize = 3;

type Test<'a> = &'a dyn Fn(&Member) -> bool;

struct Item {
    state: State,
    subject: String,
    link: String,
    text: String,
    since: Option<Timestamp>,
    button: Markup,
}

fn item(state: State, subject: impl ToString, link: String, text: impl Into<String>) -> Item {
    Item { state, subject: subject.to_string(), link, text: text.into(), since: None, button: html! {} }
}

pub async fn panel(visit: &Visit, clusters: &Seen<Member>, pairs: &Seen<Pair>) -> Result<Markup, Failure> {
    let (store, viewer) = visit.parts();
    let (placements, runs, approvals, etcds) = tokio::try_join!(
        store.placements.all(viewer),
        store.runs.all(viewer),
        store.approvals.all(viewer),
        store.etcds.all(viewer)
    )?;
    let mut items = of_clusters(clusters);
    for (key, member) in clusters.records().filter(|(_, member)| member.vitals.state == ClusterState::Pending)
    {
        let request = item(
            Tone::Idle.says("Asks to join"),
            key,
            look::cluster_link(&key.name),
            "it gets nothing until it is accepted",
        );
        items.push(Item {
            since: member.created,
            button: actions::button(visit, Action::Accept, key).await?,
            ..request
        });
    }
    for cached in placements.iter() {
        let key = &cached.meta.key;
        let placed = match cached.record() {
            Ok(placed) => placed,
            Err(why) => {
                items.push(item(states::UNREADABLE, key, placement_link(key), why.message));
                continue;
            }
        };
        if let Some(hold) = &placed.hold {
            let held = item(Tone::Warn.says("Removal held"), key, placement_link(key), &hold.losses);
            items.push(Item { button: actions::button(visit, Action::ApproveRemoval, key).await?, ..held });
        } else {
            items.extend(of_placement(key, placed, Timestamp::now()));
        }
    }
    let has_etcd = store.has_etcd();
    let is_whole = [
        clusters.is_whole,
        pairs.is_whole,
        placements.is_whole,
        runs.is_whole,
        approvals.is_whole,
        etcds.is_whole || !has_etcd,
    ];
    items.extend(failed_runs(&runs, &placements));
    items.extend(stuck_runs(&runs));
    let runs: BTreeMap<_, &Run> = runs.records().filter(|(_, run)| !run.status.is_final()).collect();
    for (key, request) in approvals.records().filter(|(_, request)| !request.is_approved()) {
        let Some(run) = runs.get(&request.run()) else { continue };
        let text = format!("the run {} waits at the stage {}", run.meta.key.name, request.spec.target_stage);
        let placement = key.sibling(&run.spec.placement_name);
        let waiting = item(Tone::Idle.says("Approval"), &placement, placement_link(&placement), text);
        items.push(Item { button: actions::button(visit, Action::ApproveStage, key).await?, ..waiting });
    }
    items.extend(drift(visit, pairs));
    items.extend(
        etcds.records().filter(|_| has_etcd).flat_map(|(key, etcd)| of_etcd(key, etcd, Timestamp::now())),
    );

    Ok(look::panel("Needs attention", list(items, is_whole.into_iter().all(|it| it))))
}

fn of_clusters(clusters: &Seen<Member>) -> Vec<Item> {
    let state = |word| Params::default().with("state", word).link("/clusters");
    let now = Timestamp::now();
    let kinds: [(_, _, _, Test); 4] = [
        (Tone::Off.says("Offline"), state("Unreachable"), "no heartbeats", &|member| {
            member.vitals.state == ClusterState::Unreachable
        }),
        (Tone::Off.says("Offline"), state("Unavailable"), "the API server is down", &|member| {
            member.vitals.state == ClusterState::Unavailable
        }),
        (
            Tone::Warn.says("Recovery"),
            state("Recovering"),
            "changes are held since the hub was restored; run `hubctl recover`",
            &|member| member.cluster.is_recovering,
        ),
        (Tone::Warn.says("Certificate"), state(""), "it should have been renewed by now", &|member| {
            member.vitals.certificate.is_some_and(|it| it.is_overdue(now))
        }),
    ];
    let items = kinds.into_iter().filter_map(|(state, link, text, is_affected)| {
        match clusters
            .records()
            .filter(|(_, member)| is_affected(member))
            .map(|(key, _)| key)
            .collect::<Vec<_>>()[..]
        {
            [] => None,
            [only] => Some(item(state, only, look::cluster_link(&only.name), text)),
            ref all => Some(item(
                state,
                conditions::plural(all.len(), "cluster"),
                link,
                format!("{text}: {}", counted("cluster", all)),
            )),
        }
    });
    items.collect()
}

fn of_placement(key: &Key, placed: &Placed, now: Timestamp) -> Option<Item> {
    let (state, Placed { asked, rollout, .. }) = (states::of_placement(placed), placed);
    // Right after an edit, the condition still tells since when the former revision was ready.
    let since = conditions::find(&rollout.status.conditions, READY)
        .filter(|ready| !ready.is_true())
        .and_then(|ready| ready.last_transition_time.time());
    let is_slow =
        !asked.waits_for_a_person() && since.is_some_and(|since| now.duration_since(since) > SLOW_AFTER);
    let state = match rollout.state() {
        _ if state.tone == Tone::Bad => state,
        summary::State::Progressing | summary::State::Pending if is_slow => Tone::Warn.says("Stuck"),
        summary::State::Unscheduled => state,
        _ => return None,
    };
    Some(Item { since, ..item(state, key, placement_link(key), rollout.cause()) })
}

/// Of each placement, the newest run if that has failed. One that a RolloutPolicy has ended is told of already.
fn failed_runs(runs: &Seen<Run>, placements: &Seen<Placed>) -> Vec<Item> {
    let mut all: Vec<_> = runs.records().collect();
    all.sort_by_key(|(_, run)| run.recency());
    let newest: BTreeMap<_, _> =
        all.into_iter().map(|(key, run)| (key.sibling(&run.spec.placement_name), run)).collect();
    let items = placements.records().filter(|(_, placed)| placed.asked.record.standing.is_none()).filter_map(
        |(key, _)| {
            let run = newest.get(key).filter(|run| run.status.is_final() && !run.has_succeeded())?;
            Some(item(
                Tone::Bad.says("Run failed"),
                key,
                placement_link(key),
                format!("{}: {}", run.meta.key.name, run.headline()),
            ))
        },
    );
    items.collect()
}

fn stuck_runs(runs: &Seen<Run>) -> Vec<Item> {
    let stuck = runs.records().filter(|(_, run)| run.status.standing(run.spec.state) == "Stuck");
    let items = stuck.map(|(key, run)| {
        let link = placement_link(&key.sibling(&run.spec.placement_name));
        item(Tone::Bad.says("Run stuck"), key, link, run.headline())
    });
    items.collect()
}

fn drift(visit: &Visit, pairs: &Seen<Pair>) -> Vec<Item> {
    let mut drifted = BTreeMap::<_, Vec<_>>::new();
    for cached in pairs.iter() {
        if let (Some(placement), Ok(pair)) = (&cached.parent, cached.record())
            && states::of_pair(pair, false).tone == Tone::Warn
            && !visit.app.store.is_offline(&pair.binding.cluster)
        {
            drifted.entry(placement).or_default().push(&pair.binding.cluster);
        }
    }
    let items = drifted.into_iter().map(|(key, clusters)| {
        item(
            Tone::Warn.says("Drift"),
            key,
            placement_link(key),
            format!("objects differ from the hub's on {}", counted("cluster", clusters)),
        )
    });
    items.collect()
}

fn of_etcd(key: &Key, etcd::Cluster { spec, status, .. }: &etcd::Cluster, now: Timestamp) -> Vec<Item> {
    let kinds = [
        (ETCD_READY, Tone::Bad.says("etcd down")),
        (BACKUP_READY, Tone::Warn.says("Stale backup")),
        (BACKUP_VERIFIED, Tone::Warn.says("Unproven backup")),
    ];
    let items = kinds
        .into_iter()
        .filter(|(type_, _)| spec.replicas > 0 && (*type_ == ETCD_READY || spec.backup.store().is_some()))
        .filter_map(|(type_, state)| {
            let failing = status.condition(type_).filter(|condition| match condition.truth() {
                Truth::False => true,
                // That is how an overdue one is reported. A new cluster starts so, too.
                Truth::Unknown => {
                    condition.reason != "NotVerifiedYet"
                        && condition
                            .last_transition_time
                            .time()
                            .is_some_and(|since| now.duration_since(since) > SLOW_AFTER)
                }
                Truth::True => false,
            })?;
            Some(Item {
                since: failing.last_transition_time.time(),
                ..item(state, key, Params::naming(key).link("/etcd"), &failing.message)
            })
        });
    items.collect()
}

fn list(items: Vec<Item>, is_whole: bool) -> Markup {
    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    items
        .into_iter()
        .for_each(|item| kinds.entry((item.state.tone, item.state.word)).or_default().push(item));
    let line = |item: &Item| {
        html! {
            div.item {
                (item.state)
                span { a href=(item.link) { (item.subject) } " " span.dim { (look::prose(&item.text)) } }
                span.dim { @if item.since.is_some() { (look::when(item.since)) } }
                span { (item.button) }
            }
        }
    };
    html! {
        @if kinds.is_empty() && is_whole { p { (Tone::Good.says("Nothing needs attention.")) } }
        @for ((_, word), items) in &kinds {
            div id={ "attention-" (word.replace(' ', "-")) } {
                @for item in items.iter().take(ITEMS_SHOWN) { (line(item)) }
                @if items.len() > ITEMS_SHOWN {
                    details {
                        summary { (items.len() - ITEMS_SHOWN) " more" }
                        @for item in items.iter().skip(ITEMS_SHOWN) { (line(item)) }
                    }
                }
            }
        }
        @if !is_whole { (look::note("This covers only what your rights let you list.")) }
    }
}

#[cfg(test)]
mod tests {
    use hub_core::api::etcd::{DruidCondition, Store};
    use hub_core::api::placement::{PROGRESSING, SUCCEEDED, TRACK_RECORD_ANNOTATION};
    use hub_core::conditions::Condition;
    use serde_json::{Value, json};

    use super::*;

    fn at(minute: i64) -> Timestamp {
        Timestamp::from_second(minute * 60).unwrap()
    }

    fn lines(items: &[Item]) -> Vec<String> {
        items
            .iter()
            .map(|it| format!("{}, {}, {}, {}", it.state.word, it.subject, it.link, it.text))
            .collect()
    }

    /// A run of the placement `shop`, made at `minute`.
    fn run(name: &str, minute: i64, state: &str, reason: &str) -> Value {
        let mut conditions = vec![Condition::new(PROGRESSING, false, reason, "why")];
        if ["UpdateRunSucceeded", "UpdateRunFailed"].contains(&reason) {
            conditions.push(Condition::new(SUCCEEDED, reason == "UpdateRunSucceeded", reason, "why"));
        }
        json!({
            "metadata": {"name": name, "creationTimestamp": at(minute).to_string()},
            "spec": {"placementName": "shop", "stagedRolloutStrategyName": "stages", "state": state},
            "status": {"conditions": conditions},
        })
    }

    fn shop(track_record: &str) -> Seen<Placed> {
        let metadata = json!({"name": "shop", "annotations": {TRACK_RECORD_ANNOTATION: track_record}});
        Seen::of(&[json!({"metadata": metadata, "spec": {"resourceSelectors": []}})])
    }

    /// Its BackupReady has been `truth` since minute 0.
    fn backed_up(truth: Truth) -> etcd::Cluster {
        let mut cluster = etcd::Cluster::default();
        cluster.spec.replicas = 1;
        cluster.spec.backup.store = Some(Store { provider: Some("Local".to_owned()), ..Store::default() });
        DruidCondition::new(BACKUP_READY, truth, "Any", "why").set(&mut cluster.status.conditions, at(0));
        cluster
    }

    #[test]
    fn a_placement_that_was_ready_until_an_edit_is_not_stuck() {
        let listed = |was_ready: bool| {
            let mut ready = Condition::new(READY, was_ready, "Any", "why");
            ready.last_transition_time = at(0).into();
            let placements: Seen<Placed> = Seen::of(&[json!({
                "metadata": {"name": "shop", "generation": 2},
                "spec": {"resourceSelectors": []},
                "status": {"conditions": [ready]},
            })]);
            let items = placements.records().filter_map(|(key, placed)| of_placement(key, placed, at(600)));
            items.map(|item| item.state.word.to_string()).collect::<Vec<_>>()
        };
        assert_eq!(listed(false), ["Stuck"]);
        assert!(listed(true).is_empty());
    }

    #[test]
    fn a_stuck_run_is_listed_unless_it_is_stopped() {
        let runs: Seen<Run> = Seen::of(&[
            run("stopped", 0, "Stop", "UpdateRunStuck"),
            run("stuck", 1, "Run", "UpdateRunStuck"),
            run("waiting", 2, "Run", "UpdateRunWaiting"),
        ]);
        assert_eq!(lines(&stuck_runs(&runs)), ["Run stuck, stuck, /placement?name=shop, why"]);
    }

    #[test]
    fn a_failed_run_is_listed_until_a_newer_one_is_made() {
        let listed = |minute: i64, reason: &str| {
            let runs: Seen<Run> =
                Seen::of(&[run("failed", 1, "Run", "UpdateRunFailed"), run("other", minute, "Run", reason)]);
            lines(&failed_runs(&runs, &shop("{}")))
        };
        assert_eq!(listed(0, "UpdateRunSucceeded"), ["Run failed, shop, /placement?name=shop, failed: why"]);
        assert!(listed(2, "UpdateRunSucceeded").is_empty());
        assert!(listed(2, "UpdateRunWaiting").is_empty());
    }

    #[test]
    fn a_run_that_a_rollout_policy_has_ended_is_not_listed_twice() {
        let runs: Seen<Run> = Seen::of(&[run("failed", 1, "Run", "UpdateRunFailed")]);
        assert!(failed_runs(&runs, &shop(r#"{"standing": "a"}"#)).is_empty());
    }

    #[test]
    fn a_failed_backup_is_stale_at_once_and_an_unreported_one_after_a_while() {
        let listed =
            |truth: Truth, minute: i64| lines(&of_etcd(&Key::named("main"), &backed_up(truth), at(minute)));
        let stale = ["Stale backup, main, /etcd?name=main, why"];
        assert_eq!(listed(Truth::False, 0), stale);
        assert_eq!(listed(Truth::Unknown, 16), stale);
        assert!(listed(Truth::Unknown, 15).is_empty());
        assert!(listed(Truth::True, 16).is_empty());
    }

    #[test]
    fn an_etcd_that_hibernates_or_has_no_store_has_no_stale_backup() {
        let (mut hibernating, mut storeless) = (backed_up(Truth::False), backed_up(Truth::False));
        hibernating.spec.replicas = 0;
        storeless.spec.backup.store = None;
        for cluster in [hibernating, storeless] {
            assert!(of_etcd(&Key::named("main"), &cluster, at(16)).is_empty());
        }
    }
}
