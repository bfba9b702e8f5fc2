//! AzureClusterConfig and AzureConfig. All are in one namespace, and deleting one takes a cluster down, so each
//! write first asks whose it is.

mod render;

use hub_core::conditions::Stamp;
use hub_core::{Collection, Key, Object, Refusal, Scope, Timestamp};
use serde_json::{Value, json};

use super::machines::machines_of;
use crate::failure::Result;
use crate::kinds::GiantSwarm;
use crate::pass::Pass;
use crate::pipeline::Flow;
use crate::subject::{ID, OPERATOR_VERSION, ORGANIZATION, text};
use render::{Machine, Source};

/// The namespace and name of the AzureCluster that an object was made for.
const OWNER: &str = "fleethub.dev/azure-cluster";

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    ClusterConfig,
    Config,
}

impl Target {
    fn locate<'a>(self, kinds: &'a GiantSwarm, cluster: &str) -> (&'a Collection, Key) {
        match self {
            Self::ClusterConfig => {
                (&kinds.cluster_configs, Key::within("default", &format!("{cluster}-azure-cluster-config")))
            }
            Self::Config => (&kinds.configs, Key::within("default", cluster)),
        }
    }
}

pub async fn ensure(pass: &Pass<'_>, kinds: &GiantSwarm, target: Target) -> Result<Flow> {
    let subject = &pass.subject;
    let Some(cluster) = kinds.clusters.get(&Key::within(subject.namespace(), &subject.name)).await? else {
        return Ok(Flow::Cancel);
    };
    let machines =
        machines_of(subject, kinds).await?.iter().map(Machine::read).collect::<Result<Vec<_>, _>>()?;
    if !machines.iter().any(|machine| machine.is_master) {
        return Ok(Flow::Cancel);
    }
    let secret = pass.operator.credentials_of(&cluster).await?.key;
    let source = Source { subject, cluster: &cluster, machines: &machines, secret: &secret };
    let (kind, key) = target.locate(kinds, &subject.name);
    let stored = kind.get(&key).await?;
    let mut wanted = match target {
        Target::ClusterConfig => source.cluster_config(&pass.release)?,
        Target::Config => source.config(&pass.operator.flags.legacy, stored.is_none())?,
    };
    wanted["metadata"]["annotations"][OWNER] = json!(subject.object.key().to_string());
    let written = match stored {
        None => pass.create(kind, &key, wanted).await?,
        Some(stored) => {
            if let Some(why) = why_not_ours(pass, &stored, &[&subject.object, &cluster]).await? {
                return Err(Refusal::new("NotOurs", format!("{} {key} {why}", kind.kind().kind)).into());
            }
            Some(pass.patch("update", kind, &stored, wanted).await?)
        }
    };
    if let (Target::Config, Some(config)) = (target, written) {
        let seeds = seeds(&config.parse()?, subject.label(OPERATOR_VERSION), Timestamp::now());
        pass.patch("seed the status of", kind, &config, seeds).await?;
    }
    Ok(Flow::Done)
}

pub async fn delete(pass: &Pass<'_>, kinds: &GiantSwarm, target: Target) -> Result<Flow> {
    let (operator, subject) = (pass.operator, &pass.subject);
    let (kind, key) = target.locate(kinds, &subject.name);
    let Some(stored) = kind.get(&key).await? else {
        return Ok(Flow::Done);
    };
    let name = format!("{} {key}", kind.kind().kind);
    let objection = match operator.client.is_uninstalling(operator.kinds.azure_clusters.kind()).await? {
        true => Some("is not meant by the deletion of a CRD".to_owned()),
        false => why_not_ours(pass, &stored, &[&subject.object]).await?,
    };
    if let Some(why) = objection {
        pass.warn("NotDeleted", format!("{name} {why}, and stays"));
        return Ok(Flow::Done);
    }
    if !stored.is_deleting() && pass.may(&format!("delete {name}")) {
        pass.confirm().await?;
        kind.delete(&stored.to_meta()).await?;
    }
    Ok(Flow::KeepFinalizer)
}

/// One that azure-operator made has no mark, and is ours only if no other AzureCluster has the ID.
async fn why_not_ours(pass: &Pass<'_>, stored: &Object, ours: &[&Object]) -> Result<Option<String>> {
    let own_key = pass.subject.object.key();
    if stored.annotation(OWNER) == Some(&own_key.to_string()) {
        return Ok(None);
    }
    let namesakes =
        pass.operator.kinds.azure_clusters.remaining(&Scope::label_equals(ID, &pass.subject.name)).await?;
    if let Some(other) = namesakes.iter().find(|other| other.key() != own_key) {
        return Ok(Some(format!("may be that of AzureCluster {}", other.key())));
    }
    let organizations: Vec<_> = ours.iter().filter_map(|object| object.label(ORGANIZATION)).collect();
    Ok(doubt(&stored.parse()?, &organizations, pass.subject.object.is_deleting()))
}

/// Why an object without our mark may not be taken over, or deleted, which takes more.
fn doubt(body: &Value, organizations: &[&str], is_deletion: bool) -> Option<String> {
    let claims = [
        &body["metadata"]["labels"][ORGANIZATION],
        &body["spec"]["guest"]["owner"],
        &body["spec"]["cluster"]["customer"]["id"],
    ];
    match (
        claims.into_iter().map(text).find(|owner| !owner.is_empty()),
        body["metadata"]["annotations"][OWNER].as_str(),
    ) {
        (Some(owner), _) if !organizations.contains(&owner) => Some(format!("is the organisation {owner}'s")),
        (_, Some(other)) if is_deletion => Some(format!("was made for AzureCluster {other}")),
        (None, _) if is_deletion => Some("names no organisation".to_owned()),
        _ => None,
    }
}

/// What a new AzureConfig's status lacks. Once there, it is other controllers'.
fn seeds(config: &Value, version: &str, now: Timestamp) -> Value {
    let all = [
        ("conditions", json!([{"type": "Creating", "status": "True"}])),
        ("versions", json!([{"semver": version, "lastTransitionTime": Stamp::from(now)}])),
    ];
    let lacking = all.into_iter().filter(|(field, _)| config["status"]["cluster"][field][0].is_null());
    json!({"status": {"cluster": Value::from_iter(lacking)}})
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_organisations_object_is_never_ours_and_a_doubtful_one_is_not_deleted() {
        let owned = |owner: &str, annotations| json!({"metadata": {"annotations": annotations}, "spec": {"guest": {"owner": owner}}});
        for (body, expected) in [
            (owned("acme", json!({})), [false, false]),
            (owned("rival", json!({})), [true, true]),
            (owned("", json!({})), [false, true]),
            (owned("acme", json!({OWNER: "moved/c1"})), [false, true]),
        ] {
            assert_eq!(
                [false, true].map(|is_deletion| doubt(&body, &["acme"], is_deletion).is_some()),
                expected,
                "{body}"
            );
        }
    }

    #[test]
    fn only_empty_lists_are_seeded() {
        let config = json!({"status": {"cluster": {"conditions": [{"type": "Created"}], "versions": []}}});
        let expected =
            json!({"versions": [{"semver": "5.5.0", "lastTransitionTime": "1970-01-01T00:00:00Z"}]});
        assert_eq!(seeds(&config, "5.5.0", Timestamp::UNIX_EPOCH)["status"]["cluster"], expected);
    }
}
