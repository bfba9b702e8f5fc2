//! The members' health, agents and certificates.

use hub_core::api::cluster::ManagedCluster;
use hub_core::conditions::counted;
use hub_core::records::{Cluster, ClusterState, Vitals};
use hub_core::{Record, Scope, Timestamp, VERSION};

use super::{Finding, Verdict};
use crate::Hub;

pub async fn check(hub: &Hub) -> anyhow::Result<Vec<Finding>> {
    let stored = match hub.client.of::<ManagedCluster>().list(&Scope::default()).await {
        Err(error) if error.is_not_found() => return Ok(Vec::new()),
        listed => listed?,
    };
    let mut clusters = Vec::new();
    for object in &stored {
        clusters.push((object.name(), Vitals::of(object, &Cluster::read(object)?)?));
    }
    let now = Timestamp::now();
    let warning = |check, trouble: &str, remedy, has: &dyn Fn(&Vitals) -> bool| {
        let names: Vec<_> = clusters.iter().filter(|(_, vitals)| has(vitals)).map(|(name, _)| name).collect();
        (!names.is_empty())
            .then(|| Verdict::Warning.on(check, format!("{trouble}: {}", counted("cluster", names)), remedy))
    };
    let warnings = [
        warning("members", "offline", "see `hubctl describe cluster NAME`", &|vitals| {
            matches!(vitals.state, ClusterState::Unavailable | ClusterState::Unreachable)
        }),
        warning("agents", &format!("not at {VERSION}"), "upgrade the agent's chart there", &|vitals| {
            vitals.agent_version.as_ref().is_some_and(|version| version != VERSION)
        }),
        warning(
            "certificates",
            "overdue for renewal",
            "see hub-csr, the signer, and the agent's log",
            &|vitals| vitals.certificate.is_some_and(|validity| validity.is_overdue(now)),
        ),
    ];
    let available = clusters.iter().filter(|(_, vitals)| vitals.state == ClusterState::Available).count();
    let mut findings: Vec<_> = warnings.into_iter().flatten().collect();
    if findings.is_empty() {
        findings.push(Verdict::Ok.on(
            "members",
            format!("{available} of {} are available", clusters.len()),
            "",
        ));
    }
    Ok(findings)
}
