//! Our entries among an OpenShift operator's conditions. The others' stay as they are, whatever their shape.

use hub_core::Timestamp;
use hub_core::conditions::{Condition, Stamp};
use serde_json::{Value, json};

pub fn merge(stored: &[Value], fresh: &[Condition], now: Timestamp) -> Vec<Value> {
    let mut merged = stored.to_vec();
    for condition in fresh {
        let mut entry = json!({"type": condition.type_, "status": condition.status, "lastTransitionTime": Stamp::from(now)});
        if condition.is_true() {
            (entry["reason"], entry["message"]) = (json!(condition.reason), json!(condition.message));
        }
        match merged.iter_mut().find(|old| old["type"] == entry["type"]) {
            Some(old) => {
                if old["status"] == entry["status"] && old["lastTransitionTime"].is_string() {
                    entry["lastTransitionTime"] = old["lastTransitionTime"].take();
                }
                *old = entry;
            }
            None => merged.push(entry),
        }
    }
    merged
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::findings::listing;

    #[test]
    fn the_time_moves_only_with_the_status_and_other_entries_stay() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let ours = |errors: &[&str]| {
            [listing("Ours", "Error", &errors.iter().map(ToString::to_string).collect::<Vec<_>>())]
        };
        let theirs = json!({"type": "Theirs", "extra": 1});
        let failing = merge(std::slice::from_ref(&theirs), &ours(&["a"]), at(1));
        let worse = merge(&failing, &ours(&["a", "b"]), at(2));
        assert_eq!(
            (&worse[1]["message"], &worse[1]["lastTransitionTime"]),
            (&json!("a\nb"), &json!("1970-01-01T00:00:01Z"))
        );
        let mended = json!({"type": "Ours", "status": "False", "lastTransitionTime": "1970-01-01T00:00:03Z"});
        assert_eq!(merge(&worse, &ours(&[]), at(3)), [theirs, mended]);
    }
}
