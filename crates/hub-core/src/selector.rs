//! Label selectors as users write them.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::Selector;

/// Checks a selector and makes it ready for matching. None selects everything.
///
/// A requirement with the wrong number of values is refused, because `NotIn` with none would quietly match
/// the whole fleet.
pub fn compile(selector: Option<&LabelSelector>) -> Result<Selector, String> {
    let Some(selector) = selector else { return Ok(Selector::default()) };
    for requirement in selector.match_expressions.iter().flatten() {
        let (key, operator) = (&requirement.key, requirement.operator.as_str());
        let has_values = requirement.values.as_ref().is_some_and(|values| !values.is_empty());
        match (operator, has_values) {
            ("In" | "NotIn", true) | ("Exists" | "DoesNotExist", false) => {}
            ("In" | "NotIn", false) => return Err(format!("{operator} on the label {key:?} needs values")),
            ("Exists" | "DoesNotExist", true) => {
                return Err(format!("{operator} on the label {key:?} takes no values"));
            }
            _ => {
                return Err(format!(
                    "{operator:?} on the label {key:?} is not In, NotIn, Exists or DoesNotExist"
                ));
            }
        }
    }
    Selector::try_from(selector.clone()).map_err(|error| error.to_string())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    fn compile(requirement: serde_json::Value) -> Result<(), String> {
        let selector = serde_json::from_value(json!({"matchExpressions": [requirement]})).unwrap();
        super::compile(Some(&selector)).map(drop)
    }

    #[test]
    fn malformed_requirements_are_refused_by_name() {
        assert_eq!(compile(json!({"key": "env", "operator": "In", "values": ["prod"]})), Ok(()));
        let empty = compile(json!({"key": "env", "operator": "NotIn", "values": []}));
        assert_eq!(empty, Err(r#"NotIn on the label "env" needs values"#.to_owned()));
        assert!(compile(json!({"key": "env", "operator": "Exists", "values": ["a"]})).is_err());
        assert!(compile(json!({"key": "env", "operator": "Like"})).unwrap_err().contains("Like"));
    }
}
