//! The condition of the link to the management cluster, and the summary `Ready`, in Cluster API's form.

use hub_core::Timestamp;
use hub_core::conditions::Stamp;
use serde_json::{Value, json};

use crate::azure::Resource;
use crate::failure::Result;
use crate::pass::Pass;
use crate::pipeline::Flow;
use crate::subject::{network, text};

const READY: &str = "Ready";
const GROUP_READY: &str = "ResourceGroupReady";
const VPN_READY: &str = "VPNGatewayReady";
const PEERING_READY: &str = "VNetPeeringReady";

pub async fn ensure(pass: &mut Pass<'_>) -> Result<Flow> {
    let link = read_link(pass).await?;
    let is_linked = link.as_ref().is_none_or(|link| link["status"] == "True");
    let stored = pass.subject.body["status"]["conditions"].as_array().cloned().unwrap_or_default();
    if let Some(status) = status(stored, link, pass.subject.object.name(), Timestamp::now()) {
        pass.patch_subject("set the conditions of", json!({"status": status})).await?;
    }
    Ok(if is_linked { Flow::Done } else { Flow::Wait })
}

async fn read_link(pass: &mut Pass<'_>) -> Result<Option<Value>> {
    let (names, group) = (&pass.operator.flags.names, pass.group().await?);
    if let Some(name) = names.vnet_peering.as_ref().and_then(|name| pass.subject.named(name)) {
        let vnet = network(&pass.subject.body)?.vnet.name;
        return Ok(Some(peering(group.get(Resource::Peering(&vnet, &name)).await)));
    }
    match pass.subject.named(&names.vpn_deployment) {
        Some(name) => Ok(Some(vpn(group.get(Resource::Deployment(&name)).await?))),
        None => Ok(None),
    }
}

fn vpn(deployment: Option<Value>) -> Value {
    match deployment.as_ref().map(|deployment| state(deployment, "provisioningState")) {
        Some("Succeeded") => json!({"type": VPN_READY, "status": "True"}),
        Some(state) => {
            let severity = if state == "Failed" { "Error" } else { "Warning" };
            let reason = format!("DeploymentProvisioningState{state}");
            unmet(VPN_READY, severity, &reason, &format!("The state of the VPN's deployment is {state}"))
        }
        None => unmet(VPN_READY, "Warning", "DeploymentNotFound", "The VPN's deployment does not exist"),
    }
}

fn peering(answer: Result<Option<Value>>) -> Value {
    let (reason, message) = match answer
        .as_ref()
        .map(|peering| peering.as_ref().map(|peering| state(peering, "peeringState")))
    {
        Ok(Some("Connected")) => return json!({"type": PEERING_READY, "status": "True"}),
        Ok(Some(state)) => (format!("PeeringState{state}"), format!("The state of the peering is {state}")),
        Ok(None) => ("PeeringNotFound".to_owned(), "The peering does not exist".to_owned()),
        // Not the message, whose request IDs would make each write cause another pass.
        Err(failure) => {
            tracing::warn!("the peering cannot be read: {failure}");
            ("PeeringStateUnknown".to_owned(), format!("The peering cannot be read: {}", failure.reason()))
        }
    };
    unmet(PEERING_READY, "Warning", &reason, &message)
}

fn state<'a>(resource: &'a Value, field: &str) -> &'a str {
    resource["properties"][field].as_str().filter(|state| !state.is_empty()).unwrap_or("Unknown")
}

fn unmet(type_: &str, severity: &str, reason: &str, message: &str) -> Value {
    json!({"type": type_, "status": "False", "severity": severity, "reason": reason, "message": message})
}

/// None if there is nothing to summarise.
fn status(mut conditions: Vec<Value>, link: Option<Value>, name: &str, now: Timestamp) -> Option<Value> {
    let group = conditions.iter().find(|condition| condition["type"] == GROUP_READY);
    let worst = group.into_iter().chain(&link).min_by_key(|condition| rank(condition))?;
    let (ready, is_ready) = (summary(worst, name), worst["status"] == "True");
    for mut fresh in link.into_iter().chain([ready]) {
        let is_same = |old: &Value| {
            ["type", "status", "reason", "severity", "message"]
                .iter()
                .all(|field| text(&old[field]) == text(&fresh[field]))
        };
        if !conditions.iter().any(is_same) {
            conditions.retain(|old| old["type"] != fresh["type"]);
            fresh["lastTransitionTime"] = json!(Stamp::from(now));
            conditions.push(fresh);
        }
    }
    conditions.sort_by_key(|condition| (condition["type"] != READY, text(&condition["type"]).to_owned()));
    Some(json!({"conditions": conditions, "ready": is_ready}))
}

