//! kubectl's JSONPath dialect, translated to the standard one.

use jsonpath_rust::JsonPath;
use serde_json::Value;

/// Paths come from the hub, and both parsing and evaluating recurse.
const MAX_LENGTH: usize = 512;
const MAX_NESTING: usize = 4;

/// The values at `path`. A field that is missing or null gives none.
pub fn query<'a>(object: &'a Value, path: &str) -> Result<Vec<&'a Value>, String> {
    let invalid = || format!("{path:?} is not a JSONPath that can be evaluated");
    let standard = translate(path).ok_or_else(invalid)?;
    Ok(object.query(&standard).map_err(|_| invalid())?.into_iter().filter(|value| !value.is_null()).collect())
}

/// kubectl starts without `$`, and lets names hold dashes, slashes and escaped dots.
fn translate(path: &str) -> Option<String> {
    let costly = path.matches("..").count() + path.matches(['(', '?', '!']).count();
    if path.len() > MAX_LENGTH || costly > 2 * MAX_NESTING || path.matches("..").count() > 1 {
        return None;
    }
    let mut rest = path.strip_prefix('$').unwrap_or(path).chars().peekable();
    let (mut standard, mut depth, mut quote) = (String::from("$"), 0_usize, None);
    while let Some(character) = rest.next() {
        match (character, quote) {
            ('.', None) if depth == 0 => {
                if rest.next_if_eq(&'.').is_some() {
                    standard.push_str("..");
                }
                let mut name = String::new();
                while let Some(next) = rest.next_if(|next| !matches!(next, '.' | '[' | ']')) {
                    name.push(if next == '\\' { rest.next()? } else { next });
                }
                match name.as_str() {
                    "" => {}
                    "*" => standard.push_str("[*]"),
                    _ if name.contains(['\'', '\\']) => return None,
                    _ => standard.push_str(&format!("['{name}']")),
                }
                continue;
            }
            ('[', None) if depth < MAX_NESTING => depth += 1,
            ('[', None) => return None,
            (']', None) => depth = depth.checked_sub(1)?,
            (_, None) if depth == 0 => return None,
            ('\'' | '"', None) => quote = Some(character),
            (_, Some(open)) if open == character => quote = None,
            // Inside quotes a dot needs no escape.
            ('\\', Some(_)) if rest.peek() == Some(&'.') => continue,
            _ => {}
        }
        standard.push(character);
    }
    (depth == 0).then_some(standard)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn sample() -> Value {
        json!({
            "metadata": {"labels": {"app.kubernetes.io/part-of": "shop"}},
            "status": {"none": null, "conditions": [{"type": "A", "status": "False"}, {"type": "Ready", "status": "True"}]},
        })
    }

    #[test]
    fn paths_are_read_as_kubectl_reads_them() {
        let object = sample();
        let found = |path| json!(query(&object, path).unwrap());
        assert_eq!(found(r#".status.conditions[?(@.type=="Ready")].status"#), json!(["True"]));
        assert_eq!(found(".status.conditions[0].type"), json!(["A"]));
        assert_eq!(found(".status.conditions[*].type"), json!(["A", "Ready"]));
        assert_eq!(found("..type"), json!(["A", "Ready"]));
        assert_eq!(found(r".metadata.labels.app\.kubernetes\.io/part-of"), json!(["shop"]));
        assert_eq!(found(r".metadata.labels['app\.kubernetes\.io/part-of']"), json!(["shop"]));
    }

    #[test]
    fn a_missing_field_is_no_error_but_a_malformed_path_is() {
        assert!(
            [".status.none", ".spec.replicas"]
                .into_iter()
                .all(|path| query(&sample(), path).unwrap().is_empty())
        );
        assert!(
            ["status", ".a[", ".a]", "..*..*..*"].into_iter().all(|path| query(&sample(), path).is_err())
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn any_path_gives_parts_of_the_object_or_an_error(
            path in r#"(\.status|\.conditions|\.|\[|\]|\*|\?\(|\)|@\.type|==|"A"|'|\\|:|-?[0-9]{1,19}|é){0,12}"#,
        ) {
            let object = sample();
            let text = object.to_string();
            prop_assert!(query(&object, &path).unwrap_or_default().iter().all(|part| text.contains(&part.to_string())));
        }
    }
}
