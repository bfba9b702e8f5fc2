//! What every pod with `hub-etcd-backup` is made of.

mod parts;
mod site;

use clap::Args;
use serde_json::{Value, json};

use crate::api::etcd::{EtcdSpec, Strings};
pub use parts::Parts;
pub use site::Site;

/// The name of etcd-backup-restore's image.
pub const SIDECAR_IMAGE: &str = "etcdbrctl";
/// The user of etcd-druid's pods, who owns the volumes that are taken over.
const NON_ROOT: u32 = 65_532;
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
    use crate::Refusal;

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
