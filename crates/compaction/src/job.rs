//! The Job.

use hub_core::Key;
use hub_core::api::etcd::{EtcdSpec, Resources};
use hub_core::etcd::labels;
use hub_core::etcd::pods::{self, Parts, PodKit, Site};
use serde_json::{Value, json};

use crate::Flags;

pub const COMPONENT: &str = "etcd-snapshot-compaction-job";

pub fn key(etcd: &Key) -> Key {
    etcd.sibling(&format!("{}-compactor", etcd.name))
}

pub fn render(etcd: &Key, spec: &EtcdSpec, site: &Site, flags: &Flags) -> Value {
    let (name, kit) = (key(etcd).name, PodKit::new(&flags.image, Some(spec)));
    let stated =
        spec.backup.snapshot_compaction.as_ref().and_then(|compaction| compaction.resources.as_ref());
    let resources =
        Resources::or_requests(stated.or(spec.backup.compaction_resources.as_ref()), "600m", "3Gi");
    let parts = Parts::command("compact").flag("etcd-name", &etcd.name).store(site);
    let mut pod = kit.pod(&[&parts]);
    pod["containers"] = json!([kit.container("compact-backup", &parts, resources)]);
    pod["serviceAccountName"] = json!(etcd.name);
    pod["restartPolicy"] = json!("Never");
    pod["terminationGracePeriodSeconds"] = json!(60);
    let labels = labels(&etcd.name, COMPONENT, &name);
    json!({
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": name, "labels": labels},
        "spec": {
            "completions": 1,
            "backoffLimit": 0,
            "activeDeadlineSeconds": flags.active_deadline_duration.as_secs(),
            "template": {"metadata": pods::job_pod_metadata(&spec.labels, spec.annotations.as_ref(), labels), "spec": pod},
        },
    })
}
