//! The worker latency profile, and the two reasons to hold a change of it back.

use serde_json::{Value, json};

use super::argument;
use crate::document;
use crate::findings::{Findings, Keep};
use crate::inputs::Inputs;

pub const GRACE_PERIOD: &str = "extendedArguments.node-monitor-grace-period";

const MEDIUM: &str = "MediumUpdateAverageReaction";
const LOW: &str = "LowUpdateSlowReaction";
pub const PROFILES: [(&str, &str); 3] = [("Default", "40s"), (MEDIUM, "2m0s"), (LOW, "5m0s")];

pub fn grace_period(profile: &str) -> Option<&'static str> {
    PROFILES.iter().find(|(name, _)| *name == profile).map(|(_, period)| *period)
}

pub fn observe(inputs: &Inputs, previous: &Value, findings: &mut Findings) -> Result<Value, Keep> {
    let asked = findings.need(&inputs.latency_profile, None)?.map_or("", String::as_str);
    let (now, period) = (document::get(previous, GRACE_PERIOD), grace_period(asked));
    let mut hindrance = None;
    if !inputs.revisions.is_empty() {
        hindrance = match too_far(now, asked) {
            Some(why) => Some(why),
            None => still_rolling_out(inputs, now).map_err(|why| findings.fail(&why))?,
        };
    }
    let is_unknown = period.is_none() && !asked.is_empty();
    if let Some(why) = is_unknown.then(|| "there is no such profile".to_owned()).or(hindrance) {
        if is_unknown || now != period.map(|period| json!([period])).as_ref() {
            findings.suppressed.push(format!("workerLatencyProfile {asked:?} is not applied: {why}"));
        }
        return Err(Keep);
    }
    Ok(argument(GRACE_PERIOD, period))
}

/// Kubelets change their pace at another moment, and in between healthy nodes would count as lost.
fn too_far(now: Option<&Value>, asked: &str) -> Option<String> {
    let from = PROFILES.iter().find(|(_, period)| now == Some(&json!([period]))).map_or("", |(name, _)| name);
    matches!((from, asked), ("" | "Default", LOW) | (LOW, "" | "Default"))
        .then(|| format!("go through {MEDIUM} first"))
}

fn still_rolling_out(inputs: &Inputs, now: Option<&Value>) -> Result<Option<String>, String> {
    let overridden = document::get(&inputs.overrides, GRACE_PERIOD);
    if overridden
        .is_some_and(|value| !value.as_array().is_some_and(|items| items.iter().all(Value::is_string)))
    {
        return Err(format!("{GRACE_PERIOD} in unsupportedConfigOverrides must be a list of strings"));
    }
    let mut behind = Vec::new();
    for revision in &inputs.revisions {
        if revision.grace_period.clone()?.as_ref() != overridden.or(now) {
            behind.push(revision.name.as_str());
        }
    }
    Ok((!behind.is_empty()).then(|| format!("the last change has not reached {}", behind.join(", "))))
}
