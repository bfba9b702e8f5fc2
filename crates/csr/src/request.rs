//! Reads a certificate request, and judges whether it asks for no more than one cluster's identity.

use std::collections::{BTreeMap, BTreeSet};

use hub_core::api::addon;
use hub_core::conditions::Stamp;
use hub_core::membership::{self, ALL_AGENTS_GROUP, CLUSTER_LABEL, SIGNER, USAGES};
use hub_core::{Key, Object, Record, Refusal, Timestamp};
use k8s_openapi::api::certificates::v1::CertificateSigningRequestSpec;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::pkcs10;

/// The reason of each approval that no person gave.
pub const AUTO_APPROVED: &str = "AutoApprovedByHubCSRApprovingController";
/// Condition of a request that the hub will never approve.
pub const MALFORMED: &str = "Malformed";

/// A CertificateSigningRequest that carries a cluster's label.
#[derive(Debug, PartialEq)]
pub struct Request {
    pub state: State,
    /// An add-on's requests are for its own manager to approve.
    pub for_addon: bool,
    pub requester: Requester,
    /// The user name that the certificate would have, or why the request must not be approved.
    pub subject: Result<String, String>,
    /// The type and the reason of each condition.
    pub conditions: Vec<(String, String)>,
}

impl Request {
    /// Whether an agent asks for its own identity again.
    pub fn is_renewal(&self) -> bool {
        self.subject.as_ref() == Ok(&self.requester.user)
    }

    /// Whether it is well-formed, and someone asks for an agent's identity that they do not have.
    pub fn is_join(&self) -> bool {
        !self.for_addon && self.subject.is_ok() && !self.is_renewal()
    }

    pub fn is_auto_approved(&self) -> bool {
        self.conditions.iter().any(|(type_, reason)| type_ == "Approved" && reason == AUTO_APPROVED)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    Pending,
    Approved,
    /// Denied, or failed by the signer.
    Closed,
}

/// Who filed a request, in the form that an access review takes.
#[derive(Debug, PartialEq, Serialize)]
pub struct Requester {
    pub user: String,
    uid: String,
    groups: Vec<String>,
    extra: BTreeMap<String, Vec<String>>,
}

impl Record for Request {
    fn read(object: &Object) -> Result<Self, Refusal> {
        #[derive(Default, Deserialize)]
        struct Status {
            #[serde(default)]
            conditions: Vec<Value>,
        }
        let (spec, status): (CertificateSigningRequestSpec, Status) = object.spec_and_status()?;
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let conditions: Vec<_> =
            status.conditions.iter().map(|each| (text(&each["type"]), text(&each["reason"]))).collect();
        let has = |wanted: &str| conditions.iter().any(|(type_, _)| type_ == wanted);
        Ok(Self {
            state: match (has("Denied") || has("Failed"), has("Approved")) {
                (true, _) => State::Closed,
                (false, true) => State::Approved,
                (false, false) => State::Pending,
            },
            for_addon: object.label(addon::NAME_LABEL).is_some(),
            subject: check(&spec, object.label(CLUSTER_LABEL).unwrap_or_default()),
            requester: Requester {
                user: spec.username.unwrap_or_default(),
                uid: spec.uid.unwrap_or_default(),
                groups: spec.groups.unwrap_or_default(),
                extra: spec.extra.unwrap_or_default(),
            },
            conditions,
        })
    }

    /// Its cluster.
    fn parent(object: &Object) -> Option<Key> {
        object.label(CLUSTER_LABEL).map(Key::named)
    }
}

/// The patch for the `approval` subresource.
pub fn approval(reason: &str, message: &str) -> Value {
    json!({"status": {"conditions": [condition("Approved", reason, message)]}})
}

/// A condition of a request, which holds from now on.
pub fn condition(type_: &str, reason: &str, message: &str) -> Value {
    let now = Stamp::from(Timestamp::now());
    json!({"type": type_, "status": "True", "reason": reason, "message": message, "lastUpdateTime": now})
}

/// The user name that is asked for, if the request is exactly that of an agent of `cluster`.
fn check(spec: &CertificateSigningRequestSpec, cluster: &str) -> Result<String, String> {
    if cluster.is_empty() || membership::is_shared_name(cluster) {
        return Err(format!("{cluster:?} cannot be a cluster's name"));
    }
    if spec.signer_name != SIGNER {
        return Err(format!("its signer is not {SIGNER}"));
    }
    if let Some(usage) = spec.usages.iter().flatten().find(|usage| !USAGES.contains(&usage.as_str())) {
        return Err(format!("it asks for the usage {usage:?}"));
    }
    let subject = pkcs10::subject(&spec.request.0)?;
    fn texts(all: &[String]) -> Vec<&str> {
        all.iter().map(String::as_str).collect()
    }
    let user = check_subject(&texts(&subject.names), &texts(&subject.groups), cluster)?;
    // A cluster that joined a stock hub under such a name may go on renewing.
    if membership::is_reserved_name(cluster) && spec.username.as_ref() != Some(&user) {
        return Err(format!("the name {cluster} is reserved"));
    }
    Ok(user)
}

fn check_subject(names: &[&str], groups: &[&str], cluster: &str) -> Result<String, String> {
    let group = membership::cluster_group(cluster);
    let own_groups: BTreeSet<&str> =
        groups.iter().copied().filter(|asked| *asked != ALL_AGENTS_GROUP).collect();
    if own_groups != BTreeSet::from([group.as_str()]) {
        return Err(format!("it asks for the groups {groups:?}, not for {group}"));
    }
    let agent = |name: &str| name.strip_prefix(&membership::agent_user(cluster, "")).map(str::to_owned);
    match names {
        [name] if agent(name).is_some_and(|agent| !agent.is_empty() && !agent.contains(':')) => {
            Ok((*name).to_owned())
        }
        _ => Err(format!("it asks for the names {names:?}, not for that of one agent of {cluster}")),
    }
}

#[cfg(test)]
mod tests {
    use k8s_openapi::ByteString;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use rcgen::{CertificateParams, DistinguishedName, DnType, KeyPair};

