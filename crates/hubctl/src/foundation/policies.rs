//! The admission policies: who may write what. They do the work of Open Cluster Management's webhooks.

use hub_core::api::cluster::FORCE_REMOVAL_ANNOTATION;
use hub_core::api::cluster_set::SET_LABEL;
use hub_core::api::placement::{CONFIG_MAP_ANNOTATION, DELETABLE_ANNOTATION, PARENT_LABEL};
use hub_core::api::work::CLEANUP_FINALIZER;
use hub_core::hash;
use hub_core::installation::{KEEP, VERSION_ANNOTATION};
use hub_core::membership::{
    CLUSTER_LABEL, JOINED_ANNOTATION, REGISTER_GROUP, RESERVED_NAMES, RESERVED_PREFIXES, SUBJECT_PREFIX,
};
use serde_json::{Value, json};

pub const CLUSTER_GROUP: &str = "cluster.open-cluster-management.io";
/// A cluster of this name is refused with the [`mark`], which shows what is in force.
pub const PROBE_NAME: &str = "kube-policy-probe";

/// With the value `true`, it keeps pods out of a namespace.
const NO_PODS_LABEL: &str = "fleethub.dev/no-pods";
const WORK_GROUP: &str = "work.open-cluster-management.io";
const SPEC_IS_NEW: &str =
    "(oldObject == null || object.metadata.generation != oldObject.metadata.generation)";
/// Whom a work without an executor counts as running as.
const AGENT_ACCOUNT: &str = "system:serviceaccount::klusterlet-work-sa";

/// Names these policies for this namespace.
pub fn mark(hub_namespace: &str) -> String {
    format!("policies {:.12} for {hub_namespace};", hash::of_json(&(others(), cluster_rules(""))))
}

/// Those of every hub, each with its binding. The one that answers the probe comes last, so once it is in force, all
/// are. Its answer has `note` after the mark.
pub fn required(hub_namespace: &str, note: &str) -> Vec<Value> {
    let probe = format!("the name {PROBE_NAME} is reserved ({}{note})", mark(hub_namespace));
    let mut rules = vec![invalid_unless(format!("object.metadata.name != '{PROBE_NAME}'"), &probe)];
    rules.extend(cluster_rules(hub_namespace));
    let constraints = matching(CLUSTER_GROUP, "managedclusters", &["CREATE", "UPDATE"]);
    let mut all = others();
    all.extend(bound("managedclusters", json!({"matchConstraints": constraints, "validations": rules})));
    all
}

/// Without this, whoever may write a work can leave out its executor, or edit one that another has set.
pub fn executors() -> [Value; 2] {
    let constraints = matching(WORK_GROUP, "manifestworks", &["CREATE", "UPDATE"]);
    bound("executors", json!({"matchConstraints": constraints, "validations": [execute_as(SPEC_IS_NEW)]}))
}

fn others() -> Vec<Value> {
    let all = [
        bound("manifestworks", works()),
        bound("certificatesigningrequests", requests()),
        bound("managedclustersetbindings", set_bindings()),
        bound("configmaps", config_map_envelopes()),
        pods(),
        bound("deletions", deletions()),
    ];
    all.into_iter().flatten().collect()
}

/// A policy and its binding. They outlive the chart, as the objects that they guard do.
fn bound(subject: &str, spec: Value) -> [Value; 2] {
    let name = format!("{subject}.fleethub.dev");
    let metadata = json!({"name": name, "annotations": {KEEP.0: KEEP.1}});
    let object = |kind, spec| json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": metadata, "spec": spec});
    let binding = json!({"policyName": name, "validationActions": ["Deny"]});
    [object("ValidatingAdmissionPolicy", spec), object("ValidatingAdmissionPolicyBinding", binding)]
}

