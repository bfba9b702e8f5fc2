//! A mirror of the organisation's credentials, in the form that Cluster API's Azure provider reads.

use hub_core::{Collection, Key, Object, Refusal};
use k8s_openapi::ByteString;
use serde_json::{Value, json};

use crate::credentials::Credentials;
use crate::failure::Result;
use crate::kinds::GiantSwarm;
use crate::pass::Pass;
use crate::pipeline::Flow;
use crate::subject::{ORGANIZATION, label, text};

const MANAGED_BY: &str = "giantswarm.io/managed-by";
const MANAGER: &str = "azure-operator";

pub async fn ensure(pass: &mut Pass<'_>, kinds: &GiantSwarm) -> Result<Flow> {
    let credentials = pass.credentials().await?;
    let (spec, namespace) = (&pass.subject.body["spec"], pass.subject.namespace());
    let (named, place) = (text(&spec["identityRef"]["name"]), spec["identityRef"]["namespace"].as_str());
    if !named.is_empty() {
        let key = Key::within(place.filter(|place| !place.is_empty()).unwrap_or(namespace), named);
        if kinds.identities.get(&key).await?.is_some_and(|identity| !is_managed(&identity)) {
            return Ok(Flow::Done);
        }
    }
    // A reference that dangles, or names an earlier mirror, is replaced. Nothing is written where it points.
    let mut patch = json!({});
    if let Some(secret) = &credentials.client_secret {
        let key = Key::within(namespace, &mirror_name(&credentials.key.name));
        let data = json!({"data": {"clientSecret": ByteString(secret.clone().into_bytes())}});
        let identity = identity(&credentials, &key, &kinds.identities.kind().version);
        if mirror(pass, &pass.operator.kinds.secrets, &key, &credentials, data).await?
            && mirror(pass, &kinds.identities, &key, &credentials, identity).await?
        {
            patch["identityRef"] =
                json!({"kind": "AzureClusterIdentity", "name": key.name, "namespace": namespace});
        }
    }
    if text(&spec["subscriptionID"]).is_empty() {
        patch["subscriptionID"] = json!(credentials.subscription);
    }
    pass.patch_subject("set the identity of", json!({"spec": patch})).await?;
    Ok(Flow::Done)
}

/// Creates or updates one of the two objects. False if it is somebody else's.
async fn mirror(
    pass: &Pass<'_>,
    kind: &Collection,
    key: &Key,
    source: &Credentials,
    mut body: Value,
) -> Result<bool> {
    let Some(stored) = kind.get(key).await? else {
        body["metadata"] = json!({"labels": {MANAGED_BY: MANAGER, ORGANIZATION: source.organization}});
        return pass.create(kind, key, body).await.map(|_| true);
    };
    if !is_managed(&stored) {
        let kind = &kind.kind().kind;
        pass.warn(
            "NotOurs",
            format!("{kind} {key} lacks the label {MANAGED_BY}={MANAGER}, so no identity is set"),
        );
        return Ok(false);
    }
    if !["", &source.organization].contains(&label(&stored, ORGANIZATION)) {
        let why = format!("{} {key} mirrors another organisation's credentials", kind.kind().kind);
        return Err(Refusal::new("NotOurs", why).into());
    }
    pass.patch("update", kind, &stored, body).await.map(|_| true)
}

fn is_managed(object: &Object) -> bool {
    object.label(MANAGED_BY) == Some(MANAGER)
}

fn mirror_name(secret: &str) -> String {
    format!("org-credential-{}", secret.strip_prefix("credential-").unwrap_or(secret))
}

fn identity(credentials: &Credentials, key: &Key, version: &str) -> Value {
    // In v1beta1 it is an object, and without it no cluster may use the identity.
    let allowed = if version == "v1alpha3" { json!([]) } else { json!({"list": [key.namespace]}) };
    json!({"spec": {
        "type": "ServicePrincipal",
        "clientID": credentials.client_id,
        "tenantID": credentials.tenant,
        "clientSecret": {"name": key.name, "namespace": key.namespace},
        "allowedNamespaces": allowed,
    }})
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mirror_is_named_after_its_source() {
        assert_eq!(
            ["credential-default", "acme"].map(mirror_name),
            ["org-credential-default", "org-credential-acme"]
        );
    }
}
