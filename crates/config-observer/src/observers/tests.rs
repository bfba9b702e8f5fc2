use hub_core::Key;
use serde_json::from_value;

use super::*;
use crate::findings::CloudConfig;
use crate::framework;
use crate::inputs::Input::{Broken, Found, Missing};
use crate::inputs::{Cloud, Gates, Revision};

const MEDIUM: &str = "MediumUpdateAverageReaction";
const LOW: &str = "LowUpdateSlowReaction";

fn run(inputs: &Inputs, previous: &Value) -> (Value, Findings) {
    framework::observe(&ALL, inputs, previous)
}

fn first(inputs: &Inputs) -> Value {
    run(inputs, &json!({})).0
}

fn strings(items: &[&str]) -> Input<Vec<String>> {
    Found(items.iter().map(ToString::to_string).collect())
}

fn on_platform(platform: &str, mut status: Value, gates_on: &[&str]) -> Inputs {
    status["type"] = json!(platform);
    let config = Some(("own".to_owned(), "config".to_owned()));
    Inputs {
        cloud: Found(Cloud { platform: platform.to_owned(), status: from_value(status).ok(), config }),
        gates: Found(gates_on.iter().map(|name| (format!("ExternalCloudProvider{name}"), true)).collect()),
        ..Inputs::default()
    }
}

fn whole() -> Inputs {
    Inputs {
        cluster_name: Found("prod-x7k2p".to_owned()),
        pod_cidrs: strings(&["10.128.0.0/14", "fd01::/48"]),
        service_cidrs: strings(&["172.30.0.0/16", "fd02::/112"]),
        latency_profile: Found(MEDIUM.to_owned()),
        proxy: Found(from_value(json!({"httpsProxy": "http://u:hunter2@proxy", "noProxy": ".svc"})).unwrap()),
        has_service_ca: Found(true),
        tls: Found(from_value(json!({"type": "Modern"})).unwrap()),
        ..on_platform("Azure", json!({}), &["Azure"])
    }
}

#[test]
fn every_argument_is_a_list_and_cidrs_are_joined_into_one_item() {
    let (observed, findings) = run(&whole(), &json!({}));
    let expected = json!({
        "extendedArguments": {
            "cloud-config": ["/etc/kubernetes/static-pod-resources/configmaps/cloud-config/config"],
            "cloud-provider": ["external"],
            "cluster-cidr": ["10.128.0.0/14,fd01::/48"],
            "cluster-name": ["prod-x7k2p"],
            "external-cloud-volume-plugin": ["azure"],
            "feature-gates": ["ExternalCloudProviderAzure=true"],
            "node-monitor-grace-period": ["2m0s"],
            "service-cluster-ip-range": ["172.30.0.0/16,fd02::/112"],
        },
        "featureGates": ["ExternalCloudProviderAzure=true"],
        "serviceServingCert": {"certFile": "/etc/kubernetes/static-pod-resources/configmaps/service-ca/ca-bundle.crt"},
        "servingInfo": {
            "minTLSVersion": "VersionTLS13",
            "cipherSuites": ["TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256"],
        },
        "targetconfigcontroller": {"proxy": {"HTTPS_PROXY": "http://u:hunter2@proxy", "NO_PROXY": ".svc"}},
    });
    assert_eq!(observed, expected);
    assert!(!format!("{findings:?}").contains("hunter2"));
    let announced = |reason| findings.changes.iter().filter(|(given, _)| *given == reason).count();
    assert_eq!(
        ["ObserveTLSSecurityProfile", "ObserveProxyConfig", "ObserveCloudVolumePlugin"].map(announced),
        [2, 1, 1]
    );
}

#[test]
fn missing_and_broken_inputs_keep_every_value_and_name_the_cause() {
    fn lost<T>(is_broken: bool, what: &str) -> Input<T> {
        if is_broken { Broken(what.to_owned()) } else { Missing(what.to_owned()) }
    }
    let previous = first(&whole());
    for is_broken in [false, true] {
        let inputs = Inputs {
            cloud: lost(is_broken, "infrastructure"),
            cluster_name: lost(is_broken, "infrastructure"),
            gates: lost(is_broken, "gates"),
            pod_cidrs: lost(is_broken, "network"),
            service_cidrs: lost(is_broken, "network"),
            latency_profile: lost(is_broken, "node"),
            proxy: lost(is_broken, "proxy"),
            tls: lost(is_broken, "server"),
            ..whole()
        };
        let (observed, findings) = run(&inputs, &previous);
        assert_eq!((&observed, findings.changes.len(), &findings.cloud_config), (&previous, 0, &None));
        let causes = if is_broken { &findings.errors } else { &findings.missing };
        assert_eq!(causes, &["infrastructure", "gates", "network", "node", "proxy", "server"]);
        assert!(is_broken || findings.errors == ["infrastructure"], "{findings:?}");
    }
}

