//! What to do about each subnet, as pure functions of the spec and of Azure's answers.

use ipnet::IpNet;
use serde_json::{Value, json};

use crate::subject::{Network, WantedSubnet, text};

/// Other controllers make these.
const PROTECTED: [&str; 3] = ["-mastersubnet", "-workersubnet", "gatewaysubnet"];

/// A deployment's name has at most 64 characters.
const LONGEST_NAME: usize = 64 - "subnet-".len();

/// The parameter for [`Site::owner`].
pub const OWNER: &str = "fleethubCluster";

/// Where a cluster's subnets are.
pub struct Site<'a> {
    pub vnet: &'a str,
    /// The cluster, if the resource group's name does not tell it.
    pub owner: Option<String>,
}

#[derive(Debug, PartialEq)]
pub struct Deployment(pub Value);

#[derive(Debug, PartialEq)]
pub enum Step<'a> {
    Nothing,
    Refuse(&'static str),
    /// With this CIDR.
    Deploy(&'a str),
    /// It failed, but the subnet exists, and so the deployment has to stay as its proof.
    Redeploy(&'a Deployment, &'a str),
    /// It failed and left nothing. A later pass deploys again.
    Discard(&'a Deployment),
    /// The subnet is there, with this ID.
    Record(&'a str),
}

/// Azure ignores case in names and IDs.
pub fn same(one: &str, other: &str) -> bool {
    one.eq_ignore_ascii_case(other)
}

pub fn deployment_name(subnet: &str) -> String {
    format!("subnet-{subnet}")
}

pub fn is_valid_name(name: &str) -> bool {
    name.len() <= LONGEST_NAME
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

pub fn is_unwanted(name: &str, network: &Network) -> bool {
    !PROTECTED.iter().any(|ending| name.to_lowercase().ends_with(ending))
        && !network.subnets.iter().any(|wanted| same(&wanted.name, name))
}

impl Deployment {
    fn state(&self) -> &str {
        text(&self.0["properties"]["provisioningState"])
    }

    fn parameter(&self, name: &str) -> &str {
        text(&self.0["properties"]["parameters"][name]["value"])
    }

    pub fn is_running(&self) -> bool {
        !["Succeeded", "Failed", "Canceled"].contains(&self.state())
    }

    /// The subnet that it is for, if it is a deployment of this cluster's.
    pub fn subnet(&self, site: &Site) -> Option<&str> {
        let name = self.parameter("nodepoolName");
        let is_ours = same(text(&self.0["name"]), &deployment_name(name))
            && same(self.parameter("virtualNetworkName"), site.vnet)
            && same(self.parameter(OWNER), site.owner.as_deref().unwrap_or_default());
        is_ours.then_some(name)
    }

    /// A record can outlive its subnet, and somebody else can then make one of that name.
    fn has_attachments_of(&self, subnet: &Value) -> bool {
        [("routeTable", "routeTableName"), ("networkSecurityGroup", "securityGroupName")].iter().all(
            |(field, parameter)| {
                same(
                    text(&subnet["properties"][field]["id"]).rsplit('/').next().unwrap_or_default(),
                    self.parameter(parameter),
                )
            },
        )
    }

    /// Whether the subnet is as this deployment would have made it.
    pub fn matches(&self, subnet: &Value) -> bool {
        let properties = &subnet["properties"];
        let prefix = properties.get("addressPrefix").unwrap_or(&properties["addressPrefixes"][0]);
        *prefix == self.parameter("subnetCidr") && self.has_attachments_of(subnet)
    }
}

pub fn find<'a>(subnets: &'a [Value], name: &str) -> Option<&'a Value> {
    subnets.iter().find(|subnet| same(text(&subnet["name"]), name))
}

/// `earlier` are the entries of the spec before `wanted`.
pub fn step<'a>(
    wanted: &'a WantedSubnet,
    earlier: &[WantedSubnet],
    site: &Site,
    existing: &[Value],
    deployment: Option<&'a Deployment>,
) -> Step<'a> {
    let Some(cidr) = wanted.cidr_blocks.first() else {
        return Step::Nothing;
    };
    let subnet = find(existing, &wanted.name);
    let made = deployment.filter(|done| done.state() == "Succeeded" && done.parameter("subnetCidr") == cidr);
    let id = made.and_then(|done| done.0["properties"]["outputs"]["subnetID"]["value"].as_str());
    match (deployment, subnet, id) {
        _ if !is_valid_name(&wanted.name) => {
            Step::Refuse("needs a name of at most 57 letters, digits, -, _ and .")
        }
        _ if cidr.parse::<IpNet>().is_err() => Step::Refuse("has no CIDR first in cidrBlocks"),
        _ if earlier.iter().any(|other| same(&other.name, &wanted.name)) => Step::Refuse("is listed twice"),
        (Some(other), ..) if other.subnet(site).is_none() => {
            Step::Refuse("has a deployment for another network or cluster")
        }
        (Some(running), ..) if running.is_running() => Step::Nothing,
        (_, Some(_), Some(id)) => Step::Record(id),
        // A deployment would overwrite its settings, and then pass for proof that it may be deleted.
        (None, Some(_), _) => Step::Refuse("exists without a deployment of ours, and is left alone"),
        (Some(old), Some(subnet), _) if !old.has_attachments_of(subnet) => {
            Step::Refuse("is not as our deployment made it, and is left alone")
        }
        (Some(failed), Some(_), _) if failed.state() != "Succeeded" => Step::Redeploy(failed, cidr),
        (Some(failed), None, _)
            if failed.state() != "Succeeded" && failed.parameter("subnetCidr") == cidr =>
        {
            Step::Discard(failed)
        }
        _ => Step::Deploy(cidr),
    }
}