    use super::*;

    const USER: &str = "system:open-cluster-management:c1:agent";
    const GROUP: &str = "system:open-cluster-management:c1";

    fn spec(alternative_names: &[&str]) -> CertificateSigningRequestSpec {
        spec_of(USER, GROUP, alternative_names)
    }

    fn spec_of(user: &str, group: &str, alternative_names: &[&str]) -> CertificateSigningRequestSpec {
        let names: Vec<String> = alternative_names.iter().map(|name| (*name).to_owned()).collect();
        let mut params = CertificateParams::new(names).unwrap();
        params.distinguished_name = DistinguishedName::new();
        params.distinguished_name.push(DnType::CommonName, user);
        params.distinguished_name.push(DnType::OrganizationName, group);
        let pem = params.serialize_request(&KeyPair::generate().unwrap()).unwrap().pem().unwrap();
        CertificateSigningRequestSpec {
            request: ByteString(pem.into_bytes()),
            signer_name: SIGNER.to_owned(),
            usages: Some(USAGES.map(str::to_owned).to_vec()),
            ..Default::default()
        }
    }

    #[test]
    fn an_agents_request_passes_for_its_own_cluster_only() {
        assert_eq!(check(&spec(&[]), "c1"), Ok(USER.to_owned()));
        assert!(check(&spec(&[]), "c2").is_err());
    }

    #[test]
    fn under_a_reserved_name_only_the_agent_itself_may_ask() {
        let user = membership::agent_user("kube-edge", "agent");
        let asked_by = |username: &str| CertificateSigningRequestSpec {
            username: Some(username.to_owned()),
            ..spec_of(&user, &membership::cluster_group("kube-edge"), &[])
        };
        assert_eq!(check(&asked_by(&user), "kube-edge"), Ok(user.clone()));
        assert!(check(&asked_by("bootstrap"), "kube-edge").unwrap_err().contains("is reserved"));
    }

    #[test]
    fn a_name_that_merely_starts_like_the_cluster_is_refused() {
        assert!(check_subject(&["system:open-cluster-management:c10:agent"], &[GROUP], "c1").is_err());
        assert!(check_subject(&["system:open-cluster-management:c1:a:b"], &[GROUP], "c1").is_err());
        assert!(check_subject(&["system:open-cluster-management:c1:"], &[GROUP], "c1").is_err());
    }

    #[test]
    fn only_the_group_of_all_agents_may_be_added() {
        assert!(check_subject(&[USER], &[ALL_AGENTS_GROUP, GROUP], "c1").is_ok());
        assert!(
            check_subject(&[USER], &[GROUP, "system:masters"], "c1").unwrap_err().contains("system:masters")
        );
        assert!(check_subject(&[USER], &[ALL_AGENTS_GROUP], "c1").is_err());
    }

    #[test]
    fn a_second_common_name_is_refused() {
        assert!(check_subject(&[USER, "admin"], &[GROUP], "c1").is_err());
    }

    #[test]
    fn more_than_a_client_certificate_is_refused() {
        assert!(check(&spec(&["hub.example"]), "c1").unwrap_err().contains("alternative names"));
        let serving =
            CertificateSigningRequestSpec { usages: Some(vec!["server auth".to_owned()]), ..spec(&[]) };
        assert!(check(&serving, "c1").unwrap_err().contains("server auth"));
    }

    #[test]
    fn an_access_review_gets_the_requesters_uid_groups_and_extra() {
        let who = json!({"username": "u", "uid": "1", "groups": ["g"], "extra": {"scope": ["s"]}, "request": "", "signerName": ""});
        let request =
            Request::read(&serde_json::from_value(json!({"metadata": {}, "spec": who})).unwrap()).unwrap();
        assert_eq!(
            json!(request.requester),
            json!({"user": "u", "uid": "1", "groups": ["g"], "extra": {"scope": ["s"]}})
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn damage_never_yields_another_identity(at: prop::sample::Index, byte: u8) {
            let mut damaged = spec(&[]);
            *at.get_mut(&mut damaged.request.0) = byte;
            prop_assert!(check(&damaged, "c1").ok().is_none_or(|user| user == USER));
        }

        #[test]
        fn a_subject_passes_for_no_other_cluster_than_its_own(
            asked in "[a1:]{0,3}", agent in "[a1:]{0,2}", group in "[a1:]{0,3}", label in "[a1]{1,2}",
        ) {
            let (user, groups) = (membership::agent_user(&asked, &agent), membership::cluster_group(&group));
            let is_exact = asked == label && group == label && !agent.is_empty() && !agent.contains(':');
            prop_assert_eq!(check_subject(&[&user], &[&groups], &label).is_ok(), is_exact);
        }
    }
}
