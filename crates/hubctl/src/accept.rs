//! `hubctl accept`

use std::time::Duration;

use anyhow::{Context, bail, ensure};
use clap::Args;
use csr::request::{self, Request, State};
use hub_core::api::cluster::{JOINED, ManagedCluster};
use hub_core::membership::CLUSTER_LABEL;
use hub_core::records::Cluster;
use hub_core::{Collection, Key, Object, Record, Scope, conditions, parse_duration};
use k8s_openapi::api::certificates::v1::CertificateSigningRequest;
use serde_json::json;

use crate::output::{self, printable};
use crate::{Hub, poll};

/// The hub's controllers write to a new cluster too.
const CONFLICT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Args)]
pub struct Flags {
    #[arg(required = true, value_name = "CLUSTER")]
    clusters: Vec<String>,
    /// The certificate request to approve. Needed if there are several, or the name has joined before
    #[arg(long, value_name = "NAME")]
    request: Option<String>,
    /// How long to wait for a cluster that has not asked yet
    #[arg(long, default_value = "10s", value_parser = parse_duration)]
    timeout: Duration,
}

pub async fn run(hub: &Hub, flags: Flags) -> anyhow::Result<()> {
    ensure!(flags.request.is_none() || flags.clusters.len() == 1, "--request goes with one cluster");
    let clusters = hub.served::<ManagedCluster>().await?;
    for name in &flags.clusters {
        accept(hub, &clusters, name, &flags).await.with_context(|| format!("{name} is not accepted"))?;
    }
    Ok(())
}

async fn accept(hub: &Hub, clusters: &Collection, name: &str, flags: &Flags) -> anyhow::Result<()> {
    let key = Key::named(name);
    let cluster = poll(flags.timeout, async || Ok(clusters.get(&key).await?)).await?;
    let cluster = cluster
        .context("no cluster of that name has asked to join; `hubctl get clusters` lists those that have")?;
    ensure!(!cluster.is_deleting(), "it is leaving the fleet");

    let requests = hub.client.of::<CertificateSigningRequest>();
    let filed = requests.list(&Scope::label_equals(CLUSTER_LABEL, name)).await?;
    let filed = filed
        .iter()
        .map(|object| Ok((object, Request::read(object)?)))
        .collect::<anyhow::Result<Vec<_>>>()?;
    let has_joined = conditions::is_true(&Cluster::read(&cluster)?.conditions, JOINED);
    let named: Vec<_> = filed.iter().map(|(object, request)| (object.name(), request)).collect();
    if let Some(position) = choose(&named, flags.request.as_deref(), has_joined)? {
        let (object, request) = &filed[position];
        requests
            .merge_into(
                &object.to_meta(),
                "approval",
                request::approval("ApprovedByHubctl", "approved with hubctl accept"),
            )
            .await?;
        let requester = printable(&request.requester.user);
        output::print(&format!(
            "{name}: approved the request {}, filed {} ago by {requester}",
            object.name(),
            output::age(object)
        ))?;
    }

    let changed = poll(CONFLICT_TIMEOUT, async || set_accepted(clusters, &cluster).await).await?;
    let outcome = if changed.context("it keeps changing")? { "accepted" } else { "was accepted already" };
    let labels = Some(output::labels(&cluster)).filter(|labels| !labels.is_empty());
    output::print(&format!(
        "{name}: {outcome}{}",
        labels.map(|labels| format!(", with the labels {labels}")).unwrap_or_default()
    ))
}

/// Whether that changed anything, or None after a conflict.
async fn set_accepted(clusters: &Collection, seen: &Object) -> anyhow::Result<Option<bool>> {
    let live = clusters.get(&seen.key()).await?.filter(|live| live.metadata.uid == seen.metadata.uid);
    let live = live.context("it has just been deleted")?;
    if Cluster::read(&live)?.spec.hub_accepts_client {
        return Ok(Some(false));
    }
    match clusters.merge(&live.to_meta(), json!({"spec": {"hubAcceptsClient": true}})).await {
        Err(error) if error.is_race() => Ok(None),
        written => Ok(written.map(|_| Some(true))?),
    }
}

