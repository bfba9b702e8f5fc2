//! What to publish and to report, as a pure function of the spec and the facts.

use std::collections::{BTreeMap, BTreeSet};

use hub_core::api::controller_manager::{ConfigSpec, ConfigStatus, Proxy, TlsProfile};
use hub_core::conditions::{Condition, Truth};
use serde_json::{Value, json};

use super::facts::{Facts, Kubeadm};
use super::gates;
use super::render::Rendered;
use super::running::Running;
use crate::findings::{Findings, listing};
use crate::inputs::{Gates, Input, Inputs, Revision};
use crate::observers::{self, latency, tls};
use crate::{document, framework};

/// Below TLS 1.3, Go does not serve HTTP/2 without one of them, and kube-controller-manager exits.
const HTTP2_CIPHERS: [&str; 2] = ["ECDHE-RSA-AES128-GCM-SHA256", "ECDHE-ECDSA-AES128-GCM-SHA256"];

pub struct Decision {
    pub observed: Value,
    pub rendered: Rendered,
    pub findings: Findings,
    omitted: BTreeMap<String, String>,
    drifted: Condition,
}

pub fn decide(spec: &ConfigSpec, facts: &Facts, previous: Option<Value>) -> Decision {
    let profile = spec.worker_latency_profile.clone().unwrap_or_default();
    let (previous, revisions) = starting_point(&profile, &facts.pods, previous);
    let mut versions: BTreeSet<_> = facts.pods.iter().filter_map(|pod| pod.version).collect();
    versions.extend(spec.upgrading_to.as_deref().and_then(gates::version_of));
    if let Input::Found(version) = facts.version {
        versions.insert(version);
    }
    let (gates, omitted) = sifted_gates(spec, &versions);
    let from_kubeadm = |field: fn(&Kubeadm) -> &Option<String>| {
        facts.kubeadm.and_then(|kubeadm| field(kubeadm).clone().map_or(Input::Unused, Input::Found))
    };
    let list = |joined: &String| joined.split(',').map(|cidr| cidr.trim().to_owned()).collect();
    let inputs = Inputs {
        cluster_name: from_kubeadm(|kubeadm| &kubeadm.cluster_name),
        gates: facts.version.map(|_| gates),
        pod_cidrs: from_kubeadm(|kubeadm| &kubeadm.pod_cidrs).map(list),
        service_cidrs: match &facts.service_cidr {
            Input::Unused => from_kubeadm(|kubeadm| &kubeadm.service_cidrs).map(list),
            served => served.map(|cidr| cidr.0.clone()),
        },
        latency_profile: Input::Found(profile),
        revisions,
        proxy: checked_proxy(spec.proxy.clone().unwrap_or_default()),
        tls: checked_tls(spec.tls_security_profile.clone().unwrap_or_default()),
        ..Inputs::default()
    };
    let (observed, mut findings) = framework::observe(&observers::ALL, &inputs, &previous);
    if let Some((minor, _)) =
        versions.iter().find(|version| !omitted.is_empty() && gates::column(**version).is_none())
    {
        findings.fail(&format!("featureGates are left out, since those of 1.{minor} are not known"));
    }
    let rendered = Rendered::of(&observed);
    let drifted = match facts.pods.as_slice() {
        [] => Condition::new(
            "Drifted",
            Truth::Unknown,
            "NoPod",
            "kube-system has no pod of kube-controller-manager",
        ),
        pods => listing(
            "Drifted",
            "PodDiffers",
            &Vec::from_iter(pods.iter().filter_map(|pod| pod.drift(&rendered))),
        ),
    };
    Decision { observed, rendered, findings, omitted, drifted }
}

impl Decision {
    /// Its conditions have no times yet.
    pub fn status(self, generation: i64) -> ConfigStatus {
        let omitted: Vec<_> = self.omitted.iter().map(|(name, why)| format!("{name}: {why}")).collect();
        let own = [listing("FeatureGatesOmitted", "WouldNotStart", &omitted), self.drifted];
        let finish = |mut condition: Condition| {
            if condition.reason.is_empty() {
                condition.reason = "AsExpected".to_owned();
            }
            condition.at_generation(generation)
        };
        let conditions = self.findings.conditions().into_iter().chain(own).map(finish).collect();
        ConfigStatus { conditions, flags: self.rendered.flags, omitted_feature_gates: self.omitted }
    }
}

