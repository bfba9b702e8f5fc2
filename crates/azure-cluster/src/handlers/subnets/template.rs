//! The deployment that makes one subnet. Users' text goes only into parameters, which ARM does not evaluate.

use serde_json::{Value, json};

use super::plan::{OWNER, Site};

const SERVICES: [&str; 9] = [
    "Storage",
    "Sql",
    "AzureCosmosDB",
    "KeyVault",
    "ServiceBus",
    "EventHub",
    "AzureActiveDirectory",
    "ContainerRegistry",
    "Web",
];

/// What a subnet is attached to: the ID of the first, and the names of the others.
pub struct Attachments {
    pub nat_gateway: Option<String>,
    pub route_table: Option<String>,
    pub security_group: Option<String>,
}

pub fn deployment(site: &Site, subnet: &str, cidr: &str, attachments: &Attachments) -> Value {
    let mut given = vec![("virtualNetworkName", site.vnet), ("nodepoolName", subnet), ("subnetCidr", cidr)];
    given.extend(site.owner.as_deref().map(|owner| (OWNER, owner)));
    let mut properties = json!({
        "addressPrefix": "[parameters('subnetCidr')]",
        "serviceEndpoints": SERVICES.map(|service| json!({"service": format!("Microsoft.{service}")})),
    });
    for (field, parameter, value, type_) in [
        ("natGateway", "natGatewayId", &attachments.nat_gateway, None),
        ("routeTable", "routeTableName", &attachments.route_table, Some("routeTables")),
        (
            "networkSecurityGroup",
            "securityGroupName",
            &attachments.security_group,
            Some("networkSecurityGroups"),
        ),
    ] {
        let Some(value) = value else { continue };
        given.push((parameter, value));
        properties[field]["id"] = json!(match type_ {
            Some(type_) => format!("[resourceId('Microsoft.Network/{type_}', parameters('{parameter}'))]"),
            None => format!("[parameters('{parameter}')]"),
        });
    }
    let id = "[resourceId('Microsoft.Network/virtualNetworks/subnets', parameters('virtualNetworkName'), parameters('nodepoolName'))]";
    let template = json!({
        "$schema": "https://schema.management.azure.com/schemas/2015-01-01/deploymentTemplate.json#",
        "contentVersion": "1.0.0.0",
        "parameters": Value::from_iter(given.iter().map(|(name, _)| (*name, json!({"type": "string"})))),
        "resources": [{
            "type": "Microsoft.Network/virtualNetworks/subnets",
            "apiVersion": "2019-11-01",
            "name": "[concat(parameters('virtualNetworkName'), '/', parameters('nodepoolName'))]",
            "location": "[resourceGroup().location]",
            "properties": properties,
        }],
        "outputs": {"subnetID": {"type": "string", "value": id}},
    });
    let parameters = Value::from_iter(given.iter().map(|(name, value)| (*name, json!({"value": value}))));
    json!({"properties": {"mode": "Incremental", "template": template, "parameters": parameters}})
}
