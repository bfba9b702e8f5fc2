//! A cluster's requests to join, and its acceptance.

use std::fmt;

use anyhow::{Context, bail};
use csr::name::Name;
use csr::request::{self, Request, State};
use hub_core::api::cluster::{DENIED_ANNOTATION, ManagedCluster};
use hub_core::membership::{CLUSTER_LABEL, SUBJECT_PREFIX};
use hub_core::records::Cluster;
use hub_core::{Client, Object, Record, Scope};
use k8s_openapi::api::certificates::v1::CertificateSigningRequest;
use serde_json::{Value, json};

use crate::text;

pub struct Filed {
    pub object: Object,
    pub request: Request,
}

/// Those of the cluster's own agents, without its add-ons'.
pub async fn filed_for(client: &Client, cluster: &str) -> anyhow::Result<Vec<Filed>> {
    let (requests, mut filed) = (client.of::<CertificateSigningRequest>(), Vec::new());
    for object in requests.list(&Scope::label_equals(CLUSTER_LABEL, cluster)).await? {
        filed.push(Filed { request: Request::read(&object)?, object });
    }
    filed.retain(|filed| !filed.request.for_addon);
    Ok(filed)
}

impl Filed {
    /// Whether it waits for a person. Renewals are for the csr controller.
    pub fn awaits_person(&self) -> bool {
        self.request.state == State::Pending && !self.request.is_renewal()
    }

    pub fn who_asked(&self) -> String {
        let (name, age, user) = (self.object.name(), text::age(&self.object), &self.request.requester.user);
        let wanted =
            self.request.subject.as_ref().map(|subject| format!(", to act as {subject}")).unwrap_or_default();
        text::printable(&format!("the request {name} was filed {age} ago by {user}{wanted}"))
    }

    /// Sends a patch to the `approval` subresource.
    pub async fn decide(&self, client: &Client, verdict: Value) -> hub_core::Result<()> {
        let requests = client.of::<CertificateSigningRequest>();
        requests.merge_into(&self.object.to_meta(), "approval", verdict).await.map(drop)
    }
}

/// What a person should know before accepting a cluster.
pub struct Application {
    pub cluster: Object,
    pub filed: Vec<Filed>,
    known: Name,
}

impl Application {
    pub async fn read(client: &Client, cluster: Object) -> anyhow::Result<Self> {
        anyhow::ensure!(!cluster.is_deleting(), "it is leaving the fleet");
        Ok(Self {
            known: Name::read(client, cluster.name()).await?,
            filed: filed_for(client, cluster.name()).await?,
            cluster,
        })
    }

    /// See [`choose`].
    pub fn choose(&self, named: Option<&str>) -> anyhow::Result<Option<&Filed>> {
        choose(&self.filed, named, self.known.has_joined)
    }

    pub fn cautions(&self) -> Vec<String> {
        // Whoever created the cluster chose these, and placements select on them.
        let (labels, known) = (text::labels(&self.cluster), &self.known);
        let labelled = (!labels.is_empty()).then(|| format!("it has the labels {labels}"));
        let housed = (known.has_namespace && !known.is_accepted && !known.has_joined).then(|| {
            "the hub has a namespace of this name already, and its agent gets rights in there".to_owned()
        });
        labelled.into_iter().chain(housed).collect()
    }

    /// Approves `chosen`, and says whether the cluster was not accepted before.
    pub async fn grant(
        &self,
        client: &Client,
        chosen: Option<&Filed>,
        (reason, message): (&str, &str),
    ) -> anyhow::Result<bool> {
        if let Some(chosen) = chosen {
            chosen.decide(client, request::approval(reason, message)).await?;
        }
        if Cluster::read(&self.cluster)?.spec.hub_accepts_client {
            return Ok(false);
        }
        let patch = json!({"metadata": {"annotations": {DENIED_ANNOTATION: null}}, "spec": {"hubAcceptsClient": true}});
        client.of::<ManagedCluster>().merge_any_version(&self.cluster.to_meta(), patch).await?;
        Ok(true)
    }
}

