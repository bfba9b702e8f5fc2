//! The parts that every pod with `hub-etcd-backup` is made of.

use std::fmt::Display;
use std::time::Duration;

use clap::Args;
use k8s_openapi::api::core::v1::Secret;
use serde_json::{Value, json};

use super::Provider;
use crate::api::etcd::{EtcdSpec, Store, Strings};
use crate::{Client, Key, Refusal, Result};

/// The name of etcd-backup-restore's image.
pub const SIDECAR_IMAGE: &str = "etcdbrctl";
const SCRATCH: &str = "/var/etcd/scratch";
/// The user of etcd-druid's pods, who owns the volumes that are taken over.
const NON_ROOT: u32 = 65_532;
const USUAL_HOST_PATH: &str = "/etc/gardener/local-backupbuckets";
const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";

#[derive(Args, Clone, Debug, Default)]
pub struct BackupImage {
    /// The image of hub-etcd-backup, unless an Etcd names one
    #[arg(long, env = "FLEETHUB_BACKUP_IMAGE", default_value = concat!("localhost/fleethub/hub-etcd-backup:", env!("CARGO_PKG_VERSION")), value_name = "IMAGE")]
    pub backup_image: String,
    /// Secrets to pull images with, with commas between. They have to be in each namespace where pods are made
    #[arg(long, env = "FLEETHUB_IMAGE_PULL_SECRETS", value_delimiter = ',', value_name = "NAMES")]
    pub image_pull_secrets: Vec<String>,
}

/// `stated` unless that is an image of this program of etcd-druid's, which cannot do what the pods ask of it.
pub fn usable_image<'a>(stated: &'a Option<String>, unusable: &str) -> Option<&'a str> {
    let program = |image: &'a str| image.split('@').next()?.rsplit('/').next()?.split(':').next();
    stated.as_deref().filter(|image| !image.is_empty() && program(image) != Some(unusable))
}

/// A store that pods can use.
#[derive(Clone, Debug)]
pub struct Site {
    store: Store,
    provider: Provider,
    container: String,
    /// Of a Local store.
    host_path: String,
}

impl Site {
    pub fn of(store: &Store) -> Result<Self, Refusal> {
        let refuse = |why| Refusal::new("InvalidStore", why);
        let provider = store.provider.as_deref().unwrap_or_default().parse().map_err(refuse)?;
        // Objects from before the CRD had its pattern can hold anything, and this ends up in a path on the node.
        let is_plain = |name: &String| {
            name.starts_with(|first: char| first.is_ascii_alphanumeric())
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
        };
        let container = store.container.clone().filter(is_plain);
        let container =
            container.ok_or_else(|| refuse("the store needs a container with a plain name".to_owned()))?;
        Ok(Self { store: store.clone(), provider, container, host_path: USUAL_HOST_PATH.to_owned() })
    }

    /// Also reads where a Local store is from its Secret, which is beside `owner`.
    pub async fn find(client: &Client, owner: &Key, store: &Store) -> Result<Self> {
        let mut site = Self::of(store)?;
        if let Some(name) = site.secret().filter(|_| site.provider == Provider::Local) {
            let found = client.of::<Secret>().get(&owner.sibling(name)).await?;
            let found =
                found.ok_or_else(|| Refusal::new("InvalidStore", format!("there is no Secret {name}")))?;
            if let Some(path) = found.parse::<Secret>()?.data.unwrap_or_default().remove("hostPath") {
                String::from_utf8_lossy(&path.0)
                    .trim_end()
                    .trim_end_matches('/')
                    .clone_into(&mut site.host_path);
            }
        }
        Ok(site)
    }

    fn secret(&self) -> Option<&str> {
        self.store.secret_ref.as_ref().map(|secret| secret.name.as_str()).filter(|name| !name.is_empty())
    }
}

/// A container's arguments, variables and mounts, with the volumes behind those.
#[derive(Clone, Debug, Default)]
pub struct Parts {
    arguments: Vec<String>,
    variables: Vec<Value>,
    mounts: Vec<Value>,
    volumes: Vec<Value>,
    /// The mounts of Local stores, which are root's until they are handed over.
    host_mounts: Vec<Value>,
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

/// What all of a pod's containers share.
pub struct PodKit<'a> {
    backup_image: &'a str,
    pull_secrets: &'a [String],
    user: u32,
}

impl<'a> PodKit<'a> {
    pub fn new(flags: &'a BackupImage, etcd: Option<&'a EtcdSpec>) -> Self {
        Self {
            backup_image: etcd
                .and_then(|spec| usable_image(&spec.backup.image, SIDECAR_IMAGE))
                .unwrap_or(&flags.backup_image),
            pull_secrets: &flags.image_pull_secrets,
            user: if etcd.is_some_and(|spec| spec.run_as_root == Some(true)) { 0 } else { NON_ROOT },
        }
    }

    /// In the image of hub-etcd-backup.
    pub fn container(&self, name: &str, parts: &Parts, resources: Value) -> Value {
        // Root is asked for to use files that are someone else's.
        let added = (self.user == 0).then_some(["DAC_OVERRIDE", "FOWNER"]);
        json!({
            "name": name,
            "image": self.backup_image,
            "args": parts.arguments,
            "env": parts.variables,
            "volumeMounts": parts.mounts,
            "resources": resources,
            "terminationMessagePolicy": "FallbackToLogsOnError",
            "securityContext": {
                "allowPrivilegeEscalation": false,
                "readOnlyRootFilesystem": true,
                "capabilities": {"drop": ["ALL"], "add": added},
            },
        })
    }

