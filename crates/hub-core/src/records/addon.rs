use crate::api::addon::{
    AddOnStatus, DEFAULT_INSTALL_NAMESPACE, HealthMode, INSTALL_NAMESPACE_ANNOTATION,
    ManagedClusterAddOnSpec, Registration,
};
use crate::conditions::Condition;
use crate::{Key, Object, Record, Refusal};

/// Repeats the install namespace's annotation if the hub has written that, and not a user.
const COPIED_ANNOTATION: &str = "fleethub.dev/copied-install-namespace";

/// A ManagedClusterAddOn, whichever version it was written at.
#[derive(Clone, Debug, PartialEq)]
pub struct AddOn {
    pub conditions: Vec<Condition>,
    /// Where its agent runs on the member.
    pub namespace: String,
    /// The annotations to change, so that readers of v1beta1 find `spec.installNamespace`. None removes one.
    pub annotation_edits: Vec<(&'static str, Option<String>)>,
    pub health_mode: HealthMode,
    pub registrations: Vec<Registration>,
    pub kube_client_driver: String,
}

impl Record for AddOn {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let (spec, status): (ManagedClusterAddOnSpec, AddOnStatus) = object.spec_and_status()?;
        // The server fills in the default also for an add-on that was written at v1beta1.
        let in_spec = Some(spec.install_namespace.as_str()).filter(|name| *name != DEFAULT_INSTALL_NAMESPACE);
        let annotated = object.annotation(INSTALL_NAMESPACE_ANNOTATION);
        let by_user = annotated.filter(|_| annotated != object.annotation(COPIED_ANNOTATION));
        let edits =
            [INSTALL_NAMESPACE_ANNOTATION, COPIED_ANNOTATION].map(|key| (key, in_spec.map(str::to_owned)));
        let mut stated = [Some(status.namespace.as_str()), in_spec, by_user].into_iter().flatten();
        Ok(Self {
            namespace: stated.find(|name| !name.is_empty()).unwrap_or(DEFAULT_INSTALL_NAMESPACE).to_owned(),
            annotation_edits: if in_spec.or(by_user) == annotated { Vec::new() } else { edits.into() },
            conditions: status.conditions,
            health_mode: status.health_check.mode,
            registrations: status.registrations,
            kube_client_driver: status.kube_client_driver,
        })
    }

    /// Its cluster.
    fn parent(object: &Object) -> Option<Key> {
        object.metadata.namespace.as_deref().map(Key::named)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_namespace_comes_from_the_status_then_the_spec_then_the_annotation() {
        let namespace = |status: &str, spec: &str, annotation: &str| {
            let object = json!({
                "metadata": {"annotations": {INSTALL_NAMESPACE_ANNOTATION: annotation}},
                "spec": {"installNamespace": spec},
                "status": {"namespace": status},
            });
            AddOn::read(&serde_json::from_value(object).unwrap()).unwrap().namespace
        };
        assert_eq!(namespace("status", "spec", "annotation"), "status");
        assert_eq!(namespace("", "spec", "annotation"), "spec");
        assert_eq!(namespace("", DEFAULT_INSTALL_NAMESPACE, "annotation"), "annotation");
        assert_eq!(namespace("", DEFAULT_INSTALL_NAMESPACE, ""), DEFAULT_INSTALL_NAMESPACE);
    }

    #[test]
    fn the_hubs_own_copy_goes_when_the_spec_returns_to_the_default() {
        let annotations = json!({INSTALL_NAMESPACE_ANNOTATION: "old", COPIED_ANNOTATION: "old"});
        let object = json!({"metadata": {"annotations": annotations}, "spec": {}});
        let addon = AddOn::read(&serde_json::from_value(object).unwrap()).unwrap();
        assert_eq!(addon.namespace, DEFAULT_INSTALL_NAMESPACE);
        assert_eq!(addon.annotation_edits, [(INSTALL_NAMESPACE_ANNOTATION, None), (COPIED_ANNOTATION, None)]);
    }
}
