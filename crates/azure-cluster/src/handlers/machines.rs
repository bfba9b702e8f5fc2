//! Machines follow their cluster's release.

use hub_core::{Key, Object, Scope};
use serde_json::{Value, json};

use crate::failure::{Failure, Result};
use crate::kinds::GiantSwarm;
use crate::pass::Pass;
use crate::pipeline::Flow;
use crate::subject::{NAME, OPERATOR_VERSION, RELEASE, Subject};

const LAST_DEPLOYED: &str = "release.giantswarm.io/last-deployed-version";

/// Only those in its namespace, since another one may have a cluster of the same name.
pub async fn machines_of(subject: &Subject, kinds: &GiantSwarm) -> Result<Vec<Object>> {
    let scope =
        Scope { namespace: Some(subject.namespace().to_owned()), ..Scope::label_equals(NAME, &subject.name) };
    Ok(kinds.machines.list(&scope).await?)
}

pub async fn ensure(pass: &Pass<'_>, kinds: &GiantSwarm) -> Result<Flow> {
    let (subject, mut deployed) = (&pass.subject, None);
    let machines = machines_of(subject, kinds).await?;
    if machines.iter().any(|machine| machine.annotation(LAST_DEPLOYED).is_none()) {
        let key = Key::within(subject.namespace(), &subject.name);
        let cluster =
            kinds.clusters.get(&key).await?.ok_or_else(|| Failure::Missing(format!("Cluster {key}")))?;
        deployed = cluster.annotation(LAST_DEPLOYED).map(str::to_owned);
    }
    for machine in &machines {
        pass.patch("relabel", &kinds.machines, machine, marks(machine, &subject.object, deployed.as_deref()))
            .await?;
    }
    Ok(Flow::Done)
}

fn marks(machine: &Object, azure_cluster: &Object, deployed: Option<&str>) -> Value {
    let labels =
        [OPERATOR_VERSION, RELEASE].into_iter().filter_map(|key| Some((key, azure_cluster.label(key)?)));
    let mut metadata = json!({"labels": Value::from_iter(labels)});
    if let (None, Some(deployed)) = (machine.annotation(LAST_DEPLOYED), deployed) {
        metadata["annotations"] = json!({LAST_DEPLOYED: deployed});
    }
    json!({"metadata": metadata})
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::subject::object;

    #[test]
    fn only_a_machine_without_the_annotation_gets_the_clusters() {
        let with = |annotations: Value| {
            object(json!({"metadata": {"labels": {RELEASE: "14.1.0"}, "annotations": annotations}}))
        };
        let (bare, noted) = (with(json!({})), with(json!({LAST_DEPLOYED: "13.0.0"})));
        let expected = json!({"labels": {RELEASE: "14.1.0"}, "annotations": {LAST_DEPLOYED: "14.0.0"}});
        assert_eq!(marks(&bare, &noted, Some("14.0.0"))["metadata"], expected);
        assert_eq!(marks(&noted, &bare, Some("14.0.0"))["metadata"], json!({"labels": {RELEASE: "14.1.0"}}));
    }
}
