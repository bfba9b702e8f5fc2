//! When an object counts as ready, and the feedback that it takes to tell.
//!
//! A work's own `Available` only says that objects exist. The names of feedback values are a stored format.

use hub_core::api::work::{FeedbackPath, FeedbackRule, FeedbackType, FeedbackValue};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    /// Ready as soon as it is applied.
    Immediate,
    /// No way to tell. The rollout waits for a while instead.
    Untrackable,
    Deployment,
    StatefulSet,
    DaemonSet,
    LoadBalancer,
    Definition,
    DisruptionBudget,
    Job,
    /// By its Ready condition, if it has one.
    Conditional,
}

const GENERATIONS: [(&str, &str); 2] =
    [("generation", ".metadata.generation"), ("observedGeneration", ".status.observedGeneration")];

/// Annotation of a workload for a stock agent: a hash of its manifest.
pub const STAMP_ANNOTATION: &str = "fleethub.dev/manifest-hash";
const STAMP: &str = "manifestHash";

pub fn stamp_path() -> FeedbackPath {
    let path = format!(".metadata.annotations.{}", STAMP_ANNOTATION.replace('.', r"\."));
    FeedbackPath { name: STAMP.to_owned(), path, version: String::new() }
}

/// The stamp on the object that `feedback` was read from.
pub fn stamp_in(feedback: &[FeedbackValue]) -> Option<&str> {
    feedback.iter().find(|value| value.name == STAMP)?.field_value.string.as_deref()
}

/// The generation that an object's Ready condition is about, if the object says.
fn ready_generation(feedback: &[FeedbackValue]) -> Option<i64> {
    let number = |name| feedback.iter().find(|value| value.name == name)?.field_value.integer;
    number("readyGeneration").or_else(|| number("observedGeneration"))
}

impl Rule {
    /// `service_type` is asked for only if the object is a Service.
    pub fn of(group: &str, kind: &str, service_type: impl FnOnce() -> Option<String>) -> Self {
        match (group, kind) {
            ("apps", "Deployment") => Self::Deployment,
            ("apps", "StatefulSet") => Self::StatefulSet,
            ("apps", "DaemonSet") => Self::DaemonSet,
            ("apiextensions.k8s.io", "CustomResourceDefinition") => Self::Definition,
            ("policy", "PodDisruptionBudget") => Self::DisruptionBudget,
            ("batch", "Job") => Self::Job,
            ("", "Service") => match service_type().as_deref() {
                Some("LoadBalancer") => Self::LoadBalancer,
                Some("ExternalName") => Self::Untrackable,
                // The API server allots the address before it stores the Service.
                _ => Self::Immediate,
            },
            (
                "",
                "Namespace" | "Secret" | "ConfigMap" | "ServiceAccount" | "ResourceQuota" | "LimitRange",
            )
            | ("rbac.authorization.k8s.io", "Role" | "RoleBinding" | "ClusterRole" | "ClusterRoleBinding")
            | ("networking.k8s.io", "NetworkPolicy" | "IngressClass")
            | ("scheduling.k8s.io", "PriorityClass")
            | ("storage.k8s.io", "StorageClass" | "CSIDriver" | "CSINode" | "CSIStorageCapacity")
            | ("apps", "ControllerRevision") => Self::Immediate,
            _ => Self::Conditional,
        }
    }

    /// Whether judging takes feedback.
    pub fn needs_feedback(self) -> bool {
        !self.fields().is_empty()
    }

    pub fn feedback_rules(self) -> Vec<FeedbackRule> {
        let generations = GENERATIONS.iter().filter(|_| self.has_generations());
        let paths = generations.chain(self.fields()).map(|(name, path)| FeedbackPath {
            name: (*name).to_owned(),
            path: (*path).to_owned(),
            version: String::new(),
        });
        let rule = self
            .needs_feedback()
            .then(|| FeedbackRule { type_: FeedbackType::JsonPaths, json_paths: paths.collect() });
        rule.into_iter().collect()
    }

    /// Why the object is not ready, if it is not. The text has no counts, so that a binding's status is not
    /// written again for each pod.
    pub fn why_unready(self, feedback: &[FeedbackValue]) -> Option<&'static str> {
        let value =
            |name: &str| feedback.iter().find(|value| value.name == name).map(|value| &value.field_value);
        let number = |name| value(name).and_then(|value| value.integer);
        // Kubernetes leaves out counters that are zero.
        let count = |name| number(name).unwrap_or(0);
        let text = |name| value(name).and_then(|value| value.string.as_deref()).unwrap_or_default();
        let replicas = number("replicas").unwrap_or(1);

