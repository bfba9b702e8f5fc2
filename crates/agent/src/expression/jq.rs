//! jq path expressions.

use jaq_core::load::{Arena, File, Loader};
use jaq_core::{Compiler, Ctx, Vars, data, unwrap_valr};
use jaq_json::Val;
use serde_json::Value;

/// An error names the expression but not jq's reason, which quotes values.
pub fn paths(expressions: &[String], object: &Value) -> Result<Vec<Value>, String> {
    let input = jaq_json::read::parse_single(object.to_string().as_bytes())
        .map_err(|_| "the manifest cannot be read")?;
    let mut found = Vec::new();
    for expression in expressions {
        let malformed = || format!("the jq expression {expression:?} does not compile");
        let failing = || format!("the jq expression {expression:?} fails on this manifest, or is not a path");
        let (code, arena) = (format!("path({expression}\n)"), Arena::default());
        let loader = Loader::new(jaq_core::defs().chain(jaq_std::defs()).chain(jaq_json::defs()));
        let modules = loader.load(&arena, File { code: code.as_str(), path: () }).map_err(|_| malformed())?;
        let functions = jaq_core::funs().chain(jaq_std::funs()).chain(jaq_json::funs());
        let filter = Compiler::default().with_funs(functions).compile(modules).map_err(|_| malformed())?;
        let context = Ctx::<data::JustLut<Val>>::new(&filter.lut, Vars::new([]));
        for path in filter.id.run((context, input.clone())).map(unwrap_valr) {
            found.push(
                serde_json::from_str(&path.map_err(|_| failing())?.to_string()).map_err(|_| failing())?,
            );
        }
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn found(expression: &str) -> Result<Value, String> {
        let object =
            json!({"containers": [{"name": "app", "image": "a"}, {"name": "istio-proxy", "image": "b"}]});
        paths(&[expression.to_owned()], &object).map(Value::from)
    }

    #[test]
    fn an_expression_gives_the_paths_that_it_selects() {
        let sidecar = r#".containers[] | select(.name | test("^istio")) | .image"#;
        assert_eq!(found(sidecar), Ok(json!([["containers", 1, "image"]])));
        assert_eq!(found(".volumes[]?"), Ok(json!([])));
    }

    #[test]
    fn what_is_no_path_is_an_error() {
        assert!(
            found(".containers[").unwrap_err().contains("compile")
                && found("1").unwrap_err().contains("not a path")
        );
    }
}
