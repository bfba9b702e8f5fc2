//! What `init` installs beside the CRDs.

use hub_core::membership::{REGISTER_GROUP, RESERVED_NAMES, RESERVED_PREFIXES, SUBJECT_PREFIX};
use serde_json::{Value, json};

/// The group of bootstrap tokens that may ask to join.
pub const BOOTSTRAP_GROUP: &str = "system:bootstrappers:managedcluster";
/// The ServiceAccount, in the hub's namespace, whose tokens may ask to join.
pub const BOOTSTRAP_ACCOUNT: &str = "agent-registration-bootstrap";
pub const CLUSTER_POLICY: &str = "managedclusters.fleethub.dev";
pub const CLUSTER_GROUP: &str = "cluster.open-cluster-management.io";

const BOOTSTRAP_ROLE: &str = "open-cluster-management:bootstrap";
const RBAC: &str = "rbac.authorization.k8s.io";

/// The policy on clusters comes last among the policies, so once it is in force, all are.
pub fn policies(hub_namespace: &str) -> Vec<Value> {
    let reserved = json!([&RESERVED_NAMES[..], &[hub_namespace]].concat());
    let works = json!({
        "matchConstraints": matching("work.open-cluster-management.io", "manifestworks", &["UPDATE"]),
        "matchConditions": [{"name": "by-its-agent", "expression": is_agent_of("request.namespace")}],
        "validations": [{
            "expression": unchanged(&["spec", "metadata.?labels", "metadata.?annotations", "metadata.?ownerReferences"]),
            "message": "an agent may change only the status and finalizers of a work",
            "reason": "Forbidden",
        }],
    });
    let clusters = json!({
        "matchConstraints": matching(CLUSTER_GROUP, "managedclusters", &["CREATE", "UPDATE"]),
        "validations": [
            {
                "expression": format!(
                    "oldObject != null || !(object.metadata.name in {reserved}) && !{}.exists(prefix, object.metadata.name.startsWith(prefix))",
                    json!(RESERVED_PREFIXES)
                ),
                "messageExpression": "'the name ' + object.metadata.name + ' is reserved'",
            },
            {
                "expression": format!(
                    "!object.?spec.?hubAcceptsClient.orValue(false) || \
                     oldObject != null && oldObject.?spec.?hubAcceptsClient.orValue(false) || \
                     authorizer.group('{REGISTER_GROUP}').resource('managedclusters').subresource('accept')\
                     .name(object.metadata.name).check('update').allowed()"
                ),
                "message": format!("accepting a cluster takes the right to update managedclusters/accept in {REGISTER_GROUP}"),
                "reason": "Forbidden",
            },
            {
                "expression": format!(
                    "oldObject == null || !({}) || {}",
                    is_agent_of("object.metadata.name"),
                    unchanged(&["spec", "metadata.?labels", "metadata.?annotations", "metadata.?finalizers", "metadata.?ownerReferences"])
                ),
                "message": "an agent may change only the status of its cluster",
                "reason": "Forbidden",
            },
        ],
    });
    let object = |kind, name, spec| json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec});
    let bound = |(name, spec)| {
        let binding = json!({"policyName": name, "validationActions": ["Deny"]});
        [
            object("ValidatingAdmissionPolicy", name, spec),
            object("ValidatingAdmissionPolicyBinding", name, binding),
        ]
    };
    [("manifestworks.fleethub.dev", works), (CLUSTER_POLICY, clusters)].into_iter().flat_map(bound).collect()
}

/// The hub's namespace, and the right to ask to join.
pub fn bootstrap(hub_namespace: &str) -> Vec<Value> {
    let ask = ["create", "get", "list", "watch"];
    vec![
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": hub_namespace}}),
        json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"namespace": hub_namespace, "name": BOOTSTRAP_ACCOUNT}}),
        json!({
            "apiVersion": format!("{RBAC}/v1"),
            "kind": "ClusterRole",
            "metadata": {"name": BOOTSTRAP_ROLE},
            "rules": [
                {"apiGroups": ["certificates.k8s.io"], "resources": ["certificatesigningrequests"], "verbs": ask},
                {"apiGroups": [CLUSTER_GROUP], "resources": ["managedclusters"], "verbs": ask},
            ],
        }),
        json!({
            "apiVersion": format!("{RBAC}/v1"),
            "kind": "ClusterRoleBinding",
            "metadata": {"name": BOOTSTRAP_ROLE},
            "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": BOOTSTRAP_ROLE},
            "subjects": [
                {"apiGroup": RBAC, "kind": "Group", "name": BOOTSTRAP_GROUP},
                {"kind": "ServiceAccount", "namespace": hub_namespace, "name": BOOTSTRAP_ACCOUNT},
            ],
        }),
    ]
}

fn matching(group: &str, resource: &str, operations: &[&str]) -> Value {
    json!({"resourceRules": [{"apiGroups": [group], "apiVersions": ["*"], "resources": [resource], "operations": operations}]})
}

/// A CEL expression: whether the caller is an agent of the cluster that `cluster` evaluates to.
fn is_agent_of(cluster: &str) -> String {
    format!(
        "['{SUBJECT_PREFIX}', 'open-cluster-management:'].exists(prefix, prefix + {cluster} in request.userInfo.?groups.orValue([]))"
    )
}

fn unchanged(fields: &[&str]) -> String {
    fields
        .iter()
        .map(|field| format!("object.?{field} == oldObject.?{field}"))
        .collect::<Vec<_>>()
        .join(" && ")
}
