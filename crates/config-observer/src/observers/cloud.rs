//! The cloud provider, its config file, and the volume plugin.

use hub_core::Key;
use serde_json::{Value, json};

use super::{MOUNTS, argument};
use crate::document;
use crate::findings::{CloudConfig, Findings, Keep};
use crate::inputs::{Cloud, Gates, Input, Inputs, PlatformStatus};
use crate::openshift::{MANAGED, MANAGED_CLOUD_CONFIG, USER};

pub const PROVIDER: &str = "extendedArguments.cloud-provider";
pub const CONFIG: &str = "extendedArguments.cloud-config";
pub const VOLUME_PLUGIN: &str = "extendedArguments.external-cloud-volume-plugin";
pub const EXTERNAL_GATE: &str = "ExternalCloudProvider";

const ONLY_EXTERNAL: [&str; 6] = ["AlibabaCloud", "IBMCloud", "KubeVirt", "Nutanix", "OpenStack", "PowerVS"];
const WITHOUT_PROVIDER: [&str; 5] = ["BareMetal", "External", "Libvirt", "None", "oVirt"];

pub fn provider(inputs: &Inputs, _: &Value, findings: &mut Findings) -> Result<Value, Keep> {
    let Some(cloud) = findings.need(&inputs.cloud, Some("ObserveCloudProviderNames"))? else {
        return Ok(json!({}));
    };
    let gates = findings.need(&inputs.gates, None)?.ok_or(Keep)?;
    let is_external = is_external(platform_status(cloud, findings)?, gates);
    let (platform, name) = (cloud.platform.as_str(), in_tree_name(&cloud.platform));
    if name.is_none() && !ONLY_EXTERNAL.contains(&platform) && !WITHOUT_PROVIDER.contains(&platform) {
        findings.warn(
            "ObserveCloudProvidersFailed",
            &format!("the platform {platform:?} has no known cloud provider"),
        );
    }
    let source = match &cloud.config {
        _ if name.is_none() => None,
        _ if inputs.has_managed_cloud_config => {
            Some((Key::within(MANAGED, MANAGED_CLOUD_CONFIG), "cloud.conf"))
        }
        own => own.as_ref().map(|(name, key)| (Key::within(USER, name), key.as_str())),
    };
    findings.cloud_config =
        Some(source.as_ref().map_or(CloudConfig::Delete, |(key, _)| CloudConfig::CopyOf(key.clone())));
    Ok(document::of([
        (PROVIDER, if is_external { Some("external") } else { name }.map(|name| json!([name]))),
        (CONFIG, source.map(|(_, key)| json!([format!("{MOUNTS}/cloud-config/{key}")]))),
    ]))
}

pub fn volume_plugin(inputs: &Inputs, _: &Value, findings: &mut Findings) -> Result<Value, Keep> {
    let Some(cloud) = required(&inputs.cloud, findings)? else {
        return Ok(json!({}));
    };
    let gates = required(&inputs.gates, findings)?.ok_or(Keep)?;
    let status = platform_status(cloud, findings)?;
    let name = in_tree_name(&status.type_).filter(|name| *name != "aws" && is_external(status, gates));
    Ok(argument(VOLUME_PLUGIN, name))
}

/// Volumes depend on it, so here a missing input degrades.
fn required<'a, T>(input: &'a Input<T>, findings: &mut Findings) -> Result<Option<&'a T>, Keep> {
    match input {
        Input::Missing(what) => Err(findings.fail(what)),
        input => findings.need(input, None),
    }
}

fn platform_status<'a>(cloud: &'a Cloud, findings: &mut Findings) -> Result<&'a PlatformStatus, Keep> {
    cloud.status.as_ref().ok_or_else(|| findings.fail("platformStatus is required"))
}

fn in_tree_name(platform: &str) -> Option<&'static str> {
    match platform {
        "AWS" => Some("aws"),
        "Azure" => Some("azure"),
        "GCP" => Some("gce"),
        "VSphere" => Some("vsphere"),
        _ => None,
    }
}

fn is_external(status: &PlatformStatus, gates: &Gates) -> bool {
    let is_gated_on = ["", &status.type_]
        .iter()
        .any(|suffix| gates.get(&format!("{EXTERNAL_GATE}{suffix}")) == Some(&true));
    match status.type_.as_str() {
        "AWS" | "VSphere" => true,
        "Azure" => is_gated_on || status.azure["cloudName"] == "AzureStackCloud",
        "GCP" => is_gated_on,
        "External" => is_gated_on && status.external["cloudControllerManager"]["state"] == "External",
        other => ONLY_EXTERNAL.contains(&other),
    }
}
