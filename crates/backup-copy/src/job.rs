//! The Job.

use hub_core::Key;
use hub_core::api::etcd::{CopySpec, Resources, Span};
use hub_core::etcd::labels;
use hub_core::etcd::pods::{self, BackupImage, Parts, PodKit, Site};
use serde_json::{Value, json};

pub const COMPONENT: &str = "etcd-copy-backups-job";

pub fn key(task: &Key) -> Key {
    task.sibling(&format!("{}-worker", task.name))
}

pub fn render(task: &Key, spec: &CopySpec, [source, target]: [&Site; 2], image: &BackupImage) -> Value {
    let mut parts = Parts::command("copy")
        .source_store(source)
        .store(target)
        .optional_flag("max-backups-to-copy", spec.max_backups)
        .optional_flag("max-backup-age", spec.max_backup_age);
    if let Some(wait) = spec.wait_for_final_snapshot.as_ref().filter(|wait| wait.enabled) {
        parts = parts
            .flag("wait-for-final-snapshot", true)
            .duration("wait-for-final-snapshot-timeout", Span::or_seconds(&wait.timeout, 0));
    }
    let kit = PodKit::new(image, None);
    let mut pod = kit.pod(&[&parts]);
    pod["containers"] =
        json!([kit.container("copy-backups", &parts, Resources::or_requests(None, "100m", "128Mi"))]);
    pod["restartPolicy"] = json!("OnFailure");
    pod["automountServiceAccountToken"] = json!(false);
    let name = key(task).name;
    let labels = labels(&task.name, COMPONENT, &name);
    json!({
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": name, "labels": labels},
        "spec": {"template": {"metadata": pods::job_pod_metadata(&spec.pod_labels.clone().unwrap_or_default(), None, labels), "spec": pod}},
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limits_and_the_wait_reach_the_program() {
        let store = json!({"provider": "Local", "container": "abc", "prefix": "p"});
        let wait = json!({"enabled": true, "timeout": "1.5m"});
        let spec = json!({"sourceStore": store, "targetStore": store, "maxBackups": 2, "maxBackupAge": 0, "waitForFinalSnapshot": wait});
        let spec: CopySpec = serde_json::from_value(spec).unwrap();
        let site = Site::of(&spec.source_store).unwrap();
        let arguments =
            render(&Key::named("t"), &spec, [&site; 2], &BackupImage::default())["spec"]["template"]["spec"]
                ["containers"][0]["args"]
                .to_string();
        let limits = r#""--max-backups-to-copy=2","--max-backup-age=0","--wait-for-final-snapshot=true","--wait-for-final-snapshot-timeout=90s"]"#;
        assert!(arguments.ends_with(limits), "{arguments}");
    }
}