/// The previous document and the revisions, for a change to this latency profile.
fn starting_point(profile: &str, pods: &[Running], published: Option<Value>) -> (Value, Vec<Revision>) {
    let (is_first, mut previous) = (published.is_none(), published.unwrap_or_else(|| json!({})));
    let all_run = |period: &Option<Value>| pods.iter().all(|pod| grace_period(pod) == *period);
    let mut now = document::get(&previous, latency::GRACE_PERIOD).cloned();
    // With no period of ours, the change starts from the one that runs.
    if now.is_none() && (is_first || !profile.is_empty()) {
        now = pods.first().and_then(grace_period).filter(|period| all_run(&Some(period.clone())));
        now.iter().for_each(|period| document::set(&mut previous, latency::GRACE_PERIOD, period.clone()));
    }
    let revision = |name: &str, period| Revision { name: name.to_owned(), grace_period: Ok(period) };
    let revisions = match pods {
        [] if is_first => Vec::new(),
        // No pod in sight is not a first day.
        [] => vec![revision("", now)],
        // A change that has reached no pod can be taken back.
        _ if all_run(&latency::grace_period(profile).map(|period| json!([period]))) => Vec::new(),
        _ => pods.iter().map(|pod| revision(&pod.name, grace_period(pod))).collect(),
    };
    (previous, revisions)
}

/// A value that no profile has is the cluster's own, and counts as unset.
fn grace_period(pod: &Running) -> Option<Value> {
    let period = pod.settings.get("node-monitor-grace-period")?;
    latency::PROFILES.iter().any(|(_, known)| known == period).then(|| json!([period]))
}

fn sifted_gates(spec: &ConfigSpec, versions: &BTreeSet<gates::Version>) -> (Gates, BTreeMap<String, String>) {
    let (mut taken, mut omitted) = gates::sift(&spec.feature_gates, versions);
    for (name, is_on) in &spec.unchecked_feature_gates {
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric()) {
            omitted.insert(name.clone(), "a gate's name has only letters and digits".to_owned());
        } else {
            omitted.remove(name);
            taken.insert(name.clone(), *is_on);
        }
    }
    (taken, omitted)
}

/// The CRD leaves this to us, since the API server's refusal would quote the password.
fn checked_proxy(proxy: Proxy) -> Input<Proxy> {
    let fields =
        [("httpProxy", &proxy.http_proxy), ("httpsProxy", &proxy.https_proxy), ("noProxy", &proxy.no_proxy)];
    match fields.iter().find(|(_, value)| value.contains(char::is_control)) {
        Some((name, _)) => Input::Broken(format!("proxy.{name} is not one line of text")),
        None => Input::Found(proxy),
    }
}

