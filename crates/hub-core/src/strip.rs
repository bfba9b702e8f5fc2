//! Takes out of an object what its cluster's control plane put in. The result is hashed into each revision,
//! so a change here starts a rollout of every placement that it affects.

use serde_json::Value;

use crate::api::placement::ObjectRef;

const METADATA: [&str; 9] = [
    "resourceVersion",
    "generation",
    "uid",
    "selfLink",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "managedFields",
    "ownerReferences",
];
const ANNOTATIONS: [&str; 2] =
    ["kubectl.kubernetes.io/last-applied-configuration", "deployment.kubernetes.io/revision"];
const JOB_LABELS: [&str; 2] = ["controller-uid", "batch.kubernetes.io/controller-uid"];

pub fn strip(object: &mut Value) {
    remove(object, "", &["status"]);
    // With a name beside it, it has done its job.
    remove(object, "/metadata", &["generateName"]);
    remove(object, "/metadata", &METADATA);
    remove(object, "/metadata/annotations", &ANNOTATIONS);
    remove_if_empty(object, "/metadata", "annotations");

    let ObjectRef { group, kind, .. } = ObjectRef::of(object);
    match (group.as_str(), kind.as_str()) {
        ("", "Service") => strip_service(object),
        ("batch", "Job") if object["spec"]["manualSelector"] != true => {
            for labels in ["/metadata/labels", "/spec/selector/matchLabels", "/spec/template/metadata/labels"]
            {
                remove(object, labels, &JOB_LABELS);
            }
            remove_if_empty(object, "/spec/selector", "matchLabels");
            remove_if_empty(object, "/spec", "selector");
        }
        // Each cluster gathers these rules from its own roles, and would fight over the hub's.
        ("rbac.authorization.k8s.io", "ClusterRole") if object["aggregationRule"].is_object() => {
            remove(object, "", &["rules"]);
        }
        _ => {}
    }
    // Kubernetes before 1.34 writes these as null.
    for template in ["/spec/template", "/spec/jobTemplate", "/spec/jobTemplate/spec/template"] {
        if object.pointer(&format!("{template}/metadata/creationTimestamp")) == Some(&Value::Null) {
            remove(object, &format!("{template}/metadata"), &["creationTimestamp"]);
        }
    }
}

fn strip_service(service: &mut Value) {
    if service["spec"]["clusterIP"] != "None" {
        remove(service, "/spec", &["clusterIP", "clusterIPs"]);
    }
    remove(service, "/spec", &["healthCheckNodePort"]);
    for port in service.pointer_mut("/spec/ports").and_then(Value::as_array_mut).into_iter().flatten() {
        remove(port, "", &["nodePort"]);
    }
}

fn remove(object: &mut Value, pointer: &str, keys: &[&str]) {
    if let Some(map) = object.pointer_mut(pointer).and_then(Value::as_object_mut) {
        map.retain(|key, _| !keys.contains(&key.as_str()));
    }
}

fn remove_if_empty(object: &mut Value, pointer: &str, key: &str) {
    if object.pointer(pointer).and_then(|parent| parent[key].as_object()).is_some_and(|map| map.is_empty()) {
        remove(object, pointer, &[key]);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn stripped(api_version: &str, kind: &str, mut object: Value) -> Value {
        (object["apiVersion"], object["kind"]) = (json!(api_version), json!(kind));
        strip(&mut object);
        remove(&mut object, "", &["apiVersion", "kind"]);
        object
    }

    #[test]
    fn what_the_hub_added_goes_and_what_the_user_wrote_stays() {
        let metadata = json!({
            "name": "web", "uid": "1", "resourceVersion": "2", "ownerReferences": [{}], "finalizers": ["example.com/keep"],
            "annotations": {"deployment.kubernetes.io/revision": "3"},
        });
        let spec = json!({"template": {"metadata": {"creationTimestamp": null}}});
        assert_eq!(
            stripped("apps/v1", "Deployment", json!({"metadata": metadata, "spec": spec, "status": {}})),
            json!({"metadata": {"name": "web", "finalizers": ["example.com/keep"]}, "spec": {"template": {"metadata": {}}}})
        );
    }

    #[test]
    fn a_service_loses_its_addresses_unless_it_is_headless() {
        let service = |ip| json!({"spec": {"clusterIP": ip, "clusterIPs": [ip], "ports": [{"port": 80, "nodePort": 31000}]}});
        assert_eq!(
            stripped("v1", "Service", service("10.0.0.5")),
            json!({"spec": {"ports": [{"port": 80}]}})
        );
        assert_eq!(stripped("v1", "Service", service("None"))["spec"]["clusterIP"], "None");
    }

    #[test]
    fn a_job_loses_its_generated_selector_but_not_a_manual_one() {
        let labels = json!({"batch.kubernetes.io/controller-uid": "1"});
        let job = |manual| json!({"spec": {"manualSelector": manual, "selector": {"matchLabels": labels}}});
        assert_eq!(stripped("batch/v1", "Job", job(false)), json!({"spec": {"manualSelector": false}}));
        assert_eq!(stripped("batch/v1", "Job", job(true)), job(true));
    }

    #[test]
    fn a_custom_object_of_any_shape_is_safe() {
        let odd = json!({"metadata": {}, "spec": [1, "two"]});
        assert_eq!(stripped("example.com/v1", "Service", odd.clone()), odd);
    }
}