    /// With resources, since a namespace's quota may insist on them.
    pub fn init_container(&self, name: &str, parts: &Parts) -> Value {
        self.container(
            name,
            parts,
            json!({"requests": {"cpu": "10m", "memory": "32Mi"}, "limits": {"cpu": "1", "memory": "128Mi"}}),
        )
    }

    /// A pod's spec, with the volumes of these parts and without their containers.
    pub fn pod(&self, all: &[&Parts]) -> Value {
        let mut volumes: Vec<_> = all.iter().flat_map(|parts| &parts.volumes).collect();
        volumes.sort_by_key(|volume| volume["name"].as_str());
        volumes.dedup();
        let host_mounts =
            all.first().map(|parts| parts.host_mounts.clone()).filter(|mounts| !mounts.is_empty());
        json!({
            "volumes": volumes,
            "initContainers": Vec::from_iter(host_mounts.map(|mounts| self.hand_over(mounts))),
            "imagePullSecrets": Vec::from_iter(self.pull_secrets.iter().map(|name| json!({"name": name}))),
            // etcd would take the variables of a Service named etcd-something for its own settings.
            "enableServiceLinks": false,
            "securityContext": {
                "runAsUser": self.user,
                "runAsGroup": self.user,
                "fsGroup": self.user,
                "fsGroupChangePolicy": "OnRootMismatch",
                "runAsNonRoot": self.user != 0,
                "seccompProfile": {"type": "RuntimeDefault"},
            },
        })
    }

    fn hand_over(&self, mounts: Vec<Value>) -> Value {
        let folders = mounts.iter().filter_map(|mount| mount["mountPath"].as_str().map(str::to_owned));
        let arguments =
            ["hand-over".to_owned(), format!("--user={}", self.user)].into_iter().chain(folders).collect();
        let mut container = self.init_container(
            "change-backup-bucket-permissions",
            &Parts { arguments, mounts, ..Parts::default() },
        );
        let security = &mut container["securityContext"];
        (security["runAsUser"], security["runAsNonRoot"]) = (json!(0), json!(false));
        security["capabilities"]["add"] = json!(["CHOWN", "DAC_OVERRIDE"]);
        container
    }
}

/// The metadata of a Job's pod, which may always be evicted. `own` are its labels as a child.
pub fn job_pod_metadata(labels: &Strings, annotations: Option<&Strings>, own: Strings) -> Value {
    let egress = ["dns", "private-networks", "public-networks"]
        .map(|peers| (format!("networking.gardener.cloud/to-{peers}"), "allowed".to_owned()));
    let mut annotations = annotations.cloned().unwrap_or_default();
    annotations.retain(|key, value| key != SAFE_TO_EVICT || value != "false");
    json!({"labels": Strings::from_iter(labels.clone().into_iter().chain(egress).chain(own)), "annotations": annotations})
}

#[cfg(test)]
mod tests {
    use super::*;

    fn site(provider: &str, container: &str) -> Result<Site, Refusal> {
        let store = json!({"provider": provider, "container": container, "prefix": "$(POD_NAME)", "secretRef": {"name": "keys"}});
        Site::of(&serde_json::from_value(store).unwrap())
    }

    #[test]
    fn a_container_that_could_leave_its_folder_and_an_unknown_provider_are_refused() {
        for container in ["..", "a/../..", "a b", "-rf", ""] {
            assert!(site("Local", container).is_err(), "{container}");
        }
        assert!(site("openstack", "abc").unwrap_err().message.contains("\"openstack\" is not supported"));
    }

    #[test]
    fn the_two_sides_of_a_copy_share_nothing_and_a_prefix_stays_text() {
        let parts =
            Parts::bare(&[]).source_store(&site("gcp", "old").unwrap()).store(&site("aws", "new").unwrap());
        assert!(parts.arguments.contains(&"--source-store-prefix=$$(POD_NAME)".to_owned()));
        assert_eq!(
            json!(parts.variables),
            json!([
                {"name": "SOURCE_STORAGE_CONTAINER", "value": "old"},
                {"name": "SOURCE_GOOGLE_APPLICATION_CREDENTIALS", "value": "/var/.source-gcp/serviceaccount.json"},
                {"name": "STORAGE_CONTAINER", "value": "new"},
                {"name": "AWS_APPLICATION_CREDENTIALS", "value": "/var/etcd-backup"},
            ])
        );
    }

    #[test]
    fn etcd_druids_images_are_told_from_others() {
        let is_usable = |image: &str| usable_image(&Some(image.to_owned()), "etcd-wrapper").is_some();
        assert!(
            !is_usable("registry.example:5000/gardener/etcd-wrapper:v0.6.2")
                && !is_usable("etcd-wrapper@sha256:0")
        );
        assert!(is_usable("registry.example/etcd-wrapper/etcd:v3.5.21"));
    }

    #[test]
    fn a_jobs_pod_can_be_evicted() {
        let pinned = Strings::from([(SAFE_TO_EVICT.to_owned(), "false".to_owned())]);
        assert_eq!(
            job_pod_metadata(&Strings::new(), Some(&pinned), Strings::new())["annotations"],
            json!({})
        );
    }
}
