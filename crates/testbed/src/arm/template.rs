//! Evaluates as much of ARM's template language as a subnet takes, so that a mistake in a template fails a test.

use serde_json::{Value, json};

pub struct Context<'a> {
    /// The resource group's path.
    pub group: &'a str,
    pub parameters: &'a Value,
}

impl Context<'_> {
    /// None if an expression is wrong.
    pub fn evaluate(&self, value: &Value) -> Option<Value> {
        match value {
            Value::Array(items) => items.iter().map(|item| self.evaluate(item)).collect(),
            Value::Object(fields) => {
                fields.iter().map(|(name, value)| Some((name, self.evaluate(value)?))).collect()
            }
            Value::String(text) if text.starts_with('[') => {
                let (result, rest) = self.expression(text.strip_prefix('[')?)?;
                (rest == "]").then(|| json!(result))
            }
            other => Some(other.clone()),
        }
    }

    /// The value of the first expression in `text`, and what follows it.
    fn expression<'a>(&self, text: &'a str) -> Option<(String, &'a str)> {
        if let Some(rest) = text.strip_prefix("resourceGroup().location") {
            return Some(("westeurope".to_owned(), rest));
        }
        if let Some(quoted) = text.strip_prefix('\'') {
            return quoted.split_once('\'').map(|(literal, rest)| (literal.to_owned(), rest));
        }
        let ((function, mut rest), mut arguments) = (text.split_once('(')?, Vec::new());
        while !rest.starts_with(')') {
            let (argument, after) = self.expression(rest)?;
            arguments.push(argument);
            rest = after.strip_prefix(", ").unwrap_or(after);
        }
        let result = match (function, arguments.as_slice()) {
            ("parameters", [name]) => self.parameters[name]["value"].as_str()?.to_owned(),
            ("concat", parts) => parts.concat(),
            ("resourceId", [type_, names @ ..]) => self.id(type_, &names.join("/"))?,
            _ => return None,
        };
        Some((result, &rest[1..]))
    }

    /// Each level of the type takes one part of the name.
    pub fn id(&self, type_: &str, name: &str) -> Option<String> {
        let (provider, levels) = type_.split_once('/')?;
        let path: String =
            levels.split('/').zip(name.split('/')).map(|(level, name)| format!("/{level}/{name}")).collect();
        (levels.matches('/').count() == name.matches('/').count())
            .then(|| format!("{}/providers/{provider}{path}", self.group))
    }
}
