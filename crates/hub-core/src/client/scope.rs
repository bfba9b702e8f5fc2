//! A part of a collection.

use crate::api::placement::PARENT_LABEL;
use crate::{Key, Object};

/// What to list or to watch. The default is everything.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub namespace: Option<String>,
    pub name: Option<String>,
    /// Only objects that have this label, with this value if one is given. With a `!` before it, only those
    /// that lack it.
    pub label: Option<(&'static str, Option<String>)>,
    /// A label selector as a user typed it. Only the server applies it, so it is not for a cache that is written through.
    pub selector: Option<String>,
}

impl Scope {
    pub fn namespace(namespace: &str) -> Self {
        Self { namespace: Some(namespace.to_owned()), ..Self::default() }
    }

    pub fn name(name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..Self::default() }
    }

    pub fn with_label(label: &'static str) -> Self {
        Self { label: Some((label, None)), ..Self::default() }
    }

    pub fn label_equals(label: &'static str, value: &str) -> Self {
        Self { label: Some((label, Some(value.to_owned()))), ..Self::default() }
    }

    /// What derives from a placement: the objects in its scope that carry its name.
    pub fn derived_from(placement: &Key) -> Self {
        Self {
            namespace: placement.namespace.as_deref().map(str::to_owned),
            ..Self::label_equals(PARENT_LABEL, &placement.name)
        }
    }

    pub(crate) fn label_selector(&self) -> Option<String> {
        let label = self.label.as_ref().map(|(label, value)| match value {
            Some(value) => format!("{label}={value}"),
            None => (*label).to_owned(),
        });
        label.into_iter().chain(self.selector.clone()).reduce(|first, second| format!("{first},{second}"))
    }

    pub(crate) fn field_selector(&self) -> Option<String> {
        self.name.as_ref().map(|name| format!("metadata.name={name}"))
    }

    pub(crate) fn contains(&self, object: &Object) -> bool {
        let labelled = |(label, wanted): &(&str, Option<String>)| match label.strip_prefix('!') {
            Some(unwanted) => object.label(unwanted).is_none(),
            None => {
                object.label(label).is_some_and(|value| wanted.as_ref().is_none_or(|wanted| wanted == value))
            }
        };
        (self.namespace.is_none() || self.namespace == object.metadata.namespace)
            && self.name.as_ref().is_none_or(|name| name == object.name())
            && self.label.as_ref().is_none_or(labelled)
    }
}