/// Why a person has to name the request to approve.
#[derive(Debug)]
pub struct Doubt {
    pub cause: &'static str,
    askers: Vec<String>,
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} ({}); name the request in your agent's log with --request",
            self.cause,
            self.askers.join("; ")
        )
    }
}

impl std::error::Error for Doubt {}

/// The request to approve, if any. Anyone with a bootstrap token can file one under any name, so where there
/// is doubt, a person has to name it.
fn choose<'a>(
    filed: &'a [Filed],
    named: Option<&str>,
    has_joined: bool,
) -> anyhow::Result<Option<&'a Filed>> {
    let checked = |filed: &'a Filed| match &filed.request.subject {
        Ok(_) => Ok(Some(filed)),
        Err(why) => bail!("the request {} must not be approved: {why}", filed.object.name()),
    };
    if let Some(named) = named {
        let found =
            filed.iter().find(|filed| filed.object.name() == named && filed.request.state == State::Pending);
        return checked(found.with_context(|| format!("it has no pending request {named}"))?);
    }
    let (good, bad): (Vec<_>, Vec<_>) =
        filed.iter().filter(|filed| filed.awaits_person()).partition(|filed| filed.request.subject.is_ok());
    let has_certificate = has_joined || filed.iter().any(|filed| filed.request.state == State::Approved);
    let cause = match (&good[..], bad.first()) {
        ([], Some(malformed)) if !has_certificate => return checked(malformed),
        ([], _) => return Ok(None),
        _ if has_certificate => "it has a certificate already, and another is asked for",
        ([only], _) if only.request.requester.user.starts_with(SUBJECT_PREFIX) => {
            "another member's agent asks for it"
        }
        ([only], _) => return Ok(Some(only)),
        _ => "several agents ask for that name",
    };
    Err(Doubt { cause, askers: good.iter().map(|filed| filed.who_asked()).collect() }.into())
}

#[cfg(test)]
mod tests {
    use csr::request::Request;
    use hub_core::{Object, Record};

    use super::*;

    fn filed(name: &str, state: State, subject: Result<&str, &str>, user: &str) -> Filed {
        let object =
            json!({"metadata": {"name": name}, "spec": {"request": "", "signerName": "", "username": user}});
        let object: Object = serde_json::from_value(object).unwrap();
        let subject = subject.map(str::to_owned).map_err(str::to_owned);
        Filed { request: Request { state, subject, ..Request::read(&object).unwrap() }, object }
    }

    fn join(name: &str) -> Filed {
        filed(name, State::Pending, Ok("agent"), "bootstrap")
    }

    fn chosen(filed: &[Filed], named: Option<&str>, has_joined: bool) -> Result<String, String> {
        let chosen = choose(filed, named, has_joined).map_err(|error| error.to_string())?;
        Ok(chosen.map_or("", |filed| filed.object.name()).to_owned())
    }

    #[test]
    fn a_lone_first_request_is_approved_and_a_renewal_is_left_alone() {
        let renewal = || filed("renewal", State::Pending, Ok("agent"), "agent");
        assert_eq!(chosen(&[renewal(), join("join")], None, false).unwrap(), "join");
        assert_eq!(chosen(&[renewal()], None, true).unwrap(), "");
    }

    #[test]
    fn a_contested_or_taken_name_needs_the_request_to_be_named() {
        let earlier = filed("b", State::Approved, Ok("agent"), "bootstrap");
        let by_member = filed("a", State::Pending, Ok("agent"), "system:open-cluster-management:other:x");
        assert!(chosen(&[join("a"), join("b")], None, false).is_err());
        assert!(chosen(&[join("a")], None, true).is_err());
        assert!(chosen(&[join("a"), earlier], None, false).is_err());
        assert!(chosen(&[by_member], None, false).is_err());
        assert_eq!(chosen(&[join("a"), join("b")], Some("b"), true).unwrap(), "b");
    }

    #[test]
    fn a_malformed_request_is_never_approved() {
        let greedy = [filed("a", State::Pending, Err("it asks for system:masters"), "bootstrap")];
        for named in [None, Some("a")] {
            assert!(chosen(&greedy, named, false).unwrap_err().contains("system:masters"));
        }
    }
}