#[test]
fn gates_are_sorted_and_filtered_and_unknown_is_not_empty() {
    let gates = [("Zeta", true), ("ExternalCloudProvider", true), ("Alpha", false), ("Alpha2", true)];
    let with = |gates| first(&Inputs { gates, ..Inputs::default() });
    let observed = with(Found(gates.map(|(name, is_on)| (name.to_owned(), is_on)).into()));
    assert_eq!(observed[ARGUMENTS]["feature-gates"], json!(["Alpha=false", "Alpha2=true", "Zeta=true"]));
    assert_eq!(
        observed["featureGates"],
        json!(["Alpha=false", "Alpha2=true", "ExternalCloudProvider=true", "Zeta=true"])
    );
    assert_eq!(with(Found(Gates::new()))["featureGates"], json!([]));
    let unknown = with(Missing("gates".to_owned()));
    assert!(unknown.get("featureGates").is_none() && unknown.get(ARGUMENTS).is_none());
}

#[test]
fn the_provider_and_the_volume_plugin_follow_platform_and_gates() {
    let (stack, managed) = (
        json!({"azure": {"cloudName": "AzureStackCloud"}}),
        json!({"external": {"cloudControllerManager": {"state": "External"}}}),
    );
    let cases: [(&str, &Value, &[&str], [&str; 2]); 13] = [
        ("AWS", &json!({}), &[], ["external", ""]),
        ("Azure", &json!({}), &[], ["azure", ""]),
        ("Azure", &json!({}), &[""], ["external", "azure"]),
        ("Azure", &stack, &[], ["external", "azure"]),
        ("GCP", &json!({}), &["Azure"], ["gce", ""]),
        ("GCP", &json!({}), &["GCP"], ["external", "gce"]),
        ("VSphere", &json!({}), &[], ["external", "vsphere"]),
        ("OpenStack", &json!({}), &[], ["external", ""]),
        ("External", &managed, &["External"], ["external", ""]),
        ("External", &managed, &[], ["", ""]),
        ("External", &json!({}), &[""], ["", ""]),
        ("BareMetal", &json!({}), &[""], ["", ""]),
        ("None", &json!({}), &[], ["", ""]),
    ];
    for (platform, status, gates, expected) in cases {
        let (observed, findings) = run(&on_platform(platform, status.clone(), gates), &json!({}));
        let flags = ["cloud-provider", "external-cloud-volume-plugin"];
        assert_eq!(
            flags.map(|flag| observed[ARGUMENTS][flag][0].as_str().unwrap_or_default()),
            expected,
            "{platform}"
        );
        assert!(findings.warnings.is_empty() && findings.errors.is_empty(), "{platform}");
    }
    for platform in ["", "EquinixMetal"] {
        let findings = run(&on_platform(platform, json!({}), &[]), &json!({})).1;
        assert_eq!(findings.warnings[0].reason, "ObserveCloudProvidersFailed");
    }
}

#[test]
fn the_cloud_needs_its_status_and_the_gates() {
    let previous = first(&whole());
    let cloud = whole().cloud.map(|cloud| Cloud { status: None, ..cloud.clone() });
    for (inputs, error) in [
        (Inputs { cloud, ..whole() }, "platformStatus is required"),
        (Inputs { gates: Missing("no gates".to_owned()), ..whole() }, "no gates"),
    ] {
        let (observed, findings) = run(&inputs, &previous);
        assert_eq!((&observed, findings.errors), (&previous, vec![error.to_owned()]));
    }
}

#[test]
fn the_managed_cloud_config_outranks_the_users_and_without_one_the_copy_goes() {
    let outcome = |inputs: Inputs| {
        let (observed, findings) = run(&inputs, &json!({}));
        let file = observed[ARGUMENTS]["cloud-config"][0].as_str().and_then(|path| path.rsplit('/').next());
        (file.unwrap_or_default().to_owned(), findings.cloud_config.unwrap())
    };
    let copy = |namespace, name| CloudConfig::CopyOf(Key::within(namespace, name));
    assert_eq!(outcome(whole()), ("config".to_owned(), copy("openshift-config", "own")));
    assert_eq!(
        outcome(Inputs { has_managed_cloud_config: true, ..whole() }),
        ("cloud.conf".to_owned(), copy("openshift-config-managed", "kube-cloud-config"))
    );
    let cloud = whole().cloud.map(|cloud| Cloud { config: None, ..cloud.clone() });
    assert_eq!(outcome(Inputs { cloud, ..whole() }), (String::new(), CloudConfig::Delete));
    assert_eq!(outcome(on_platform("OpenStack", json!({}), &[])), (String::new(), CloudConfig::Delete));
}

#[test]
fn empty_networks_degrade_and_a_blank_name_only_warns() {
    let previous = first(&whole());
    let (observed, findings) =
        run(&Inputs { pod_cidrs: strings(&[]), service_cidrs: strings(&[""]), ..whole() }, &previous);
    assert_eq!((&observed, findings.errors.len()), (&previous, 2));
    let reasons: Vec<_> = findings.warnings.iter().map(|warning| warning.reason).collect();
    assert_eq!(reasons, ["GetClusterCIDRsFailed", "GetServiceCIDRFailed"]);

    let (observed, findings) = run(&Inputs { cluster_name: Found(String::new()), ..whole() }, &previous);
    assert_eq!(
        (&observed, findings.errors.len(), findings.warnings[0].reason),
        (&previous, 0, "ObserveInfraID")
    );
}