/// The position of the request to approve, if any. Anyone with a bootstrap token can file one under any
/// name, so where there is doubt, a person has to name it.
fn choose(
    filed: &[(&str, &Request)],
    named: Option<&str>,
    has_joined: bool,
) -> anyhow::Result<Option<usize>> {
    let is_open = |request: &Request| request.state == State::Pending && !request.for_addon;
    if let Some(named) = named {
        let found = filed.iter().position(|(name, request)| *name == named && is_open(request));
        let position = found.with_context(|| format!("it has no pending request {named}"))?;
        if let Err(why) = &filed[position].1.subject {
            bail!("the request {named} must not be approved: {why}");
        }
        return Ok(Some(position));
    }
    // Renewals are for the csr controller.
    let is_join =
        |request: &Request| is_open(request) && request.subject.as_ref() != Ok(&request.requester.user);
    let (good, bad): (Vec<_>, Vec<_>) = filed
        .iter()
        .enumerate()
        .filter(|(_, (_, request))| is_join(request))
        .partition(|(_, (_, request))| request.subject.is_ok());
    let was_approved =
        filed.iter().any(|(_, request)| request.state == State::Approved && !request.for_addon);
    let listed = good
        .iter()
        .map(|(_, (name, request))| format!("{name} by {}", request.requester.user))
        .collect::<Vec<_>>()
        .join(", ");
    match (&good[..], bad.first()) {
        ([], Some((_, (name, Request { subject: Err(why), .. })))) if !has_joined && !was_approved => {
            bail!("the request {name} must not be approved: {why}")
        }
        ([], _) => Ok(None),
        _ if has_joined || was_approved => {
            bail!(
                "it has a certificate already, and another is asked for ({listed}); if that is its own agent, name it with --request"
            )
        }
        ([(position, _)], _) => Ok(Some(*position)),
        _ => bail!(
            "several agents ask for that name ({listed}); name the one in your agent's log with --request"
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(state: State, subject: Result<&str, &str>, user: &str) -> Request {
        let object = json!({"metadata": {}, "spec": {"request": "", "signerName": "", "username": user}});
        let read = Request::read(&serde_json::from_value(object).unwrap()).unwrap();
        Request { state, subject: subject.map(str::to_owned).map_err(str::to_owned), ..read }
    }

    #[test]
    fn a_lone_first_request_is_approved_and_a_renewal_is_left_alone() {
        let (join, renewal) = (
            request(State::Pending, Ok("agent"), "bootstrap"),
            request(State::Pending, Ok("agent"), "agent"),
        );
        assert_eq!(choose(&[("renewal", &renewal), ("join", &join)], None, false).unwrap(), Some(1));
        assert_eq!(choose(&[("renewal", &renewal)], None, true).unwrap(), None);
    }

    #[test]
    fn a_contested_or_taken_name_needs_the_request_to_be_named() {
        let (join, earlier) = (
            request(State::Pending, Ok("agent"), "bootstrap"),
            request(State::Approved, Ok("agent"), "bootstrap"),
        );
        assert!(choose(&[("a", &join), ("b", &join)], None, false).is_err());
        assert!(choose(&[("a", &join)], None, true).is_err());
        assert!(choose(&[("a", &join), ("b", &earlier)], None, false).is_err());
        assert_eq!(choose(&[("a", &join), ("b", &join)], Some("b"), true).unwrap(), Some(1));
    }

    #[test]
    fn a_malformed_request_is_never_approved() {
        let greedy = request(State::Pending, Err("it asks for system:masters"), "bootstrap");
        for named in [None, Some("a")] {
            assert!(
                choose(&[("a", &greedy)], named, false).unwrap_err().to_string().contains("system:masters")
            );
        }
    }
}