        if self == Self::Conditional {
            let is_behind = ready_generation(feedback).is_some_and(|seen| Some(seen) != number("generation"));
            return match text("ready") {
                "" => None,
                "True" => is_behind.then_some("its Ready condition is about an earlier generation"),
                _ => Some("its Ready condition is not True"),
            };
        }
        let observed = number("generation").is_some() && number("generation") == number("observedGeneration");
        let (ready, otherwise) = match self {
            Self::Immediate | Self::Untrackable | Self::Conditional => return None,
            Self::Job if text("failed") == "True" => (false, "it has failed"),
            Self::Job => (text("complete") == "True" || text("suspended") == "True", "it has not completed"),
            Self::Deployment => (
                count("availableReplicas") == replicas
                    && count("updatedReplicas") == replicas
                    && count("unavailableReplicas") == 0,
                "not all of its replicas are updated and available",
            ),
            Self::StatefulSet => (
                count("availableReplicas") == replicas
                    && count("currentReplicas") == count("updatedReplicas")
                    && text("currentRevision") == text("updateRevision"),
                "not all of its replicas are updated and available",
            ),
            Self::DaemonSet => (
                count("numberAvailable") == count("desiredNumberScheduled")
                    && count("currentNumberScheduled") == count("updatedNumberScheduled"),
                "not all of its pods are updated and available",
            ),
            Self::LoadBalancer => (
                !text("ingressIP").is_empty() || !text("ingressHostname").is_empty(),
                "its load balancer has no address",
            ),
            Self::Definition => {
                (text("established") == "True" && text("namesAccepted") == "True", "it is not established")
            }
            Self::DisruptionBudget => (
                text("disruptionAllowed") == if count("disruptionsAllowed") > 0 { "True" } else { "False" },
                "its status is not computed yet",
            ),
        };
        (!ready || (self.has_generations() && !observed)).then_some(otherwise)
    }

    /// Whether finding nothing wrong proves the object ready. A Ready condition does so only with its generation.
    pub fn is_conclusive(self, feedback: &[FeedbackValue]) -> bool {
        match self {
            Self::Untrackable => false,
            Self::Conditional => {
                feedback.iter().any(|value| value.name == "ready") && ready_generation(feedback).is_some()
            }
            _ => true,
        }
    }

    pub fn has_generations(self) -> bool {
        matches!(
            self,
            Self::Deployment
                | Self::StatefulSet
                | Self::DaemonSet
                | Self::DisruptionBudget
                | Self::Conditional
        )
    }

    fn fields(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Immediate | Self::Untrackable => &[],
            Self::Deployment => &[
                ("replicas", ".spec.replicas"),
                ("availableReplicas", ".status.availableReplicas"),
                ("updatedReplicas", ".status.updatedReplicas"),
                ("unavailableReplicas", ".status.unavailableReplicas"),
            ],
            Self::StatefulSet => &[
                ("replicas", ".spec.replicas"),
                ("availableReplicas", ".status.availableReplicas"),
                ("currentReplicas", ".status.currentReplicas"),
                ("updatedReplicas", ".status.updatedReplicas"),
                ("currentRevision", ".status.currentRevision"),
                ("updateRevision", ".status.updateRevision"),
            ],
            Self::DaemonSet => &[
                ("numberAvailable", ".status.numberAvailable"),
                ("desiredNumberScheduled", ".status.desiredNumberScheduled"),
                ("currentNumberScheduled", ".status.currentNumberScheduled"),
                ("updatedNumberScheduled", ".status.updatedNumberScheduled"),
            ],
            Self::LoadBalancer => &[
                ("ingressIP", ".status.loadBalancer.ingress[0].ip"),
                ("ingressHostname", ".status.loadBalancer.ingress[0].hostname"),
            ],
            Self::Definition => &[
                ("established", r#".status.conditions[?(@.type=="Established")].status"#),
                ("namesAccepted", r#".status.conditions[?(@.type=="NamesAccepted")].status"#),
            ],
            Self::Job => &[
                ("complete", r#".status.conditions[?(@.type=="Complete")].status"#),
                ("failed", r#".status.conditions[?(@.type=="Failed")].status"#),
                ("suspended", r#".status.conditions[?(@.type=="Suspended")].status"#),
            ],
            Self::Conditional => &[
                ("ready", r#".status.conditions[?(@.type=="Ready")].status"#),
                ("readyGeneration", r#".status.conditions[?(@.type=="Ready")].observedGeneration"#),
            ],
            Self::DisruptionBudget => &[
                ("disruptionsAllowed", ".status.disruptionsAllowed"),
                ("disruptionAllowed", r#".status.conditions[?(@.type=="DisruptionAllowed")].status"#),
            ],
        }
    }
}

#[cfg(test)]
pub mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// Feedback as an agent would write it for these values.
    pub fn feedback(values: &Value) -> Value {
        let entries = values.as_object().unwrap().iter().map(|(name, value)| match value {
            Value::String(_) => json!({"name": name, "fieldValue": {"type": "String", "string": value}}),
            _ => json!({"name": name, "fieldValue": {"type": "Integer", "integer": value}}),
        });
        entries.collect()
    }

    fn is_ready(rule: Rule, mut values: Value) -> bool {
        for name in ["generation", "observedGeneration"] {
            values.as_object_mut().unwrap().entry(name).or_insert(json!(2));
        }
        rule.why_unready(&serde_json::from_value::<Vec<_>>(feedback(&values)).unwrap()).is_none()
    }

    #[test]
    fn a_deployment_is_ready_only_when_its_new_pods_are() {
        let deployment = |values| is_ready(Rule::Deployment, values);
        assert!(deployment(json!({"replicas": 2, "availableReplicas": 2, "updatedReplicas": 2})));
        assert!(deployment(json!({"replicas": 0})));
        assert!(!deployment(json!({"replicas": 2, "availableReplicas": 2, "updatedReplicas": 1})));
        assert!(!deployment(
            json!({"replicas": 2, "availableReplicas": 2, "updatedReplicas": 2, "unavailableReplicas": 1})
        ));
    }

    #[test]
    fn counters_of_an_earlier_generation_or_no_feedback_prove_nothing() {
        assert!(!is_ready(Rule::Deployment, json!({"replicas": 0, "observedGeneration": 1})));
        assert!(Rule::DaemonSet.why_unready(&[]).is_some());
    }

    #[test]
    fn the_other_kinds_have_their_own_rules() {
        let set =
            |revision| json!({"availableReplicas": 1, "currentRevision": "a", "updateRevision": revision});
        assert!(is_ready(Rule::StatefulSet, set("a")) && !is_ready(Rule::StatefulSet, set("b")));
        let daemons = |available| json!({"desiredNumberScheduled": 2, "numberAvailable": available});
        assert!(is_ready(Rule::DaemonSet, daemons(2)) && !is_ready(Rule::DaemonSet, daemons(1)));
        assert!(
            is_ready(Rule::LoadBalancer, json!({"ingressHostname": "lb"}))
                && !is_ready(Rule::LoadBalancer, json!({}))
        );
        let definition = |established| json!({"established": established, "namesAccepted": "True"});
        assert!(
            is_ready(Rule::Definition, definition("True"))
                && !is_ready(Rule::Definition, definition("False"))
        );
        let budget = |allowed| json!({"disruptionsAllowed": allowed, "disruptionAllowed": "False"});
        assert!(is_ready(Rule::DisruptionBudget, budget(0)) && !is_ready(Rule::DisruptionBudget, budget(1)));
    }

    #[test]
    fn a_job_is_ready_once_it_has_completed_or_is_suspended() {
        let states =
            [json!({}), json!({"failed": "True"}), json!({"complete": "True"}), json!({"suspended": "True"})];
        assert_eq!(states.map(|state| is_ready(Rule::Job, state)), [false, false, true, true]);
    }

    #[test]
    fn a_custom_kind_is_judged_by_a_ready_condition_that_names_its_generation() {
        let rule = Rule::of("serving.knative.dev", "Service", || None);
        let judge = |values| {
            let feedback: Vec<_> = serde_json::from_value(feedback(&values)).unwrap();
            rule.why_unready(&feedback).is_none().then(|| rule.is_conclusive(&feedback))
        };
        assert_eq!(judge(json!({"generation": 2, "observedGeneration": 2, "ready": "True"})), Some(true));
        assert_eq!(judge(json!({"generation": 2, "readyGeneration": 1, "ready": "True"})), None);
        assert_eq!(judge(json!({"generation": 2, "ready": "False"})), None);
        assert_eq!(judge(json!({"generation": 2, "ready": "True"})), Some(false));
        assert_eq!(judge(json!({"generation": 2, "observedGeneration": 2})), Some(false));
    }
}
