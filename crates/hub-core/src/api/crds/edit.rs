//! What the derived CRDs cannot say for themselves.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::{
    CustomResourceDefinition as Crd, JSON, JSONSchemaProps as Schema, JSONSchemaPropsOrArray, ValidationRule,
};
use serde_json::Value;

use crate::client::twin_name;

pub trait Edit: Sized {
    /// Changes the schema of the field at `path`, in every version.
    fn edit(self, path: &[&str], change: impl Fn(&mut Schema)) -> Self;

    /// Serves the stored schema at other versions too, so that none prunes another's fields.
    fn also_at(self, versions: &[&str]) -> Self;

    /// The namespaced twin of a cluster-scoped kind.
    fn twin(&self) -> Self;

    fn rule(self, path: &[&str], rule: &str, message: &str) -> Self {
        self.edit(path, |schema| add_rule(schema, rule, message))
    }

    fn longest_name(self, length: usize) -> Self {
        self.rule(
            &[],
            &format!("size(self.metadata.name) <= {length}"),
            &format!("the name has at most {length} characters"),
        )
    }

    /// Lets users leave out `spec`, while readers can count on it.
    fn spec_defaults_to(self, default: Value) -> Self {
        self.edit(&[], |root| root.required = None)
            .edit(&["spec"], |spec| spec.default = Some(JSON(default.clone())))
    }

    /// For a kind whose content is at the top of the object.
    fn without_spec(self) -> Self {
        self.edit(&[], |root| {
            if let Some(spec) = root.properties.take().and_then(|mut fields| fields.remove("spec")) {
                (root.properties, root.required) = (spec.properties, spec.required);
            }
        })
    }

    /// Has the API server drop a null where an enum is optional. It would refuse one that the schema lists.
    fn dropping_null_enums(self) -> Self {
        self.edit(&[], drop_null_enums)
    }

    /// Keeps Kubernetes' own descriptions out of a field that has one of its types.
    fn opaque(self, path: &[&str]) -> Self {
        self.edit(path, drop_inner_descriptions)
    }

    /// Refuses a malformed label selector anywhere in the spec.
    fn checking_selectors(self) -> Self {
        self.edit(&["spec"], check_selectors)
    }
}

impl Edit for Crd {
    fn edit(mut self, path: &[&str], change: impl Fn(&mut Schema)) -> Self {
        let roots = self
            .spec
            .versions
            .iter_mut()
            .filter_map(|version| version.schema.as_mut()?.open_api_v3_schema.as_mut());
        roots
            .filter_map(|root| path.iter().try_fold(root, |schema, name| field(schema, name)))
            .for_each(change);
        self
    }

    fn also_at(mut self, versions: &[&str]) -> Self {
        let stored = self.spec.versions.first().cloned();
        for (name, mut other) in versions.iter().zip(stored.into_iter().cycle()) {
            (other.name, other.storage) = ((*name).to_owned(), false);
            self.spec.versions.push(other);
        }
        self
    }

    fn twin(&self) -> Self {
        let mut twin = self.clone();
        let names = &mut twin.spec.names;
        for name in [&mut names.kind, &mut names.plural]
            .into_iter()
            .chain(&mut names.singular)
            .chain(&mut twin.metadata.name)
        {
            *name = twin_name(name);
        }
        // Each short name loses its leading c.
        names.short_names.iter_mut().flatten().for_each(|short| short.replace_range(..1, ""));
        "Namespaced".clone_into(&mut twin.spec.scope);
        let title = twin.spec.names.kind.clone();
        twin.edit(&[], |root| root.title = Some(title.clone()))
    }
}

fn field<'a>(schema: &'a mut Schema, name: &str) -> Option<&'a mut Schema> {
    match (name, &mut schema.items) {
        ("[]", Some(JSONSchemaPropsOrArray::Schema(item))) => Some(item),
        _ => schema.properties.as_mut()?.get_mut(name),
    }
}

fn add_rule(schema: &mut Schema, rule: &str, message: &str) {
    let rule =
        ValidationRule { rule: rule.to_owned(), message: Some(message.to_owned()), ..Default::default() };
    schema.x_kubernetes_validations.get_or_insert_default().push(rule);
}

fn drop_inner_descriptions(schema: &mut Schema) {
    let drop_all = |inner: &mut Schema| {
        inner.description = None;
        drop_inner_descriptions(inner);
    };
    field(schema, "[]").into_iter().for_each(drop_all);
    schema.properties.iter_mut().flatten().for_each(|(_, inner)| drop_all(inner));
}

fn drop_null_enums(schema: &mut Schema) {
    if let Some(values) = &mut schema.enum_ {
        values.retain(|value| !value.0.is_null());
        schema.nullable = None;
    }
    field(schema, "[]").into_iter().for_each(drop_null_enums);
    schema.properties.iter_mut().flatten().for_each(|(_, inner)| drop_null_enums(inner));
}

fn check_selectors(schema: &mut Schema) {
    if field(schema, "matchLabels").is_some()
        && let Some(requirements) = field(schema, "matchExpressions")
    {
        requirements.max_items = Some(100);
        if let Some(requirement) = field(requirements, "[]") {
            field(requirement, "operator").into_iter().for_each(|operator| operator.max_length = Some(12));
            add_rule(
                requirement,
                "size(self.?values.orValue([])) > 0 ? self.operator in ['In', 'NotIn'] : self.operator in ['Exists', 'DoesNotExist']",
                "In and NotIn need values, Exists and DoesNotExist take none, and there is no other operator",
            );
        }
        return;
    }
    field(schema, "[]").into_iter().for_each(check_selectors);
    schema.properties.iter_mut().flatten().for_each(|(_, inner)| check_selectors(inner));
}
