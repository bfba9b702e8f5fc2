//! Condition rules in CEL, with Kubernetes' function libraries.

use std::collections::HashMap;
use std::sync::Arc;

use hub_core::conditions::shorten;
use kube_cel::KubeCelExt;
use kube_cel::cel::objects::Key;
use kube_cel::cel::parser::Parser;
use kube_cel::cel::{Context, ResolveResult, Value as Cel};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::rewrite;

#[derive(Serialize, Deserialize)]
pub struct Rule {
    /// All must be true.
    pub expressions: Vec<String>,
    /// Empty if there is none.
    pub message_expression: String,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Ruling {
    pub holds: bool,
    /// What the message expression gave, or why it gave nothing.
    pub message: String,
}

pub fn evaluate(rule: &Rule, object: &Value) -> Result<Ruling, String> {
    let mut context = Context::default().with_all();
    context.add_function("hasConditions", has_conditions);
    context.add_function("dyn", |value: Cel| -> ResolveResult { Ok(value) });
    context.add_function(rewrite::SPELL_BOOLEAN, |value: Cel| -> ResolveResult {
        Ok(if let Cel::Bool(boolean) = value { boolean.to_string().into() } else { value })
    });
    context.add_variable_from_value("object", converted(object));
    let mut holds = true;
    for expression in &rule.expressions {
        match run(expression, &context)? {
            Cel::Bool(true) => continue,
            Cel::Bool(false) => holds = false,
            other => return Err(shorten(format!("{expression} gives a {}, not a boolean", other.type_of()))),
        }
        break;
    }
    context.add_variable_from_value("result", holds);
    let message = match (!rule.message_expression.is_empty()).then(|| run(&rule.message_expression, &context))
    {
        None => String::new(),
        Some(Ok(Cel::String(text))) => text.to_string(),
        Some(Ok(other)) => format!("the messageExpression gives a {}, not a string", other.type_of()),
        Some(Err(why)) => format!("the messageExpression fails: {why}"),
    };
    Ok(Ruling { holds, message: shorten(message) })
}

fn run(expression: &str, context: &Context) -> Result<Cel, String> {
    let parsed = Parser::new().enable_optional_syntax(true).parse(expression);
    let mut parsed = parsed.map_err(|error| shorten(format!("it does not compile: {error}")))?;
    rewrite::correct(&mut parsed);
    context.resolve(&parsed).map_err(|error| shorten(format!("{error}, in {expression}")))
}

fn has_conditions(status: Cel) -> bool {
    let Cel::Map(status) = status else { return false };
    matches!(status.get(&Key::from("conditions")), Some(Cel::List(conditions)) if !conditions.is_empty())
}

/// The crate's own conversion makes counts unsigned, and CEL does not mix those with plain numbers.
fn converted(json: &Value) -> Cel {
    match json {
        Value::Null => Cel::Null,
        Value::Bool(boolean) => Cel::Bool(*boolean),
        Value::Number(number) => {
            number.as_i64().map_or_else(|| Cel::Float(number.as_f64().unwrap_or_default()), Cel::Int)
        }
        Value::String(text) => Cel::String(Arc::new(text.clone())),
        Value::Array(items) => Cel::List(Arc::new(items.iter().map(converted).collect())),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, value)| (key.clone(), converted(value)))
            .collect::<HashMap<_, _>>()
            .into(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn ruling(expressions: &[&str], message_expression: &str) -> Result<Ruling, String> {
        let object = json!({
            "metadata": {"name": "web", "labels": {"tier": "front"}},
            "spec": {"replicas": 2, "memory": "1Gi", "version": "1.2.3", "ports": [80, 443]},
            "status": {"conditions": [{"type": "Ready", "status": "True"}, {"type": "Other"}]},
        });
        let expressions = expressions.iter().map(|text| (*text).to_owned()).collect();
        evaluate(&Rule { expressions, message_expression: message_expression.to_owned() }, &object)
    }

    #[test]
    fn kubernetes_libraries_and_optionals_are_there() {
        let expressions = [
            "object.spec.replicas + 1 == 3 && object.spec.replicas > 1.5",
            "hasConditions(object.status) && !hasConditions(object.spec)",
            "object.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')",
            "object.status.conditions.filter(c, has(c.status)).size() == 1",
            "has(object.status.phase) ? object.status.phase == 'x' : true",
            "object.status.phase == 'x' || true",
            "object.?status.?phase.orValue('none') == 'none'",
            "object.?missing.?deeper.orValue(0) == 0",
            "object.?missing.deeper.orValue(0) == 0 && object.?spec.replicas.orValue(0) == 2",
            "[{}, {'a': 1}].exists(x, x.a == 1) && ![{}, {'a': 1}].all(x, x.a == 2)",
            "string(true) + string(dyn(1)) == 'true1'",
            "has(object.?spec.replicas) && !has(object.?missing.replicas)",
            "object.status.conditions.map(c, c.?status.orValue('?')) == ['True', '?']",
            "object.status.conditions.all(c, c.type != '') && object.spec.ports.exists_one(p, p < 100)",
            "object.metadata.labels[?'tier'].hasValue() && !object.metadata.labels[?'x'].hasValue()",
            "'tier' in object.metadata.labels && object.metadata.name.upperAscii() == 'WEB'",
            "object.metadata.name.matches('^w') && object.metadata.name.find('e.') == 'eb'",
            "object.spec.ports.sum() == 523 && object.spec.ports.isSorted()",
            "quantity(object.spec.memory).isGreaterThan(quantity('500Mi'))",
            "semver(object.spec.version).major() == 1",
            "url('https://a.example/x').getHost() == 'a.example'",
            "cidr('10.0.0.0/8').containsIP(ip('10.1.2.3'))",
            "!format.dns1123Label().validate(object.metadata.name).hasValue()",
            "timestamp('2026-01-02T00:00:00Z') - timestamp('2026-01-01T00:00:00Z') == duration('24h')",
        ];
        let failing: Vec<_> = expressions
            .map(|text| (text, ruling(&[text], "")))
            .into_iter()
            .filter(|(_, ruling)| !ruling.as_ref().is_ok_and(|ruling| ruling.holds))
            .collect();
        assert_eq!(failing, []);
    }

    #[test]
    fn all_expressions_must_hold_and_the_message_sees_the_result() {
        let ruled = ruling(&["true", "false"], "object.metadata.name + (result ? ' is up' : ' is down')");
        assert_eq!(ruled, Ok(Ruling { holds: false, message: "web is down".to_owned() }));
        assert!(ruling(&["true"], "1").unwrap().message.contains("not a string"));
    }

    #[test]
    fn mistakes_are_named() {
        for (expression, cause) in [
            ("1 +", "compile"),
            ("object.nothing", "nothing"),
            ("1", "not a boolean"),
            ("[{}, {'a': 2}].exists(x, x.a == 1)", "No such key"),
            ("object.spec.replicas.x", "replicas.x"),
        ] {
            assert!(ruling(&[expression], "").unwrap_err().contains(cause), "{expression}");
        }
    }
}
