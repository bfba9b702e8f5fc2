//! One container's command line and mounts.

use std::fmt::Display;
use std::time::Duration;

use serde_json::{Value, json};

use super::Site;
use crate::etcd::Provider;

const SCRATCH: &str = "/var/etcd/scratch";

/// A container's arguments, variables and mounts, with the volumes behind those.
#[derive(Clone, Debug, Default)]
pub struct Parts {
    pub(super) arguments: Vec<String>,
    pub(super) variables: Vec<Value>,
    pub(super) mounts: Vec<Value>,
    pub(super) volumes: Vec<Value>,
    /// The mounts of Local stores, which are root's until they are handed over.
    pub(super) host_mounts: Vec<Value>,
}

impl Parts {
    pub fn command(name: &str) -> Self {
        let from_field = |name, field| json!({"name": name, "valueFrom": {"fieldRef": {"fieldPath": field}}});
        let variables =
            vec![from_field("POD_NAME", "metadata.name"), from_field("POD_NAMESPACE", "metadata.namespace")];
        Self { arguments: vec![name.to_owned()], variables, ..Self::default() }
            .mount("scratch", SCRATCH, json!({"emptyDir": {}}))
            .flag("snapstore-temp-directory", SCRATCH)
    }

    /// For an init container that has only these arguments.
    pub fn bare(arguments: &[&str]) -> Self {
        Self { arguments: arguments.iter().map(ToString::to_string).collect(), ..Self::default() }
    }

    /// The kubelet would put a variable in place of a `$(NAME)` in users' text.
    pub fn flag(self, name: &str, value: impl Display) -> Self {
        self.expanded_flag(name, &value.to_string().replace('$', "$$"))
    }

    pub fn expanded_flag(mut self, name: &str, value: &str) -> Self {
        self.arguments.push(format!("--{name}={value}"));
        self
    }

    pub fn optional_flag(self, name: &str, value: Option<impl Display>) -> Self {
        value.into_iter().fold(self, |parts, value| parts.flag(name, value))
    }

    pub fn duration(self, name: &str, value: Duration) -> Self {
        match value.subsec_millis() {
            0 => self.flag(name, format_args!("{}s", value.as_secs())),
            _ => self.flag(name, format_args!("{}ms", value.as_millis())),
        }
    }

    pub fn switch(mut self, name: &str) -> Self {
        self.arguments.push(format!("--{name}"));
        self
    }

    pub fn variable(mut self, name: &str, value: &str) -> Self {
        self.variables.push(json!({"name": name, "value": value}));
        self
    }

    /// `source` is the volume without its name, or null for a claim of the StatefulSet's.
    pub fn mount(mut self, name: &str, path: &str, mut source: Value) -> Self {
        self.mounts.push(json!({"name": name, "mountPath": path}));
        if !source.is_null() {
            source["name"] = json!(name);
            self.volumes.push(source);
        }
        self
    }

    pub fn secret(self, name: &str, path: &str, secret: &str) -> Self {
        self.mount(name, path, json!({"secret": {"secretName": secret, "defaultMode": 0o640}}))
    }

    pub fn store(self, site: &Site) -> Self {
        self.store_as("", site)
    }

    /// The store that is copied from.
    pub fn source_store(self, site: &Site) -> Self {
        self.store_as("source-", site)
    }

    fn store_as(self, side: &str, site: &Site) -> Self {
        let Site { store, provider, container, host_path } = site;
        let variable = |name: &str| format!("{}{name}", side.to_uppercase().replace('-', "_"));
        let parts = self
            .flag(&format!("{side}storage-provider"), provider)
            .flag(&format!("{side}store-prefix"), &store.prefix)
            .optional_flag(&format!("{side}store-endpoint-override"), store.endpoint_override.as_ref());
        let Some(credentials) = provider.credentials_variable() else {
            // A source that is missing from the node must not pass for an empty one.
            let type_ = if side.is_empty() { "DirectoryOrCreate" } else { "Directory" };
            let source = json!({"hostPath": {"path": format!("{host_path}/{container}"), "type": type_}});
            let path = format!("/var/{side}local-backup/{container}");
            let mut parts = parts.variable(&variable("STORAGE_CONTAINER"), &path).mount(
                &format!("{side}local-backup"),
                &path,
                source,
            );
            parts.host_mounts.extend(parts.mounts.last().cloned());
            return parts;
        };
        let parts = parts.variable(&variable("STORAGE_CONTAINER"), container);
        let Some(secret) = site.secret() else { return parts.switch(&format!("{side}store-cloud-identity")) };
        let (folder, file) = match provider {
            Provider::Gcs => (format!("/var/.{side}gcp"), "/serviceaccount.json"),
            _ => (format!("/var/{side}etcd-backup"), ""),
        };
        parts.variable(&variable(credentials), &format!("{folder}{file}")).secret(
            &format!("{side}etcd-backup-secret"),
            &folder,
            secret,
        )
    }
}
