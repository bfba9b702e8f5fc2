use crate::api::addon::{
    AddOnStatus, DEFAULT_INSTALL_NAMESPACE, HealthMode, INSTALL_NAMESPACE_ANNOTATION,
    ManagedClusterAddOnSpec, Registration,
};
use crate::conditions::Condition;
use crate::{Key, Object, Record, Refusal};

/// A ManagedClusterAddOn, whichever version it was written at.
#[derive(Clone, Debug, PartialEq)]
pub struct AddOn {
    pub conditions: Vec<Condition>,
    /// Where its agent runs on the member.
    pub namespace: String,
    /// A `spec.installNamespace` that readers of v1beta1 miss, since no annotation repeats it.
    pub unannotated_namespace: Option<String>,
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
        let mut stated = [Some(status.namespace.as_str()), in_spec, annotated].into_iter().flatten();
        Ok(Self {
            namespace: stated.find(|name| !name.is_empty()).unwrap_or(DEFAULT_INSTALL_NAMESPACE).to_owned(),
            unannotated_namespace: in_spec.filter(|_| in_spec != annotated).map(str::to_owned),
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
}
