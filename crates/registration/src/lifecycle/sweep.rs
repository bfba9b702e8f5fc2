//! Deletes a leaving cluster's objects of one kind. They are read live, since leaving is rare.

use hub_core::api::placement::PARENT_LABEL;
use hub_core::{Collection, Object, Result, Scope};
use serde_json::json;

const PRIORITY_ANNOTATION: &str = "open-cluster-management.io/cleanup-priority";

/// Deletes those whose turn it is, and says what is left, if anything.
pub async fn next_wave(kind: &Collection, cluster: &str) -> Result<Option<String>> {
    let left = kind.remaining(&Scope::namespace(cluster)).await?;
    for object in next_to_delete(&left) {
        kind.clone().metadata_only().delete_any_version(&object.to_meta()).await?;
    }
    Ok(left.iter().min_by_key(|object| (!object.is_deleting(), priority(object))).map(|first| {
        let held = first.metadata.finalizers.as_ref().map(|held| format!(", held by {}", held.join(", ")));
        let (count, plural) = (left.len(), &kind.kind().plural);
        format!("waiting for {count} {plural} to go, such as {}{}", first.name(), held.unwrap_or_default())
    }))
}

/// Removes each object's finalizers, and only then deletes it, so that no agent sees an order to clean up.
pub async fn by_force(kind: &Collection, cluster: &str) -> Result<()> {
    let kind = kind.clone().metadata_only();
    for object in kind.remaining(&Scope::namespace(cluster)).await? {
        let mut meta = object.to_meta();
        if !meta.finalizers.is_empty() {
            match kind.merge(&meta, json!({"metadata": {"finalizers": null}})).await {
                Err(error) if error.is_not_found() => continue,
                freed => meta = freed?.to_meta(),
            }
        }
        if !meta.deleting {
            kind.delete(&meta).await?;
        }
        tracing::warn!(kind = kind.kind().kind, object = %meta.key, "removed by force");
    }
    Ok(())
}

fn priority(object: &Object) -> u8 {
    let stated = object.annotation(PRIORITY_ANNOTATION).and_then(|text| text.parse().ok());
    stated.filter(|priority| *priority <= 100).unwrap_or(0)
}

/// Those of the lowest priority that is left. A placement's works are workgen's to remove, because it first
/// makes sure that their objects stay.
fn next_to_delete(objects: &[Object]) -> Vec<&Object> {
    let ours = || objects.iter().filter(|object| object.label(PARENT_LABEL).is_none());
    let lowest = ours().map(priority).min();
    ours().filter(|object| Some(priority(object)) == lowest && !object.is_deleting()).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn chosen(metadata: &[Value]) -> Vec<String> {
        let works: Vec<Object> =
            metadata.iter().map(|m| serde_json::from_value(json!({"metadata": m})).unwrap()).collect();
        next_to_delete(&works).iter().map(|work| work.name().to_owned()).collect()
    }

    #[test]
    fn a_placements_works_are_left_to_workgen() {
        assert_eq!(
            chosen(&[json!({"name": "a", "labels": {PARENT_LABEL: "web"}}), json!({"name": "b"})]),
            ["b"]
        );
    }

    #[test]
    fn a_later_wave_waits_until_the_earlier_one_is_gone() {
        let late = json!({"name": "late", "annotations": {PRIORITY_ANNOTATION: "50"}});
        let going = json!({"name": "going", "deletionTimestamp": "2026-01-01T00:00:00Z"});
        let invalid = json!({"name": "invalid", "annotations": {PRIORITY_ANNOTATION: "101"}});
        assert_eq!(chosen(&[late.clone(), going, invalid]), ["invalid"]);
        assert_eq!(chosen(&[late]), ["late"]);
    }
}
