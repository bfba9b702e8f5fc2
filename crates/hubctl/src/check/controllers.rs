//! Which controllers lead. A Lease counts as held once it is seen to change, so no clock has to be right.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use hub_core::installation::{CORE_CONTROLLERS, VERSION_ANNOTATION};
use hub_core::{Object, VERSION};
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::coordination::v1::Lease;
use serde_json::Value;

use super::{Finding, Verdict};
use crate::{Hub, poll};

/// A leader that has not renewed for this long has stopped writing.
const RENEWAL_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Default)]
struct Seat {
    /// Whether a Deployment asks for a replica.
    is_deployed: bool,
    has_lease: bool,
    /// Whether the Lease has a holder who does not renew it. One who stops cleanly frees it.
    is_abandoned: bool,
    /// Who has just renewed the Lease, and their version.
    leader: Option<(String, String)>,
}

pub async fn check(hub: &Hub) -> anyhow::Result<Vec<Finding>> {
    let ours = hub.installation();
    let core: BTreeSet<_> = CORE_CONTROLLERS.iter().map(|name| format!("hub-{name}")).collect();
    let mut seats: BTreeMap<_, _> = core.iter().map(|name| (name.clone(), Seat::default())).collect();
    let deployments = match hub.client.of::<Deployment>().list(&ours).await {
        Err(error) if error.is_forbidden() => None,
        listed => Some(listed?),
    };
    for deployment in deployments.iter().flatten() {
        seats.entry(deployment.name().to_owned()).or_default().is_deployed =
            deployment.parse::<Value>()?["spec"]["replicas"] != 0;
    }

    let leases = hub.client.of::<Lease>();
    let first = leases.list(&ours).await?;
    let is_new = |lease: &Object| {
        first.iter().all(|old| old.metadata.resource_version != lease.metadata.resource_version)
    };
    poll(RENEWAL_TIMEOUT, async || {
        let mut is_settled = true;
        for lease in leases.list(&ours).await? {
            let holder = lease.parse::<Value>()?["spec"]["holderIdentity"].as_str().map(str::to_owned);
            let version = lease.annotation(VERSION_ANNOTATION).unwrap_or_default().to_owned();
            let seat = seats.entry(lease.name().to_owned()).or_default();
            is_settled &= holder.is_none() || is_new(&lease);
            seat.is_abandoned = holder.is_some() && !is_new(&lease);
            (seat.has_lease, seat.leader) =
                (true, holder.filter(|_| is_new(&lease)).map(|holder| (holder, version)));
        }
        // A pod that has just started, or a standby, is about to lead.
        Ok((is_settled && seats.values().all(|seat| !seat.is_deployed || seat.leader.is_some()))
            .then_some(()))
    })
    .await?;
    let unseen = deployments.is_none().then(|| {
        Verdict::Skipped.on(
            "deployments",
            "you may not list them, so a controller that has never led does not show",
            "run this with the role fleethub:admin",
        )
    });
    // An uninstalled controller may have had no right left to free its Lease, so that counts only for want of better.
    seats.values_mut().for_each(|seat| seat.is_deployed |= deployments.is_none() && seat.is_abandoned);
    Ok(seats
        .iter()
        .map(|(name, seat)| judge(name, seat, core.contains(name), &hub.namespace))
        .chain(unseen)
        .collect())
}

fn judge(name: &str, seat: &Seat, is_core: bool, namespace: &str) -> Finding {
    let enable =
        format!("enable it in the chart; a {name} that you run yourself shows here only with --leader-elect");
    match &seat.leader {
        Some((holder, version)) if version == VERSION => {
            Verdict::Ok.on(name, format!("{holder} leads, at {version}"), "")
        }
        Some((holder, version)) => Verdict::Warning.on(
            name,
            format!("{holder} leads, at {version}"),
            format!("bring the controllers and hubctl ({VERSION}) to one version"),
        ),
        None if seat.is_deployed => Verdict::Failed.on(
            name,
            "it is deployed, and no replica leads",
            format!(
                "see `kubectl -n {namespace} describe pods -l app.kubernetes.io/name={name}`, and their logs"
            ),
        ),
        None if is_core && seat.has_lease => {
            Verdict::Failed.on(name, "nobody leads, and the hub needs it", enable)
        }
        None if is_core => Verdict::Warning.on(name, "it has never led, and the hub needs it", enable),
        None => Verdict::Skipped.on(name, "it is optional, and does not run", ""),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_controller_that_should_lead_and_does_not_is_a_failure() {
        let verdict = |is_core, is_deployed, has_lease, version: Option<&str>| {
            let leader = version.map(|version| ("pod".to_owned(), version.to_owned()));
            judge("hub-x", &Seat { is_deployed, has_lease, leader, ..Seat::default() }, is_core, "hub")
                .verdict
        };
        assert_eq!(verdict(true, true, true, Some(VERSION)), Verdict::Ok);
        assert_eq!(verdict(true, true, true, Some("0.0.1")), Verdict::Warning);
        assert_eq!(verdict(false, true, false, None), Verdict::Failed);
        assert_eq!(verdict(true, false, true, None), Verdict::Failed);
        assert_eq!(verdict(true, false, false, None), Verdict::Warning);
        assert_eq!(verdict(false, false, true, None), Verdict::Skipped);
    }
}