fn cluster_rules(hub_namespace: &str) -> Vec<Value> {
    let (reserved, prefixes) =
        (json!([&RESERVED_NAMES[..], &[hub_namespace]].concat()), json!(RESERVED_PREFIXES));
    let accepted = |of: &str| format!("{of}.?spec.?hubAcceptsClient.orValue(false)");
    let set = |of: &str| format!("({of} == null ? '' : {of}.metadata.?labels[?'{SET_LABEL}'].orValue(''))");
    let may_accept =
        may("update", REGISTER_GROUP, "managedclusters", ".subresource('accept')", "object.metadata.name");
    let (old_set, new_set) = (set("oldObject"), set("object"));
    vec![
        json!({
            "expression": format!(
                "oldObject != null || !(object.metadata.name in {reserved}) && \
                 !{prefixes}.exists(prefix, object.metadata.name.startsWith(prefix))"
            ),
            "messageExpression": "'the name ' + object.metadata.name + ' is reserved'",
        }),
        forbidden_unless(
            format!(
                "oldObject == null || !({}) || {}",
                is_agent_of("object.metadata.name"),
                unchanged(&["spec", "metadata.?finalizers"])
            ),
            "an agent may change only the status of its cluster",
        ),
        forbidden_unless(
            format!(
                "!{} || oldObject != null && {} || {may_accept}",
                accepted("object"),
                accepted("oldObject")
            ),
            &format!(
                "accepting a cluster takes the right to update managedclusters/accept in {REGISTER_GROUP}"
            ),
        ),
        forbidden_unless(
            format!(
                "{old_set} == {new_set} || [{old_set}, {new_set}].all(set, set == '' || {})",
                may("create", CLUSTER_GROUP, "managedclustersets", ".subresource('join')", "set")
            ),
            "moving a cluster takes the right to create managedclustersets/join for both its old and its new set",
        ),
        // Or a bootstrap token could have its cluster deleted, and the works of that name with it.
        forbidden_unless(
            format!(
                "oldObject != null || !has(object.metadata.finalizers) && !has(object.metadata.ownerReferences) || {may_accept}"
            ),
            "creating a cluster with finalizers or owners takes the right to accept it",
        ),
        // Or a bootstrap token could turn a later, ordinary removal into a forced one.
        invalid_unless(
            format!(
                "oldObject != null || !object.metadata.?annotations[?'{FORCE_REMOVAL_ANNOTATION}'].hasValue()"
            ),
            &format!("a new cluster cannot have the annotation {FORCE_REMOVAL_ANNOTATION}"),
        ),
    ]
}

fn works() -> Value {
    let by_agent = format!("oldObject != null && {}", is_agent_of("request.namespace"));
    // workgen checks its own works, which keeps this policy off the busiest path.
    let by_hand = format!("{SPEC_IS_NEW} && !object.metadata.?labels[?'{PARENT_LABEL}'].hasValue()");
    let new_executor = "has(object.spec.executor) && (oldObject == null || object.spec.?executor != oldObject.spec.?executor)";
    let others = |of: &str| {
        format!("{of}.metadata.?finalizers.orValue([]).filter(held, held != '{CLEANUP_FINALIZER}')")
    };
    json!({
        "matchConstraints": matching(WORK_GROUP, "manifestworks", &["CREATE", "UPDATE"]),
        "matchConditions": [{"name": "has-a-rule", "expression": format!("{by_agent} || {by_hand} || {new_executor}")}],
        "variables": [{"name": "manifests", "expression": "object.spec.?workload.?manifests.orValue([])"}],
        "validations": [
            forbidden_unless(
                format!("!({by_agent}) || {} && {} == {}", unchanged(&["spec"]), others("object"), others("oldObject")),
                "an agent may change only the status and finalizers of a work, and of those only its own",
            ),
            invalid_unless(format!("!({by_hand}) || size(variables.manifests) > 0"), "a work needs at least one manifest"),
            invalid_unless(
                format!(
                    "!({by_hand}) || variables.manifests.all(each, each.?metadata.?name.orValue('') != '' && \
                     each.metadata.?generateName.orValue('') == '')"
                ),
                "each manifest needs metadata.name, and must not have generateName",
            ),
            invalid_unless(
                format!("!({new_executor}) || object.spec.executor.?subject.?serviceAccount.hasValue()"),
                "an executor needs subject.serviceAccount",
            ),
            execute_as(&format!("({new_executor}) && object.spec.executor.?subject.?serviceAccount.hasValue()")),
        ],
    })
}

/// That form can carry cluster-scoped objects, out of any namespace that is placed as a whole.
fn config_map_envelopes() -> Value {
    let is_envelope =
        |of: &str| format!("{of}.metadata.?annotations[?'{CONFIG_MAP_ANNOTATION}'].orValue('') != ''");
    let is_new =
        format!("oldObject == null || !({}) || object.?data != oldObject.?data", is_envelope("oldObject"));
    let allowed = may("create", "placement.kubernetes-fleet.io", "clusterresourceenvelopes", "", "''");
    json!({
        "matchConstraints": matching("", "configmaps", &["CREATE", "UPDATE"]),
        "matchConditions": [{"name": "is-an-envelope", "expression": format!("{} && ({is_new})", is_envelope("object"))}],
        "validations": [forbidden_unless(
            allowed,
            "a ConfigMap envelope takes the right to create clusterresourceenvelopes; use a ResourceEnvelope",
        )],
    })
}

