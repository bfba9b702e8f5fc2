//! How one manifest is written to the member, under each update strategy.

use hub_core::api::placement::WhenToTakeOver;
use hub_core::api::work::{FIELD_MANAGER, ResourceIdentifier, ServerSideApply, UpdateType};
use hub_core::{Collection, Error, Key, Object, Result, hash};
use serde_json::{Value, json};

use super::ignore::{self, Ignored};
use super::manifest::Task;
use super::{ownership, update};

/// A stock agent applies this with a manifest that has `ignoreFields`.
const STOCK_HASH_ANNOTATION: &str = "open-cluster-management.io/config-spec-hash";

/// Writes the manifest. None means that the live object is to stay as it is.
///
/// `is_repair` says that this very manifest has been applied before.
pub async fn write(
    objects: &Collection,
    key: &Key,
    (task, ignored): (&Task, &Ignored),
    live: Option<(&Object, &Value)>,
    is_repair: bool,
) -> Result<Option<Object>> {
    let objects = objects.clone().managed_by(FIELD_MANAGER);
    match (task.strategy.type_, live) {
        (UpdateType::ReadOnly, _) | (UpdateType::CreateOnly, Some(_)) => Ok(None),
        (UpdateType::Update | UpdateType::CreateOnly, None) => {
            update::create(&objects, key, &task.body).await.map(Some)
        }
        (UpdateType::Update, Some(live)) => update::update(&objects, task, live, is_repair).await,
        (UpdateType::ServerSideApply, _) => {
            let ServerSideApply { force, field_manager, .. } =
                task.strategy.server_side_apply.clone().unwrap_or_default();
            let yielded =
                live.and_then(|(_, live)| yielded(&task.body, ignored, &field_manager, live, is_repair));
            let yielded = yielded.or_else(|| guarded(task, live.map(|(_, live)| live)));
            let (objects, body) =
                (objects.managed_by(&field_manager), yielded.as_ref().unwrap_or(&task.body));
            match objects.apply(key, body, force).await {
                Err(error) if conflicts_only_with_itself(&error, &field_manager) => {
                    objects.apply(key, body, true).await
                }
                applied => applied,
            }
            .map(Some)
        }
    }
}

/// The manifest, so that it applies only to the object that was looked at, if adopting another would be wrong.
fn guarded(task: &Task, live: Option<&Value>) -> Option<Value> {
    task.policy.as_ref().filter(|policy| policy.when_to_take_over != WhenToTakeOver::Always)?;
    // No object has the version 1, and a creation pays no heed to it.
    let version = live.map_or_else(|| json!("1"), |live| live["metadata"]["resourceVersion"].clone());
    let mut body = task.body.clone();
    body["metadata"].as_object_mut()?.insert("resourceVersion".to_owned(), version);
    Some(body)
}

/// What to apply in place of the manifest, if some of its fields are the member's.
fn yielded(
    manifest: &Value,
    ignored: &Ignored,
    manager: &str,
    live: &Value,
    is_repair: bool,
) -> Option<Value> {
    let paths: Vec<_> =
        ignored.once_present.iter().chain(ignored.once_changed.iter().filter(|_| is_repair)).collect();
    // Dropping it would count as a change of a workload that has only changed agents.
    let stock_hash = live["metadata"]["annotations"].get(STOCK_HASH_ANNOTATION).filter(|_| is_repair);
    if paths.is_empty() && stock_hash.is_none() {
        return None;
    }
    let mut body = ignore::yielded(manifest, paths.into_iter(), [&ownership::owned_by(manager, live), live]);
    let metadata = body["metadata"].as_object_mut()?;
    // Or a value that was changed since it was read would be set back.
    metadata.insert("resourceVersion".to_owned(), live["metadata"]["resourceVersion"].clone());
    if let Some(hash) = stock_hash
        && let Some(annotations) = metadata.entry("annotations").or_insert(json!({})).as_object_mut()
    {
        annotations.insert(STOCK_HASH_ANNOTATION.to_owned(), hash.clone());
    }
    Some(body)
}

