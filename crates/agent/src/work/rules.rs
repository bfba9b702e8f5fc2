//! Condition rules: conditions that a work computes from its live objects.

use hub_core::api::work::{APPLIED, COMPLETE, ConditionRule, ConditionRuleType};
use hub_core::conditions::{Condition, Truth};
use serde_json::Value;

use super::feedback;
use super::manifest::Task;
use super::status::{DELETING, FEEDBACK_SYNCED};
use crate::expression::{Evaluator, Failure, Rule, Ruling};

const EVALUATED: &str = "ConditionRuleEvaluated";
pub const INTERNAL_ERROR: &str = "ConditionRuleInternalError";

/// Fails for a name that would hide what the agent says, or make a hub refuse the whole status.
pub fn check_names(rules: &[ConditionRule]) -> Result<(), String> {
    let is_word = |text: &str| {
        let is_end = |end: Option<char>| end.is_some_and(|end| end.is_ascii_alphanumeric());
        text.chars().all(|each| each.is_ascii_alphanumeric() || "-_.".contains(each))
            && is_end(text.chars().next())
            && is_end(text.chars().next_back())
    };
    let is_domain = |text: &str| {
        text.split('.').all(is_word) && !text.contains(|each: char| each == '_' || each.is_uppercase())
    };
    for (position, ConditionRule { condition: name, .. }) in rules.iter().enumerate() {
        let is_valid = name
            .split_once('/')
            .map_or_else(|| is_word(name), |(domain, word)| is_domain(domain) && is_word(word));
        if !is_valid || name.len() > 316 || [APPLIED, DELETING, FEEDBACK_SYNCED].contains(&name.as_str()) {
            return Err(format!("a condition rule cannot be named {name:?}"));
        }
        if rules[..position].iter().any(|earlier| earlier.condition == *name) {
            return Err(format!("two condition rules are named {name:?}"));
        }
    }
    Ok(())
}

/// One condition for each rule that applies to the kind. `live` is None if the object is not there.
pub async fn evaluate(evaluator: &Evaluator, task: &Task, live: Option<&Value>) -> Vec<Condition> {
    let mut conditions = Vec::new();
    for rule in
        task.rules.iter().filter(|rule| rule.type_ == ConditionRuleType::Cel || is_well_known(rule, task))
    {
        let name = &rule.condition;
        let unknown = |reason, message: String| Condition::new(name, Truth::Unknown, reason, message);
        conditions.push(match live {
            _ if rule.type_ == ConditionRuleType::Cel && rule.cel_expressions.is_empty() => {
                unknown("ConditionRuleInvalid", "a rule of the type CEL needs celExpressions".to_owned())
            }
            None => unknown("ConditionRuleObjectMissing", "there is no object to evaluate it on".to_owned()),
            Some(live) => match ruling(evaluator, rule, live).await {
                Ok(ruling) => Condition::new(name, ruling.holds, EVALUATED, message(rule, ruling)),
                Err(Failure::Expression(why)) => {
                    Condition::new(name, false, "ConditionRuleExpressionError", why)
                }
                Err(Failure::Internal(why)) => unknown(INTERNAL_ERROR, why),
            },
        });
    }
    conditions
}

async fn ruling(evaluator: &Evaluator, rule: &ConditionRule, live: &Value) -> Result<Ruling, Failure> {
    let expressions = match rule.type_ {
        ConditionRuleType::Cel => rule.cel_expressions.clone(),
        _ if rule.message_expression.is_empty() => {
            return Ok(Ruling { holds: has_finished(live), message: String::new() });
        }
        _ => vec![has_finished(live).to_string()],
    };
    // A rule may still ask which keys a Secret has.
    let visible = feedback::censored(live, |data| {
        data.as_object_mut().into_iter().flatten().for_each(|(_, value)| *value = "(hidden)".into());
    });
    evaluator.rule(Rule { expressions, message_expression: rule.message_expression.clone() }, &visible).await
}

fn is_well_known(rule: &ConditionRule, task: &Task) -> bool {
    rule.condition == COMPLETE
        && matches!((&*task.kind.group, &*task.kind.kind), ("batch", "Job") | ("", "Pod"))
}

/// Whether a Job or a Pod has run to its end, well or badly.
fn has_finished(live: &Value) -> bool {
    let status = &live["status"];
    if live["kind"] == "Pod" {
        return status["phase"] == "Succeeded" || status["phase"] == "Failed";
    }
    let mut conditions = status["conditions"].as_array().into_iter().flatten();
    conditions.any(|each| (each["type"] == COMPLETE || each["type"] == "Failed") && each["status"] == "True")
}

fn message(rule: &ConditionRule, ruling: Ruling) -> String {
    let plain = || format!("Manifest is {}{}", if ruling.holds { "" } else { "not " }, rule.condition);
    [&ruling.message, &rule.message].into_iter().find(|text| !text.is_empty()).cloned().unwrap_or_else(plain)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_job_or_a_pod_has_finished_whether_or_not_it_succeeded() {
        let job = |type_, status| json!({"kind": "Job", "status": {"conditions": [{"type": type_, "status": status}]}});
        let pod = |phase| json!({"kind": "Pod", "status": {"phase": phase}});
        assert!(
            [job("Complete", "True"), job("Failed", "True"), pod("Failed"), pod("Succeeded")]
                .iter()
                .all(has_finished)
        );
        assert!(
            ![job("Complete", "False"), job("Suspended", "True"), pod("Running")].iter().any(has_finished)
        );
    }

    #[test]
    fn a_rule_needs_a_valid_name_of_its_own() {
        let check = |names: &[&str]| {
            let rules = names
                .iter()
                .map(|name| serde_json::from_value(json!({"condition": name, "type": "CEL"})).unwrap());
            check_names(&rules.collect::<Vec<_>>())
        };
        assert_eq!(check(&["Ready", "Available", "example.com/Up"]), Ok(()));
        assert!(
            [&[""][..], &["a b"], &["Applied"], &["A/b"], &["Up", "Up"]]
                .into_iter()
                .all(|names| check(names).is_err())
        );
    }
}
