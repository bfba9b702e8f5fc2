//! The state of a thing, as a word, a sign and a colour. No page shows the colour alone.

use hub_core::api::etcd::{ALL_MEMBERS_READY, READY};
use hub_core::conditions::Truth;
use hub_core::etcd;
use hub_core::records::{ClusterState, Progress};
use maud::{Markup, Render, html};
use operations::summary;

use crate::store::{Member, Pair, Placed};

/// The most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    Bad,
    Off,
    Warn,
    Busy,
    Idle,
    Good,
}

impl Tone {
    pub fn sign(self) -> char {
        match self {
            Self::Bad => '✕',
            Self::Off => '⊘',
            Self::Warn => '!',
            Self::Busy => '↻',
            Self::Idle => '…',
            Self::Good => '✓',
        }
    }

    pub fn class(self) -> &'static str {
        match self {
            Self::Bad => "bad",
            Self::Off => "off",
            Self::Warn => "warn",
            Self::Busy => "busy",
            Self::Idle => "idle",
            Self::Good => "good",
        }
    }

    pub fn says(self, word: &'static str) -> State {
        State { tone: self, word }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct State {
    pub tone: Tone,
    pub word: &'static str,
}

impl Render for State {
    fn render(&self) -> Markup {
        html! { span.state { i class=(self.tone.class()) aria-hidden="true" { (self.tone.sign()) } (self.word) } }
    }
}

pub const UNREADABLE: State = State { tone: Tone::Bad, word: "Unreadable" };

/// `worst` is the most urgent tone among what is placed there.
pub fn of_cluster(member: &Member, worst: Option<Tone>) -> State {
    match (member.vitals.state, worst) {
        (ClusterState::Pending, _) => Tone::Idle.says("Pending"),
        (ClusterState::Joining, _) => Tone::Busy.says("Joining"),
        (ClusterState::Leaving, _) => Tone::Busy.says("Leaving"),
        (ClusterState::Denied, _) => Tone::Off.says("Denied"),
        (ClusterState::Unavailable, _) => Tone::Off.says("Unavailable"),
        (ClusterState::Unreachable, _) => Tone::Off.says("Unreachable"),
        (ClusterState::Available, _) if member.cluster.is_recovering => Tone::Warn.says("Recovering"),
        (ClusterState::Available, Some(Tone::Bad)) => Tone::Bad.says("Failing"),
        (ClusterState::Available, Some(Tone::Warn)) => Tone::Warn.says("Drifted"),
        (ClusterState::Available, Some(Tone::Busy)) => Tone::Busy.says("Updating"),
        (ClusterState::Available, _) => Tone::Good.says("Available"),
    }
}

pub fn of_pair(Pair { binding, reported }: &Pair, is_offline: bool) -> State {
    let deviates =
        !reported.report.drifted_placements.is_empty() || !reported.report.diffed_placements.is_empty();
    // Under IfNotDrifted, an edit on the member is reported as a failure to apply.
    let is_left_alone =
        reported.report.failed_placements.iter().all(|it| it.condition.reason.starts_with("FoundDrifts"));
    match binding.progress {
        _ if is_offline => Tone::Off.says("Offline"),
        _ if reported.is_deleting || !binding.is_chosen() => Tone::Idle.says("Leaving"),
        _ if !binding.is_delivered() => Tone::Idle.says("Waiting"),
        Progress::Failed if deviates && is_left_alone => Tone::Warn.says("Drifted"),
        Progress::Failed => Tone::Bad.says("Failed"),
        Progress::Pending | Progress::Unreported => Tone::Busy.says("Updating"),
        _ if deviates => Tone::Warn.says("Drifted"),
        _ => Tone::Good.says("Ready"),
    }
}

pub fn of_placement(placed: &Placed) -> State {
    use summary::State as Summary;
    match placed.rollout.state() {
        _ if placed.hold.is_some() => Tone::Warn.says("Held"),
        Summary::Held => Tone::Warn.says("Held"),
        Summary::Refused => Tone::Bad.says("Refused"),
        Summary::Failing => Tone::Bad.says("Failing"),
        Summary::RolledBack => Tone::Bad.says("RolledBack"),
        Summary::Paused => Tone::Bad.says("Paused"),
        Summary::Deleting => Tone::Busy.says("Deleting"),
        _ if placed.asked.is_paused => Tone::Idle.says("Stopped"),
        Summary::Pending => Tone::Idle.says("Pending"),
        Summary::Unscheduled => Tone::Warn.says("Unscheduled"),
        Summary::Progressing => Tone::Busy.says("Progressing"),
        Summary::Degraded => Tone::Warn.says("Degraded"),
        Summary::Available => Tone::Good.says("Available"),
    }
}

/// For the word in which a run, a stage or an explanation says where it stands.
pub fn of_word(word: &str) -> State {
    const WORDS: [(Tone, &[&str]); 6] = [
        (Tone::Bad, &["Failed", "Stuck", "Refused", "RolledBack", "Paused"]),
        (Tone::Off, &["Offline", "NotInFleet"]),
        (Tone::Warn, &["Held"]),
        (Tone::Busy, &["Running", "Started", "Stopping", "NotReady"]),
        (Tone::Idle, &["Waiting", "Pending", "Planned", "Stopped", "NotChosen", "Leaving", "Skipped"]),
        (Tone::Good, &["Ready", "Succeeded"]),
    ];
    let found = WORDS
        .iter()
        .find_map(|(tone, words)| Some(tone.says(words.iter().find(|known| word.starts_with(**known))?)));
    found.unwrap_or(Tone::Idle.says("Unknown"))
}

pub fn of_truth(truth: Option<Truth>, [yes, no]: [&'static str; 2]) -> State {
    match truth {
        Some(Truth::True) => Tone::Good.says(yes),
        Some(Truth::False) => Tone::Bad.says(no),
        _ => Tone::Idle.says("Unknown"),
    }
}

pub fn of_etcd(etcd::Cluster { spec, status, .. }: &etcd::Cluster) -> State {
    match status.truth(READY) {
        _ if spec.replicas == 0 => Tone::Idle.says("Hibernating"),
        _ if status.unfinished_restore().is_some() => Tone::Busy.says("Restoring"),
        Some(Truth::True) if status.truth(ALL_MEMBERS_READY) != Some(Truth::True) => {
            Tone::Warn.says("Degraded")
        }
        ready => of_truth(ready, ["Ready", "NotReady"]),
    }
}
