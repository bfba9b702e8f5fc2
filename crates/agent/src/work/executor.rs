//! Holds a work to the rights of the ServiceAccount that it names. The agent still writes as itself.

use futures::future::try_join_all;
use hub_core::api::work::{ResourceIdentifier, ServiceAccountName, UpdateType};
use hub_core::{Client, Result};
use serde_json::{Value, json};

use super::manifest::Task;

/// Why the account may not have this object applied, if it may not.
pub async fn objection(
    member: &Client,
    account: &ServiceAccountName,
    id: &ResourceIdentifier,
    task: &Task,
) -> Result<Option<String>> {
    let (subject, verbs) = (subject(account), verbs(task));
    let ask = |verb| {
        let ResourceIdentifier { group, resource, namespace, name } = id;
        let action = json!({
            "verb": verb, "group": group, "version": task.kind.version, "resource": resource, "namespace": namespace, "name": name,
        });
        member.allows(&subject, action)
    };
    let answers = try_join_all(verbs.iter().map(ask)).await?;
    let denied: Vec<_> =
        verbs.iter().zip(answers).filter(|(_, allowed)| !allowed).map(|(verb, _)| *verb).collect();
    let user = subject["user"].as_str().unwrap_or_default();
    if !denied.is_empty() {
        return Ok(Some(format!("the executor {user} may not {} {} here", denied.join(", "), id.resource)));
    }
    if id.group != "rbac.authorization.k8s.io" || task.strategy.type_ == UpdateType::ReadOnly {
        return Ok(None);
    }
    // Only the server can tell whether a role or a binding grants more than its author has.
    let namespace = Some(id.namespace.as_str()).filter(|namespace| !namespace.is_empty());
    match member.collection(task.kind.clone()).as_user(user).try_create(namespace, &task.body).await {
        Err(error) if error.status().is_none() => Err(error),
        Err(error) if !error.is_already_exists() => Ok(Some(format!("as the executor: {error}"))),
        _ => Ok(None),
    }
}

fn verbs(task: &Task) -> &'static [&'static str] {
    match task.strategy.type_ {
        UpdateType::ReadOnly => &["get"],
        _ if task.is_orphaned => &["get", "create", "update", "patch"],
        _ => &["get", "create", "update", "patch", "delete"],
    }
}

fn subject(ServiceAccountName { namespace, name }: &ServiceAccountName) -> Value {
    json!({
        "user": format!("system:serviceaccount:{namespace}:{name}"),
        "groups": ["system:serviceaccounts", format!("system:serviceaccounts:{namespace}"), "system:authenticated"],
    })
}