/// To the server, what the agent wrote under another strategy belongs to another manager of the same name.
fn conflicts_only_with_itself(error: &Error, manager: &str) -> bool {
    let causes =
        error.status().filter(|status| status.is_conflict()).and_then(|status| status.details.as_ref());
    let own = [manager, FIELD_MANAGER].map(|name| format!("conflict with {name:?} using"));
    causes.is_some_and(|details| {
        !details.causes.is_empty()
            && details.causes.iter().all(|cause| own.iter().any(|own| cause.message.starts_with(own)))
    })
}

/// Stands for what a manifest asks of an existing object, in the record. A Secret has one only with a `salt`, or
/// guesses at its values could be checked against it.
pub fn digest(
    id: &ResourceIdentifier,
    task: &Task,
    ignored: &Ignored,
    salt: Option<&str>,
) -> Option<Box<str>> {
    let asked =
        (ignore::yielded(&task.body, ignored.once_present.iter(), [&Value::Null; 2]), task.strategy.type_);
    let hash = if task.is_secret() { hash::of_json(&(asked, salt?)) } else { hash::of_json(&asked) };
    Some(format!("{}{hash:.12}", prefix(id)).into())
}

/// The one among `digests` that is for this object.
pub fn digest_of(id: &ResourceIdentifier, digests: &[Box<str>]) -> Option<Box<str>> {
    let prefix = prefix(id);
    digests.iter().find(|digest| digest.starts_with(&prefix)).cloned()
}

fn prefix(id: &ResourceIdentifier) -> String {
    format!("{:.8}", hash::of_json(&[&id.group, &id.resource, &id.namespace, &id.name]))
}

/// The member's reason for refusing an object. For a Secret it names fields only, because the server's and
/// webhooks' own words may quote values.
pub fn describe(error: &Error, task: &Task) -> String {
    let Some(status) = error.status().filter(|status| task.is_secret() && !status.is_not_found()) else {
        return error.to_string();
    };
    let causes = status.details.iter().flat_map(|details| &details.causes);
    let causes: Vec<_> = causes.map(|cause| format!("; {} at {}", cause.reason, cause.field)).collect();
    format!(
        "refused with {} {}{}; the rest is withheld, since it may quote the Secret",
        status.code,
        status.reason,
        causes.concat()
    )
}

#[cfg(test)]
mod tests {
    use k8s_openapi::api::core::v1::{ConfigMap, Secret};
    use kube::core::ApiResource;

    use super::*;

    fn task(kind: ApiResource) -> Task {
        Task {
            policy: None,
            kind,
            body: json!({"data": {"key": "value"}}),
            strategy: Default::default(),
            feedback: Vec::new(),
            rules: Vec::new(),
            executor: None,
            is_orphaned: false,
        }
    }

    #[test]
    fn a_refused_secret_is_not_quoted() {
        let causes = json!([{"reason": "FieldValueInvalid", "field": "data[key]", "message": "hunter2"}]);
        let status =
            json!({"code": 422, "reason": "Invalid", "message": "hunter2", "details": {"causes": causes}});
        let described = describe(
            &Error::Api(serde_json::from_value(status).unwrap()),
            &task(ApiResource::erase::<Secret>(&())),
        );
        assert!(described.contains("data[key]") && !described.contains("hunter2"));
    }

    #[test]
    fn digests_are_a_stored_format_and_a_secret_has_one_only_with_a_salt() {
        let of = |kind| digest(&ResourceIdentifier::default(), &task(kind), &Ignored::default(), None);
        assert_eq!(of(ApiResource::erase::<ConfigMap>(&())).as_deref(), Some("695e6e3a853f8c8bc572"));
        assert_eq!(of(ApiResource::erase::<Secret>(&())), None);
        let salted = |salt| {
            digest(
                &ResourceIdentifier::default(),
                &task(ApiResource::erase::<Secret>(&())),
                &Ignored::default(),
                Some(salt),
            )
        };
        assert!(salted("a").is_some() && salted("a") != salted("b"));
    }
}