/// Deleting a CRD deletes its objects, and a member's namespace has all its works.
fn deletions() -> Value {
    let annotation = |key: &str| format!("oldObject.metadata.?annotations[?'{key}'].orValue('')");
    let is_guarded = format!(
        "!has(oldObject.metadata.deletionTimestamp) && (request.resource.resource == 'namespaces' ? {} == 'true' : {} != '')",
        annotation(JOINED_ANNOTATION),
        annotation(VERSION_ANNOTATION),
    );
    let rules = [("", "namespaces"), ("apiextensions.k8s.io", "customresourcedefinitions")]
        .map(|(group, resource)| matching(group, resource, &["DELETE"])["resourceRules"][0].take());
    json!({
        "matchConstraints": {"resourceRules": rules},
        "matchConditions": [{"name": "is-the-fleets", "expression": is_guarded}],
        "validations": [forbidden_unless(
            format!("{} == 'true'", annotation(DELETABLE_ANNOTATION)),
            &format!("the fleet needs this; if you mean it, first annotate it with {DELETABLE_ANNOTATION}=true"),
        )],
    })
}

fn pods() -> [Value; 2] {
    let refusal =
        forbidden_unless("false".to_owned(), "this namespace only stores workloads for the fleet's members");
    let [policy, mut binding] = bound(
        "pods",
        json!({"matchConstraints": matching("", "pods", &["CREATE"]), "validations": [refusal]}),
    );
    binding["spec"]["matchResources"] =
        json!({"namespaceSelector": {"matchLabels": {NO_PODS_LABEL: "true"}}});
    [policy, binding]
}

fn execute_as(when: &str) -> Value {
    let account = "object.spec.executor.subject.serviceAccount";
    let user = format!(
        "(object.spec.?executor.?subject.?serviceAccount.hasValue() ? \
         'system:serviceaccount:' + {account}.namespace + ':' + {account}.name : '{AGENT_ACCOUNT}')"
    );
    let allowed = may("execute-as", WORK_GROUP, "manifestworks", ".namespace(request.namespace)", &user);
    json!({
        "expression": format!("!({when}) || {allowed}"),
        "messageExpression": format!("'this takes the right to execute-as manifestworks named ' + {user}"),
        "reason": "Forbidden",
    })
}

/// A stock agent stops renewing once ten requests carry its label, so no other member may file any.
fn requests() -> Value {
    let is_agent = format!("request.userInfo.username.matches('^{SUBJECT_PREFIX}[^:]+:[^:]+$')");
    let is_own = format!(
        "object.metadata.?labels[?'{CLUSTER_LABEL}'].orValue('') == request.userInfo.username.split(':')[2]"
    );
    json!({
        "matchConstraints": matching("certificates.k8s.io", "certificatesigningrequests", &["CREATE"]),
        "matchConditions": [{"name": "by-an-agent", "expression": is_agent}],
        "validations": [forbidden_unless(is_own, "an agent may file requests only under its own cluster's label")],
    })
}

fn set_bindings() -> Value {
    let allowed =
        may("create", CLUSTER_GROUP, "managedclustersets", ".subresource('bind')", "object.metadata.name");
    json!({
        "matchConstraints": matching(CLUSTER_GROUP, "managedclustersetbindings", &["CREATE"]),
        "validations": [forbidden_unless(allowed, "binding a set takes the right to create managedclustersets/bind for it")],
    })
}

fn invalid_unless(expression: String, message: &str) -> Value {
    json!({"expression": expression, "message": message})
}

fn forbidden_unless(expression: String, message: &str) -> Value {
    json!({"expression": expression, "message": message, "reason": "Forbidden"})
}

fn matching(group: &str, resource: &str, operations: &[&str]) -> Value {
    json!({"resourceRules": [{"apiGroups": [group], "apiVersions": ["*"], "resources": [resource], "operations": operations}]})
}

/// CEL: whether the caller has a right. `narrowed` is further calls on the check, and `name` an expression.
fn may(verb: &str, group: &str, resource: &str, narrowed: &str, name: &str) -> String {
    format!(
        "authorizer.group('{group}').resource('{resource}'){narrowed}.name({name}).check('{verb}').allowed()"
    )
}

/// CEL: whether the caller is an agent of the cluster that `cluster` evaluates to.
fn is_agent_of(cluster: &str) -> String {
    format!(
        "['{SUBJECT_PREFIX}', 'open-cluster-management:'].exists(prefix, prefix + {cluster} in request.userInfo.?groups.orValue([]))"
    )
}

/// CEL: whether the labels, annotations and owners are as they were, and so are these fields.
fn unchanged(fields: &[&str]) -> String {
    let metadata = ["metadata.?labels", "metadata.?annotations", "metadata.?ownerReferences"];
    let same = fields.iter().chain(&metadata).map(|field| format!("object.?{field} == oldObject.?{field}"));
    same.collect::<Vec<_>>().join(" && ")
}
