//! What the members' Leases say of them, and of the cluster.

use std::collections::BTreeSet;
use std::time::Duration;

use hub_core::Timestamp;
use hub_core::api::etcd::*;
use hub_core::conditions::Truth;
use hub_core::etcd::lease::Report;

use crate::flags::Patience;

pub struct Witness {
    pub name: String,
    pub report: Report,
    /// Only looked up for one that is silent.
    pub has_ready_pod: bool,
}

pub fn is_older(time: Timestamp, age: Duration, now: Timestamp) -> bool {
    time.checked_add(age).is_ok_and(|end| end < now)
}

impl Witness {
    pub fn is_silent(&self, patience: Patience, now: Timestamp) -> bool {
        self.report.renewed.is_some_and(|time| is_older(time, patience.etcd_member_unknown_threshold, now))
    }

    /// None if it has not spoken as a member of the present cluster.
    pub fn status(&self, stored: &EtcdStatus, patience: Patience, now: Timestamp) -> Option<MemberStatus> {
        let renewed = self.report.renewed.filter(|time| time.as_second() >= stored.incarnation())?;
        let (identity, grace) = (
            self.report.identity()?,
            patience.etcd_member_unknown_threshold + patience.etcd_member_notready_threshold,
        );
        let (status, reason) = match self.is_silent(patience, now) {
            false => (MemberState::Ready, "LeaseSucceeded"),
            true if is_older(renewed, grace, now) => (MemberState::NotReady, "UnknownGracePeriodExceeded"),
            true if self.has_ready_pod => (MemberState::Unknown, "LeaseExpired"),
            true => (MemberState::NotReady, "ContainersNotReady"),
        };
        let before = stored.members.iter().find(|member| member.name == self.name && member.status == status);
        Some(MemberStatus {
            name: self.name.clone(),
            id: Some(format!("{:x}", identity.member)),
            role: Some(identity.role().to_owned()),
            status,
            reason: reason.to_owned(),
            last_transition_time: before.map_or(now.into(), |before| before.last_transition_time.clone()),
        })
    }
}

pub fn conditions(witnesses: &[Witness], members: &[MemberStatus], size: u16) -> [DruidCondition; 3] {
    let count = |state| members.iter().filter(|member| member.status == state).count();
    let (up, ready) = (members.len() - count(MemberState::NotReady), count(MemberState::Ready));
    let tally = format!("{ready} of {size} members are ready");
    let silent = |type_| {
        DruidCondition::new(type_, Truth::Unknown, "NoMembersInStatus", "no member has renewed its Lease")
    };
    let judged = |type_, holds: bool, reasons: [&str; 2]| {
        DruidCondition::new(type_, holds, reasons[usize::from(!holds)], &tally)
    };
    let [quorum, all] = match members {
        [] => [READY, ALL_MEMBERS_READY].map(silent),
        _ => [
            judged(READY, up > members.len() / 2, ["Quorate", "QuorumLost"]),
            judged(
                ALL_MEMBERS_READY,
                ready == members.len() && ready >= size.into(),
                ["AllMembersReady", "NotAllMembersReady"],
            ),
        ],
    };
    [quorum, all, cluster_ids(witnesses, members)]
}

/// A silent member's Lease may be from before it joined anew.
fn cluster_ids(witnesses: &[Witness], members: &[MemberStatus]) -> DruidCondition {
    let speaks = |witness: &&Witness| {
        members.iter().any(|member| member.name == witness.name && member.status == MemberState::Ready)
    };
    let ids: BTreeSet<_> =
        witnesses.iter().filter(speaks).filter_map(|witness| witness.report.identity()?.cluster).collect();
    let garbled = witnesses
        .iter()
        .find(|witness| witness.report.holder.is_some() && witness.report.identity().is_none());
    let listed = Vec::from_iter(ids.iter().map(|id| format!("{id:x}"))).join(", ");
    let (truth, reason, message) = match (ids.len(), garbled) {
        (2.., _) => (
            Truth::True,
            "MultipleClusterIDsDetected",
            format!("the members are in different clusters: {listed}"),
        ),
        (_, Some(witness)) => (
            Truth::Unknown,
            "UnableToParseLeaseHolderIdentity",
            format!("the Lease {} has a malformed holder", witness.name),
        ),
        (0, None) => (Truth::Unknown, "NoClusterIDDetected", "no member names its cluster".to_owned()),
        (1, None) => {
            (Truth::False, "NoClusterIDMismatchDetected", format!("the members are in the cluster {listed}"))
        }
    };
    DruidCondition::new(CLUSTER_ID_MISMATCH, truth, reason, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    const PATIENCE: Patience = Patience {
        etcd_member_unknown_threshold: Duration::from_secs(60),
        etcd_member_notready_threshold: Duration::from_secs(300),
    };

    /// Each member is its holder, the age of its Lease, and whether its pod is ready. Gives all the reasons.
    fn judge(members: &[(&str, i64, bool)]) -> Vec<String> {
        let now = Timestamp::constant(1000, 0);
        let witness = |(ordinal, (holder, age, has_ready_pod)): (usize, &(&str, i64, bool))| Witness {
            name: ordinal.to_string(),
            report: Report {
                holder: Some((*holder).to_owned()),
                renewed: Timestamp::from_second(1000 - age).ok(),
                ..Report::default()
            },
            has_ready_pod: *has_ready_pod,
        };
        let witnesses = Vec::from_iter(members.iter().enumerate().map(witness));
        let listed = Vec::from_iter(
            witnesses.iter().filter_map(|witness| witness.status(&EtcdStatus::default(), PATIENCE, now)),
        );
        let of_cluster = conditions(&witnesses, &listed, 3).map(|condition| condition.reason);
        listed.into_iter().map(|member| member.reason).chain(of_cluster).collect()
    }

    #[test]
    fn a_member_is_judged_by_its_leases_age_and_then_by_its_pod() {
        assert_eq!(
            judge(&[("1:a:Leader", 60, false), ("2:b:Member", 61, true), ("3:b:Member", 61, false)]),
            [
                "LeaseSucceeded",
                "LeaseExpired",
                "ContainersNotReady",
                "Quorate",
                "NotAllMembersReady",
                "NoClusterIDMismatchDetected"
            ]
        );
        assert_eq!(
            judge(&[("1:Leader", 0, true), ("2:Member", 361, true)]),
            [
                "LeaseSucceeded",
                "UnknownGracePeriodExceeded",
                "QuorumLost",
                "NotAllMembersReady",
                "NoClusterIDDetected"
            ]
        );
    }

    #[test]
    fn two_clusters_and_a_bad_holder_show() {
        assert_eq!(
            judge(&[("1:a:Leader", 0, true), ("2:a:Member", 0, true), ("3:b:Leader", 0, true)])[4..],
            ["AllMembersReady", "MultipleClusterIDsDetected"]
        );
        assert_eq!(
            judge(&[("junk", 0, true)]),
            ["NoMembersInStatus", "NoMembersInStatus", "UnableToParseLeaseHolderIdentity"]
        );
    }
}
