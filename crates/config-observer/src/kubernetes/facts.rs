//! What a plain cluster says about itself.

use hub_core::{Object, Record, Refusal};
use serde_json::Value;

use super::gates::Version;
use super::running::Running;
use crate::inputs::Input;

#[derive(Default)]
pub struct Facts {
    /// The API server's.
    pub version: Input<Version>,
    pub kubeadm: Input<Kubeadm>,
    pub service_cidr: Input<ServiceCidr>,
    /// kube-controller-manager's, by name.
    pub pods: Vec<Running>,
}

/// What kubeadm passes to kube-controller-manager.
#[derive(Clone, Debug, PartialEq)]
pub struct Kubeadm {
    pub cluster_name: Option<String>,
    pub pod_cidrs: Option<String>,
    pub service_cidrs: Option<String>,
}

impl Record for Kubeadm {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let unreadable = |why: &str| Refusal::new("Unreadable", format!("{} {why}", object.key()));
        let body: Value = object.parse()?;
        let config = body["data"]["ClusterConfiguration"]
            .as_str()
            .and_then(|text| serde_saphyr::from_str::<Value>(text).ok());
        let config = config.filter(|config| config["kind"] == "ClusterConfiguration");
        let config = config.ok_or_else(|| unreadable("holds no readable ClusterConfiguration"))?;
        let setting = |flag: &str, field: &Value| {
            // A map up to v1beta3, and a list since.
            let extra = &config["controllerManager"]["extraArgs"];
            let listed =
                extra.as_array().and_then(|list| list.iter().rfind(|argument| argument["name"] == flag));
            match listed.map(|argument| &argument["value"]).or(extra.get(flag)).unwrap_or(field) {
                Value::Null => Ok(None),
                Value::String(text) if !text.contains(char::is_control) => {
                    Ok(Some(text.clone()).filter(|text| !text.is_empty()))
                }
                _ => Err(unreadable(&format!("has a {flag} that is not one line of text"))),
            }
        };
        Ok(Self {
            cluster_name: setting("cluster-name", &config["clusterName"])?,
            pod_cidrs: setting("cluster-cidr", &config["networking"]["podSubnet"])?,
            service_cidrs: setting("service-cluster-ip-range", &config["networking"]["serviceSubnet"])?,
        })
    }
}

#[derive(Clone, PartialEq)]
pub struct ServiceCidr(pub Vec<String>);

impl Record for ServiceCidr {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let stored: k8s_openapi::api::networking::v1::ServiceCIDR = object.parse()?;
        Ok(Self(stored.spec.and_then(|spec| spec.cidrs).unwrap_or_default()))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(yaml: &str) -> Result<Kubeadm, Refusal> {
        let body = json!({"metadata": {"name": "kubeadm-config"}, "data": {"ClusterConfiguration": yaml}});
        Kubeadm::read(&serde_json::from_str(&body.to_string()).unwrap())
    }

    #[test]
    fn extra_arguments_of_either_form_outrank_kubeadms_fields() {
        for extra in ["{cluster-name: own}", "[{name: cluster-name, value: own}]"] {
            let yaml = format!(
                "kind: ClusterConfiguration\nclusterName: c\nnetworking: {{podSubnet: 10.0.0.0/8}}\ncontrollerManager: {{extraArgs: {extra}}}"
            );
            let expected = Kubeadm {
                cluster_name: Some("own".into()),
                pod_cidrs: Some("10.0.0.0/8".into()),
                service_cidrs: None,
            };
            assert_eq!(read(&yaml), Ok(expected));
        }
    }

    #[test]
    fn a_damaged_configuration_is_not_an_empty_one() {
        for yaml in
            ["", "{", "clusterName: c", "kind: ClusterConfiguration\nclusterName: \"c\\n--profiling\""]
        {
            assert!(read(yaml).is_err(), "{yaml}");
        }
    }
}
