//! One pass of a set of observers, as a pure function.

use serde_json::Value;

use crate::document;
use crate::findings::{Findings, Keep};
use crate::inputs::Inputs;

pub struct Observer {
    /// What it owns. Nothing else of its fragment or of the previous document is taken.
    pub paths: &'static [&'static str],
    /// The reason of the Event for a change.
    pub event: Option<&'static str>,
    /// From the inputs and the previous document to a fragment.
    pub observe: fn(&Inputs, &Value, &mut Findings) -> Result<Value, Keep>,
}

/// The document that replaces `previous`. Observers run in order, so that messages are stable.
pub fn observe(observers: &[Observer], inputs: &Inputs, previous: &Value) -> (Value, Findings) {
    let mut findings = Findings::default();
    let fragment = |observer: &Observer| {
        let fragment = (observer.observe)(inputs, previous, &mut findings);
        document::prune(fragment.as_ref().unwrap_or(previous), observer.paths)
    };
    let fragments: Vec<_> = observers.iter().map(fragment).collect();
    let (observed, conflicts) = document::merge(&fragments, previous);
    for path in conflicts {
        findings.fail(&format!("non-deterministic config observation detected at {path}"));
    }
    if observed != *previous {
        findings.changes.push(("ObservedConfigChanged", document::diff(previous, &observed)));
    }
    for (reason, paths) in observers.iter().filter_map(|observer| Some((observer.event?, observer.paths))) {
        for path in paths {
            let at = |side| {
                document::of([(
                    *path,
                    document::get(side, path).filter(|value| !document::is_empty(value)).cloned(),
                )])
            };
            let change = document::diff(&at(previous), &at(&observed));
            findings.changes.extend((!change.is_empty()).then_some((reason, change)));
        }
    }
    (observed, findings)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    type Observe = fn(&Inputs, &Value, &mut Findings) -> Result<Value, Keep>;

    fn run(observers: &[(&'static [&'static str], Observe)], previous: Value) -> (Value, Findings) {
        let observers: Vec<_> =
            observers.iter().map(|&(paths, observe)| Observer { paths, event: None, observe }).collect();
        observe(&observers, &Inputs::default(), &previous)
    }

    fn degraded(findings: &Findings) -> (bool, String, String) {
        let [degraded, ..] = findings.conditions();
        (degraded.is_true(), degraded.reason, degraded.message)
    }

    #[test]
    fn fragments_merge_with_one_event_and_a_second_pass_has_nothing_to_say() {
        let observers: [(&[&str], Observe); 3] = [
            (&["a.x"], |_, _, _| Ok(json!({"a": {"x": "1"}}))),
            (&["a.y"], |_, _, _| Ok(json!({"a": {"y": ""}}))),
            (&["b"], |_, _, _| Ok(json!({"b": "2"}))),
        ];
        let (observed, findings) = run(&observers, json!({"byHand": 1}));
        assert_eq!(observed, json!({"a": {"x": "1", "y": ""}, "b": "2"}));
        assert_eq!((degraded(&findings), findings.changes.len()), (Default::default(), 1));
        assert_eq!(run(&observers, observed.clone()), (observed, Findings::default()));
    }

    #[test]
    fn an_error_degrades_and_keeps_only_that_observers_paths() {
        let observers: [(&[&str], Observe); 2] = [
            (&["a"], |_, _, _| Ok(json!({"a": "1"}))),
            (&["b"], |_, _, findings| Err(findings.fail("boom"))),
        ];
        let (observed, findings) = run(&observers, json!({}));
        assert_eq!(
            (observed, degraded(&findings)),
            (json!({"a": "1"}), (true, "Error".into(), "boom".into()))
        );

        let (observed, findings) = run(&observers, json!({"a": "stale", "b": "good", "c": "stale"}));
        assert_eq!((observed, findings.errors), (json!({"a": "1", "b": "good"}), vec!["boom".to_owned()]));
    }

    #[test]
    fn a_conflict_names_its_path_and_keeps_the_previous_value_in_either_order() {
        let mut observers: [(&[&str], Observe); 2] =
            [(&["a"], |_, _, _| Ok(json!({"a": ["p"]}))), (&["a"], |_, _, _| Ok(json!({"a": ["q"]})))];
        for previous in [json!({}), json!({"a": ["old"]})] {
            let (observed, findings) = run(&observers, previous.clone());
            assert_eq!(observed, previous);
            assert_eq!(degraded(&findings).2, "non-deterministic config observation detected at a");
            observers.reverse();
        }
    }

    #[test]
    fn a_conflict_is_quiet_and_a_failed_write_is_the_only_error_and_announces_no_change() {
        let (_, mut findings) =
            run(&[(&["b"], |_, _, findings| Err(findings.fail("boom")))], json!({"c": 1}));
        let conflict =
            hub_core::Error::Api(serde_json::from_value(json!({"code": 409, "reason": "Conflict"})).unwrap());
        assert!(findings.note_write::<()>(Err(conflict)).unwrap_err().is_race());
        assert_eq!((degraded(&findings).2.as_str(), findings.warnings.len()), ("boom", 0));

        assert_eq!(
            findings.note_write::<()>(Err(hub_core::Error::Transport("denied".to_owned()))).unwrap(),
            None
        );
        assert_eq!(degraded(&findings).2, "error writing updated observed config: denied");
        assert_eq!((findings.changes.len(), findings.warnings[0].reason), (0, "ObservedConfigWriteError"));
    }
}