/// What adds the subnet to an account's firewall, unless it is there. ARM replaces the rules as a whole.
pub fn firewall_patch(account: &Value, subnet: &str) -> Option<Value> {
    // An account without rules is open, and must stay so.
    let acls = Some(&account["properties"]["networkAcls"]).filter(|acls| acls.is_object());
    let mut acls = acls.cloned().unwrap_or_else(|| json!({"defaultAction": "Allow"}));
    let mut rules = acls["virtualNetworkRules"].as_array().cloned().unwrap_or_default();
    if rules.iter().any(|rule| same(text(&rule["id"]), subnet)) {
        return None;
    }
    rules.push(json!({"id": subnet}));
    acls["virtualNetworkRules"] = json!(rules);
    Some(json!({"properties": {"networkAcls": acls}}))
}

#[cfg(test)]
mod tests {
    use super::*;

    const CIDR: &str = "10.1.2.0/24";
    const SITE: Site = Site { vnet: "VNET", owner: None };

    fn deployment(state: &str, cidr: &str) -> Deployment {
        let given = [
            ("nodepoolName", "np1"),
            ("virtualNetworkName", "vnet"),
            ("subnetCidr", cidr),
            ("routeTableName", "routes"),
        ];
        let parameters = Value::from_iter(given.map(|(name, value)| (name, json!({"value": value}))));
        Deployment(
            json!({"name": "subnet-np1", "properties": {"provisioningState": state, "parameters": parameters, "outputs": {"subnetID": {"value": "id"}}}}),
        )
    }

    fn wanted(name: &str, cidrs: &[&str]) -> WantedSubnet {
        WantedSubnet {
            name: name.to_owned(),
            cidr_blocks: cidrs.iter().map(ToString::to_string).collect(),
            id: String::new(),
        }
    }

    #[test]
    fn the_deployment_and_the_subnet_decide_the_step() {
        let [done, moved, running, failed] = [
            ("Succeeded", CIDR),
            ("Succeeded", "10.9.0.0/24"),
            ("Running", "10.9.0.0/24"),
            ("Canceled", CIDR),
        ]
        .map(|(state, cidr)| deployment(state, cidr));
        let (np1, there) = (
            wanted("np1", &[CIDR]),
            [json!({"name": "NP1", "properties": {"routeTable": {"id": "/a/routes"}}})],
        );
        for (deployment, existing, expected) in [
            (None, &[][..], Step::Deploy(CIDR)),
            (Some(&done), &there, Step::Record("id")),
            (Some(&done), &[], Step::Deploy(CIDR)),
            (Some(&moved), &there, Step::Deploy(CIDR)),
            (Some(&running), &there, Step::Nothing),
            (Some(&failed), &[], Step::Discard(&failed)),
            (Some(&failed), &there, Step::Redeploy(&failed, CIDR)),
        ] {
            assert_eq!(step(&np1, &[], &SITE, existing, deployment), expected);
        }
        let (shared, by_hand) = (Site { owner: Some("c2".to_owned()), ..SITE }, [json!({"name": "np1"})]);
        for (site, existing, deployment) in [
            (&SITE, &there[..], None),
            (&SITE, &by_hand, Some(&failed)),
            (&Site { vnet: "other", ..SITE }, &[], Some(&done)),
            (&shared, &there, Some(&done)),
        ] {
            assert!(matches!(step(&np1, &[], site, existing, deployment), Step::Refuse(_)));
        }
    }

    #[test]
    fn a_subnet_without_a_cidr_is_skipped_and_a_bad_one_refused() {
        assert_eq!(step(&wanted("np1", &[]), &[], &SITE, &[], None), Step::Nothing);
        for bad in [
            wanted("../x", &[CIDR]),
            wanted(&"n".repeat(58), &[CIDR]),
            wanted("np2", &["[10]"]),
            wanted("NP1", &[CIDR]),
        ] {
            assert!(
                matches!(step(&bad, &[wanted("np1", &[])], &SITE, &[], None), Step::Refuse(_)),
                "{bad:?}"
            );
        }
    }

    #[test]
    fn only_a_deployment_that_agrees_proves_a_subnet_ours() {
        let is_proven = |cidr, routes: Value| {
            deployment("Succeeded", CIDR)
                .matches(&json!({"properties": {"addressPrefix": cidr, "routeTable": {"id": routes}}}))
        };
        assert!(is_proven(CIDR, json!("/a/ROUTES")));
        assert!(!is_proven("10.9.0.0/24", json!("/a/routes")));
        assert!(!is_proven(CIDR, json!("/a/theirs")) && !is_proven(CIDR, Value::Null));
    }

    #[test]
    fn listed_and_protected_subnets_are_wanted() {
        let network = Network { subnets: vec![wanted("np1", &[])], ..Network::default() };
        assert!(
            ["NP1", "c1-MasterSubnet", "c1-WorkerSubnet", "GatewaySubnet"]
                .iter()
                .all(|name| !is_unwanted(name, &network))
        );
        assert!(is_unwanted("old", &network));
    }

    #[test]
    fn a_firewall_keeps_all_that_it_has() {
        let mut acls = json!({"defaultAction": "Deny", "ipRules": [{"value": "192.0.2.1"}], "virtualNetworkRules": [{"id": "/A", "action": "Allow"}]});
        let account = json!({"properties": {"networkAcls": acls}});
        assert_eq!(firewall_patch(&account, "/a"), None);
        acls["virtualNetworkRules"] = json!([{"id": "/A", "action": "Allow"}, {"id": "/b"}]);
        assert_eq!(firewall_patch(&account, "/b").unwrap()["properties"]["networkAcls"], acls);
        assert_eq!(
            firewall_patch(&json!({}), "/b").unwrap()["properties"]["networkAcls"]["defaultAction"],
            "Allow"
        );
    }
}
