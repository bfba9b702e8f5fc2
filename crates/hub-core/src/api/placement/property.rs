use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Demands on a cluster's numeric properties.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PropertySelector {
    /// All must hold. A cluster that lacks a property meets no demand on it.
    #[schemars(length(max = 20))]
    pub match_expressions: Vec<PropertyRequirement>,
}

/// A comparison of one property with a quantity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PropertyRequirement {
    /// The property.
    #[schemars(transform = property_name)]
    pub name: String,
    pub operator: PropertyOperator,
    /// Exactly one quantity.
    #[schemars(length(min = 1, max = 1), inner(length(max = 40)), extend("x-kubernetes-validations" = [
        {"rule": "self.all(value, isQuantity(value))", "message": "must be a quantity, such as 5, 0.5 or 2Gi"},
    ]))]
    pub values: Vec<String>,
}

/// Greater, greater or equal, equal, not equal, less, and less or equal.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum PropertyOperator {
    Gt,
    Ge,
    Eq,
    Ne,
    Lt,
    Le,
}

/// Scales a wish's weight by a property.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PropertySorter {
    /// The property.
    #[schemars(transform = property_name)]
    pub name: String,
    pub sort_order: SortOrder,
}

/// Ascending favours small values, Descending large ones.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum SortOrder {
    Ascending,
    Descending,
}

fn property_name(schema: &mut schemars::Schema) {
    let segment = "[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?";
    schema.insert("maxLength".to_owned(), 253.into());
    schema.insert("pattern".to_owned(), format!("^{segment}(/{segment})*$").into());
    let rule = serde_json::json!({
        "rule": "!self.startsWith('resources.kubernetes-fleet.io/') || self.matches('^[^/]+/(total|allocatable|available)-.')",
        "message": "a resource's property goes on with total-, allocatable- or available-, and the resource",
    });
    schema.insert("x-kubernetes-validations".to_owned(), vec![rule].into());
}