fn checked_tls(profile: TlsProfile) -> Input<TlsProfile> {
    let ciphers: Vec<_> = profile.custom.iter().flat_map(|custom| custom.ciphers.iter().flatten()).collect();
    if let Some(unknown) = ciphers.iter().find(|name| tls::iana_name(name).is_none()) {
        return Input::Broken(format!(
            "{unknown:?} is not OpenSSL's name of a cipher that kube-controller-manager has"
        ));
    }
    let serves_http2 =
        ciphers.is_empty() || ciphers.iter().any(|name| HTTP2_CIPHERS.contains(&name.as_str()));
    if !serves_http2 && tls::settings(&profile).0 != "VersionTLS13" {
        return Input::Broken(format!(
            "kube-controller-manager does not start without {}",
            HTTP2_CIPHERS.join(" or ")
        ));
    }
    Input::Found(profile)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(spec: Value, facts: &Facts, previous: Option<Value>) -> Decision {
        decide(&serde_json::from_value(spec).unwrap(), facts, previous)
    }

    fn running(minor: u32, period: &str) -> Facts {
        let settings = [("node-monitor-grace-period".to_owned(), period.to_owned())].into();
        Facts {
            version: Input::Found((33, 4)),
            pods: vec![Running { version: Some((minor, 3)), settings, ..Running::default() }],
            ..Facts::default()
        }
    }

    #[test]
    fn gates_have_to_suit_the_server_each_pod_and_the_next_version() {
        let gates = |mut spec: Value, pod_minor| {
            spec["featureGates"] = json!({"NodeSwap": false});
            let decision = run(spec, &running(pod_minor, ""), None);
            (document::get(&decision.observed, observers::GATES).cloned().unwrap(), decision.omitted.len())
        };
        assert_eq!(gates(json!({}), 33), (json!(["NodeSwap=false"]), 0));
        assert_eq!(gates(json!({}), 34), (json!([]), 1));
        assert_eq!(gates(json!({"upgradingTo": "v1.34"}), 33), (json!([]), 1));
        let unchecked = json!({"uncheckedFeatureGates": {"NodeSwap": true, "A=true,B": true}});
        assert_eq!(gates(unchecked, 999), (json!(["NodeSwap=true"]), 1));
    }

    #[test]
    fn a_profile_starts_from_what_runs_and_can_be_taken_back() {
        let step = |profile: &str, runs: &str, published: Option<&str>| {
            let previous =
                published.map(|period| document::of([(latency::GRACE_PERIOD, Some(json!([period])))]));
            let observed =
                run(json!({"workerLatencyProfile": profile}), &running(33, runs), previous).observed;
            observed["extendedArguments"]["node-monitor-grace-period"][0]
                .as_str()
                .unwrap_or_default()
                .to_owned()
        };
        assert_eq!(step("LowUpdateSlowReaction", "2m0s", None), "5m0s");
        assert_eq!(step("LowUpdateSlowReaction", "45s", None), "");
        assert_eq!(step("MediumUpdateAverageReaction", "45s", None), "2m0s");
        assert_eq!(step("LowUpdateSlowReaction", "40s", Some("2m0s")), "2m0s");
        assert_eq!(step("Default", "40s", Some("2m0s")), "40s");

        let own_flag = running(33, "40s");
        let unset = run(json!({}), &own_flag, None).observed;
        let medium = run(
            json!({"workerLatencyProfile": "MediumUpdateAverageReaction"}),
            &own_flag,
            Some(unset.clone()),
        );
        assert!(medium.rendered.flags.contains(&"--node-monitor-grace-period=2m0s".to_owned()));
        let without_pod =
            run(json!({"workerLatencyProfile": "LowUpdateSlowReaction"}), &Facts::default(), Some(unset));
        assert_eq!(without_pod.findings.suppressed.len(), 1);
    }

    #[test]
    fn an_unknown_version_degrades_and_an_unreadable_one_keeps_the_gates() {
        let spec = json!({"featureGates": {"NodeSwap": true}});
        let good = run(spec.clone(), &running(33, ""), None);
        assert!(run(spec.clone(), &running(999, ""), None).findings.errors[0].contains("1.999"));
        let facts = Facts { version: Input::Broken("no answer".to_owned()), ..Facts::default() };
        let kept = run(spec, &facts, Some(good.observed));
        assert_eq!((kept.rendered, kept.findings.errors), (good.rendered, vec!["no answer".to_owned()]));
    }

    #[test]
    fn settings_that_the_program_would_die_on_keep_the_last_good_ones() {
        let good = run(
            json!({"tlsSecurityProfile": {"type": "Modern"}, "proxy": {"noProxy": "a"}}),
            &Facts::default(),
            None,
        );
        for (cipher, cause) in [("AES128-SHA", "does not start without"), ("ROT13", "\"ROT13\" is not")] {
            let tls = json!({"type": "Custom", "custom": {"ciphers": [cipher]}});
            let spec = json!({"tlsSecurityProfile": tls, "proxy": {"noProxy": "a\nLD_PRELOAD=b"}});
            let bad = run(spec, &Facts::default(), Some(good.observed.clone()));
            assert_eq!(bad.rendered, good.rendered);
            assert!(bad.findings.errors[0].contains("noProxy") && bad.findings.errors[1].contains(cause));
        }
    }
}
