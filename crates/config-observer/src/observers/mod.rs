//! The eleven observers. Every value under `extendedArguments` is a list of strings.

mod cloud;
pub mod latency;
#[cfg(test)]
mod tests;
pub mod tls;

use serde_json::{Map, Value, json};

use crate::document;
use crate::findings::{Findings, Keep};
use crate::framework::Observer;
use crate::inputs::{Input, Inputs};

pub const ARGUMENTS: &str = "extendedArguments";
pub const GATES: &str = "extendedArguments.feature-gates";
pub const PROXY: &str = "targetconfigcontroller.proxy";
const POLICY_GATES: &str = "featureGates";
const POD_CIDRS: &str = "extendedArguments.cluster-cidr";
const SERVICE_CIDRS: &str = "extendedArguments.service-cluster-ip-range";
const CLUSTER_NAME: &str = "extendedArguments.cluster-name";
const SERVICE_CA: &str = "serviceServingCert.certFile";

/// Where OpenShift's static pod finds its ConfigMaps.
const MOUNTS: &str = "/etc/kubernetes/static-pod-resources/configmaps";

pub const ALL: [Observer; 11] = [
    Observer {
        paths: &[cloud::PROVIDER, cloud::CONFIG],
        event: Some("ObserveCloudProviderNamesChanges"),
        observe: cloud::provider,
    },
    Observer {
        paths: &[GATES],
        event: Some("ObserveFeatureFlagsUpdated"),
        observe: |inputs, _, findings| gates(inputs, findings, GATES, &[cloud::EXTERNAL_GATE]),
    },
    Observer {
        paths: &[POLICY_GATES],
        event: Some("ObserveFeatureFlagsUpdated"),
        observe: |inputs, _, findings| gates(inputs, findings, POLICY_GATES, &[]),
    },
    Observer {
        paths: &[POD_CIDRS],
        event: None,
        observe: |inputs, _, findings| {
            cidrs(&inputs.pod_cidrs, findings, POD_CIDRS, "GetClusterCIDRsFailed", "pod")
        },
    },
    Observer {
        paths: &[SERVICE_CIDRS],
        event: None,
        observe: |inputs, _, findings| {
            cidrs(&inputs.service_cidrs, findings, SERVICE_CIDRS, "GetServiceCIDRFailed", "service")
        },
    },
    Observer { paths: &[latency::GRACE_PERIOD], event: None, observe: latency::observe },
    Observer { paths: &[PROXY], event: Some("ObserveProxyConfig"), observe: proxy },
    Observer { paths: &[SERVICE_CA], event: Some("ObserveServiceCAConfigMap"), observe: service_ca },
    Observer { paths: &[CLUSTER_NAME], event: None, observe: cluster_name },
    Observer {
        paths: &[tls::MIN_VERSION, tls::CIPHERS],
        event: Some("ObserveTLSSecurityProfile"),
        observe: tls::observe,
    },
    Observer {
        paths: &[cloud::VOLUME_PLUGIN],
        event: Some("ObserveCloudVolumePlugin"),
        observe: cloud::volume_plugin,
    },
];

fn argument(path: &str, value: Option<&str>) -> Value {
    document::of([(path, value.map(|value| json!([value])))])
}

fn gates(inputs: &Inputs, findings: &mut Findings, path: &str, denied: &[&str]) -> Result<Value, Keep> {
    let listed = findings.need(&inputs.gates, None)?.map(|gates| {
        let allowed = gates.iter().filter(|(name, _)| !denied.contains(&name.as_str()));
        allowed.map(|(name, is_on)| format!("{name}={is_on}")).collect()
    });
    Ok(document::of([(path, listed)]))
}

/// One item for all: of a repeated flag only the last would count.
fn cidrs(
    input: &Input<Vec<String>>,
    findings: &mut Findings,
    path: &str,
    reason: &'static str,
    whose: &str,
) -> Result<Value, Keep> {
    let cidrs = findings.need(input, Some(reason))?;
    if cidrs.is_some_and(|cidrs| cidrs.is_empty() || cidrs.iter().any(|cidr| cidr.trim().is_empty())) {
        let why = format!("the cluster's network lists no {whose} CIDR, or a blank one");
        findings.warn(reason, &why);
        return Err(findings.fail(&why));
    }
    Ok(argument(path, cidrs.map(|cidrs| cidrs.join(",")).as_deref()))
}

fn proxy(inputs: &Inputs, _: &Value, findings: &mut Findings) -> Result<Value, Keep> {
    let variables: Map<_, _> = findings
        .need(&inputs.proxy, Some("ObserveProxyConfig"))?
        .into_iter()
        .flat_map(|proxy| {
            [
                ("HTTP_PROXY", &proxy.http_proxy),
                ("HTTPS_PROXY", &proxy.https_proxy),
                ("NO_PROXY", &proxy.no_proxy),
            ]
        })
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| (name.to_owned(), json!(value)))
        .collect();
    Ok(document::of([(PROXY, (!variables.is_empty()).then_some(variables.into()))]))
}

/// Unlike the others it goes with its ConfigMap, since it names a file that would not be there.
fn service_ca(inputs: &Inputs, _: &Value, findings: &mut Findings) -> Result<Value, Keep> {
    let is_there = match &inputs.has_service_ca {
        Input::Missing(_) => false,
        input => findings.need(input, None)? == Some(&true),
    };
    Ok(document::of([(SERVICE_CA, is_there.then(|| json!(format!("{MOUNTS}/service-ca/ca-bundle.crt"))))]))
}

fn cluster_name(inputs: &Inputs, _: &Value, findings: &mut Findings) -> Result<Value, Keep> {
    let name = inputs.cluster_name.and_then(|name| match name.trim() {
        "" => Input::Missing("the cluster's name is blank".to_owned()),
        _ => Input::Found(name.clone()),
    });
    Ok(argument(CLUSTER_NAME, findings.need(&name, Some("ObserveInfraID"))?.map(String::as_str)))
}