#[test]
fn a_blank_proxy_and_a_lost_service_ca_leave_no_trace_and_empty_is_no_change() {
    let inputs =
        Inputs { proxy: Found(Default::default()), has_service_ca: Missing(String::new()), ..whole() };
    let mut observed = run(&inputs, &first(&whole())).0;
    assert!(observed.get("targetconfigcontroller").is_none() && observed.get("serviceServingCert").is_none());
    document::set(&mut observed, PROXY, json!({}));
    assert!(run(&inputs, &observed).1.changes.iter().all(|(reason, _)| *reason != "ObserveProxyConfig"));
}

#[test]
fn tls_profiles_give_iana_names_in_order() {
    let serving = |profile: Value| {
        first(&Inputs { tls: Found(from_value(profile).unwrap()), ..whole() })["servingInfo"].take()
    };
    let summary = |serving: Value| {
        (serving["minTLSVersion"].clone(), serving["cipherSuites"].as_array().unwrap().len())
    };
    assert_eq!(summary(serving(json!({"type": "Old"}))), (json!("VersionTLS10"), 21));
    for profile in
        [json!({}), json!({"type": "Intermediate"}), json!({"type": "Newer"}), json!({"type": "Custom"})]
    {
        assert_eq!(summary(serving(profile)), (json!("VersionTLS12"), 9));
    }
    let custom =
        json!({"minTLSVersion": "VersionTLS11", "ciphers": ["DHE-RSA-AES128-GCM-SHA256", "AES128-SHA"]});
    assert_eq!(
        serving(json!({"type": "Custom", "custom": custom})),
        json!({"minTLSVersion": "VersionTLS11", "cipherSuites": ["TLS_RSA_WITH_AES_128_CBC_SHA"]})
    );
    assert_eq!(first(&Inputs { tls: Missing(String::new()), ..whole() })["servingInfo"], serving(json!({})));
}

/// The grace period afterwards, whether a change shows as suppressed, and whether that degrades. `?` is a lost revision.
fn latency(now: &str, running: &[&str], asked: &str, overrides: Value) -> (String, bool, bool) {
    let list = |period: &str| (!period.is_empty()).then(|| json!([period]));
    let revision = |period: &&str| Revision {
        name: "revision".to_owned(),
        grace_period: if *period == "?" { Err("it is lost".to_owned()) } else { Ok(list(period)) },
    };
    let revisions = running.iter().map(revision).collect();
    let inputs =
        Inputs { latency_profile: Found(asked.to_owned()), revisions, overrides, ..Inputs::default() };
    let (observed, findings) = run(&inputs, &document::of([(latency::GRACE_PERIOD, list(now))]));
    let period = observed[ARGUMENTS]["node-monitor-grace-period"][0].as_str().unwrap_or_default();
    (period.to_owned(), findings.conditions()[2].is_true(), !findings.errors.is_empty())
}

#[test]
fn the_latency_profile_moves_one_step_at_a_time_after_day_zero() {
    let cases: [(_, &[&str], _, _); 14] = [
        ("", &[], LOW, ("5m0s", false, false)),
        ("40s", &["40s"], LOW, ("40s", true, false)),
        ("", &[""], LOW, ("", true, false)),
        ("5m0s", &["5m0s"], "", ("5m0s", true, false)),
        ("5m0s", &["5m0s"], "Default", ("5m0s", true, false)),
        ("2m", &["2m"], LOW, ("2m", true, false)),
        ("40s", &["40s"], MEDIUM, ("2m0s", false, false)),
        ("2m0s", &["40s", "2m0s"], MEDIUM, ("2m0s", false, false)),
        ("2m0s", &["40s", "2m0s"], LOW, ("2m0s", true, false)),
        ("2m0s", &["2m0s"], LOW, ("5m0s", false, false)),
        ("2m0s", &["?"], LOW, ("2m0s", false, true)),
        ("2m0s", &["2m0s"], "", ("", false, false)),
        ("", &[""], "Default", ("40s", false, false)),
        ("40s", &[], "Sluggish", ("40s", true, false)),
    ];
    for (now, running, asked, (period, is_suppressed, is_degraded)) in cases {
        let outcome = latency(now, running, asked, Value::Null);
        assert_eq!(outcome, (period.to_owned(), is_suppressed, is_degraded), "{now} {running:?} {asked}");
    }
}

#[test]
fn an_override_counts_as_what_should_run_and_must_be_a_list() {
    let overrides = |value| document::of([(latency::GRACE_PERIOD, Some(value))]);
    assert_eq!(latency("40s", &["9s"], MEDIUM, overrides(json!(["9s"]))), ("2m0s".to_owned(), false, false));
    assert_eq!(latency("40s", &["40s"], MEDIUM, overrides(json!(["9s"]))), ("40s".to_owned(), true, false));
    assert_eq!(latency("40s", &["9s"], MEDIUM, overrides(json!("9s"))), ("40s".to_owned(), false, true));
}