fn rank(condition: &Value) -> u8 {
    match (text(&condition["status"]), text(&condition["severity"])) {
        ("False", "Error") => 0,
        ("False", "Warning") => 1,
        ("False", _) => 2,
        ("True", _) => 3,
        _ => 4,
    }
}

fn summary(worst: &Value, name: &str) -> Value {
    if worst["status"] == "True" {
        return json!({"type": READY, "status": "True"});
    }
    let given = ["status", "severity", "message"]
        .into_iter()
        .filter_map(|field| Some((field, worst.get(field)?.clone())));
    let reason = text(&worst["reason"]);
    let reason =
        if reason.contains('@') { reason.to_owned() } else { format!("{reason} @ AzureCluster/{name}") };
    given.chain([("type", json!(READY)), ("reason", json!(reason))]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::failure::Failure;

    fn deployment(state: &str) -> Value {
        vpn(Some(json!({"properties": {"provisioningState": state}})))
    }

    fn verdict(condition: &Value) -> String {
        ["status", "severity", "reason"].map(|field| text(&condition[field])).join(" ").trim().to_owned()
    }

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    #[test]
    fn azures_answers_become_conditions() {
        let peered = |state| peering(Ok(Some(json!({"properties": {"peeringState": state}}))));
        for (condition, expected) in [
            (deployment("Succeeded"), "True"),
            (deployment("Failed"), "False Error DeploymentProvisioningStateFailed"),
            (deployment("Canceled"), "False Warning DeploymentProvisioningStateCanceled"),
            (vpn(Some(json!({}))), "False Warning DeploymentProvisioningStateUnknown"),
            (vpn(None), "False Warning DeploymentNotFound"),
            (peered("Connected"), "True"),
            (peered("Initiated"), "False Warning PeeringStateInitiated"),
            (peering(Ok(None)), "False Warning PeeringNotFound"),
            (peering(Err(Failure::azure("Busy", ""))), "False Warning PeeringStateUnknown"),
        ] {
            assert_eq!(verdict(&condition), expected);
        }
    }

    #[test]
    fn ready_is_the_worst_of_the_conditions_that_exist() {
        let group = |status: &str| json!({"type": GROUP_READY, "status": status});
        for (stored, state, expected) in [
            (
                vec![group("True")],
                "Running",
                "False Warning DeploymentProvisioningStateRunning @ AzureCluster/c1",
            ),
            (vec![], "Succeeded", "True"),
            (vec![group("Unknown")], "Succeeded", "True"),
            (vec![unmet(GROUP_READY, "Warning", "Gone @ /c1", "")], "Running", "False Warning Gone @ /c1"),
            (vec![unmet(GROUP_READY, "Info", "Soon", "")], "Succeeded", "False Info Soon @ AzureCluster/c1"),
            (
                vec![unmet(GROUP_READY, "Warning", "Gone", "")],
                "Failed",
                "False Error DeploymentProvisioningStateFailed @ AzureCluster/c1",
            ),
        ] {
            let status = status(stored, Some(deployment(state)), "c1", at(0)).unwrap();
            assert_eq!(
                (verdict(&status["conditions"][0]), &status["ready"]),
                (expected.to_owned(), &json!(expected == "True"))
            );
        }
        assert_eq!(status(vec![], None, "c1", at(0)), None);
    }

    #[test]
    fn others_conditions_stay_and_a_time_moves_with_any_change() {
        let step = |stored: Vec<Value>, state, second| {
            status(stored, Some(deployment(state)), "c1", at(second)).unwrap()["conditions"]
                .as_array()
                .unwrap()
                .clone()
        };
        let first = step(vec![json!({"type": "Alien", "extra": 1})], "Accepted", 1);
        assert_eq!((&first[0]["type"], &first[1]), (&json!(READY), &json!({"type": "Alien", "extra": 1})));
        assert_eq!(step(first.clone(), "Accepted", 2), first);
        assert_eq!(step(first, "Running", 3)[2]["lastTransitionTime"], "1970-01-01T00:00:03Z");
    }
}
