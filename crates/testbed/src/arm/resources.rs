//! ARM's resources and deployments. Like ARM, it ignores case in paths.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::template::Context;
use super::{Fields, Reply};

const PAGE_SIZE: usize = 2;
const VERSIONS: [(&str, &str); 3] = [
    ("microsoft.resources", "2019-05-01"),
    ("microsoft.network", "2019-11-01"),
    ("microsoft.storage", "2019-04-01"),
];

#[derive(Default)]
pub struct Resources {
    /// The names of the subnets that have machines attached.
    pub in_use: BTreeSet<String>,
    url: String,
    /// By ID in lower case.
    stored: BTreeMap<String, Value>,
    /// For each deployment that runs: its ID, and its evaluated template.
    running: BTreeMap<String, Value>,
    /// For each deletion: the ID, and whether it has been polled. It ends at the second poll.
    deletions: Vec<(String, bool)>,
}

impl Resources {
    pub(super) fn at(url: &str) -> Self {
        Self { url: url.to_owned(), ..Self::default() }
    }

    pub fn put(&mut self, id: &str, properties: Value) {
        let resource = json!({"id": id, "name": id.rsplit('/').next(), "properties": properties});
        self.stored.insert(id.to_lowercase(), resource);
    }

    /// Its properties, or null.
    pub fn get(&self, id: &str) -> Value {
        self.stored.get(&id.to_lowercase()).map(|resource| resource["properties"].clone()).unwrap_or_default()
    }

    /// Ends the deployments that run, with this error code or else with success. Returns how many there were.
    pub fn finish_deployments(&mut self, error: Option<&str>) -> usize {
        let running = std::mem::take(&mut self.running);
        for (id, template) in &running {
            let mut properties = self.get(id);
            if let Some(code) = error {
                properties["provisioningState"] = json!("Failed");
                let details = [json!({"code": code, "message": "It was told to fail."})];
                properties["error"] = json!({"code": "DeploymentFailed", "message": "An operation failed.", "details": details});
            } else {
                (properties["provisioningState"], properties["outputs"]) =
                    (json!("Succeeded"), template["outputs"].clone());
                for resource in template["resources"].as_array().into_iter().flatten() {
                    self.put(text(&resource["id"]), resource["properties"].clone());
                }
            }
            self.put(id, properties);
        }
        running.len()
    }

    pub(super) fn answer(&mut self, method: &str, path: &str, query: &Fields, body: &Value) -> Reply {
        let path = path.trim_end_matches('/');
        let id = path.to_lowercase();
        let segments: Vec<_> = id.split('/').skip(1).collect();
        let (provider, rest) = match segments.as_slice() {
            ["operations", form, number] => return self.poll(form, number),
            ["subscriptions", _, "resourcegroups", _, "providers", provider, rest @ ..] => (*provider, rest),
            _ => return Reply::error(400, "InvalidRequestUri", "The path names no resource."),
        };
        if !VERSIONS.contains(&(provider, query.get("api-version").map_or("", String::as_str))) {
            return Reply::error(400, "InvalidApiVersionParameter", "The api-version is wrong.");
        }
        let group = path.split('/').take(5).collect::<Vec<_>>().join("/");
        if !self.stored.keys().any(|known| known.starts_with(&format!("{}/", group.to_lowercase()))) {
            return Reply::error(404, "ResourceGroupNotFound", "There is no such resource group.");
        }
        match (method, rest, self.stored.get(&id).cloned()) {
            ("GET", ["virtualnetworks", _, "subnets"] | ["deployments"], _) => self.list(path, query),
            ("GET", _, Some(resource)) => Reply::new(200, resource),
            ("PUT" | "DELETE", ["deployments", _], _)
                if self.running.keys().any(|running| running.to_lowercase() == id) =>
            {
                Reply::error(409, "DeploymentActive", "The deployment still runs.")
            }
            ("PUT", ["deployments", _], old) => self.deploy(path, &group, &body["properties"], old.is_some()),
            ("PATCH", ["storageaccounts", _], Some(_)) => {
                self.set_firewall(path, body["properties"]["networkAcls"].clone())
            }
            ("DELETE", _, None) => Reply::new(204, Value::Null),
            ("DELETE", [.., "subnets", name], _) if self.in_use.contains(*name) => {
                Reply::error(400, "InUseSubnetCannotBeDeleted", "A network interface is attached.")
            }
            ("DELETE", [kind, ..], _) => self.delete(id.clone(), *kind == "virtualnetworks"),
            (_, ["deployments", _], None) => {
                Reply::error(404, "DeploymentNotFound", "There is no such deployment.")
            }
            (_, _, None) => Reply::error(404, "ResourceNotFound", "There is no such resource."),
            _ => Reply::error(405, "MethodNotAllowed", "The fake does not do that."),
        }
    }

    /// The first page is empty, and still has a link.
    fn list(&self, path: &str, query: &Fields) -> Reply {
        let id = path.to_lowercase();
        if id.strip_suffix("/subnets").is_some_and(|network| !self.stored.contains_key(network)) {
            return Reply::error(404, "ResourceNotFound", "There is no such virtual network.");
        }
        let all: Vec<_> = self
            .stored
            .iter()
            .filter(|(key, _)| key.starts_with(&format!("{id}/")))
            .map(|(_, item)| item)
            .collect();
        let start = query.get("$skiptoken").and_then(|start| start.parse::<usize>().ok());
        let items: Vec<_> = all.iter().skip(start.unwrap_or(all.len())).take(PAGE_SIZE).collect();
        let next = Some(start.map_or(0, |start| start + PAGE_SIZE)).filter(|next| *next < all.len());
        let link = next.map(|next| {
            format!("{}{path}?api-version={}&%24skiptoken={next}", self.url, query["api-version"])
        });
        Reply::new(200, json!({"value": items, "nextLink": link}))
    }

    fn deploy(&mut self, path: &str, group: &str, given: &Value, is_replacement: bool) -> Reply {
        let typed = |(name, parameter): (&String, &Value)| {
            (
                name.clone(),
                json!({"type": "String", "value": parameter.get("value").or(parameter.get("Value"))}),
            )
        };
        let parameters: Value = given["parameters"].as_object().into_iter().flatten().map(typed).collect();
        let names =
            |parameters: &Value| parameters.as_object().map(|all| Vec::from_iter(all.keys().cloned()));
        let context =
            Context { group: &group.replace("resourcegroups", "resourceGroups"), parameters: &parameters };
        let template = context.evaluate(&given["template"]).and_then(|mut template| {
            for resource in template["resources"].as_array_mut()? {
                resource["id"] = json!(context.id(text(&resource["type"]), text(&resource["name"]))?);
            }
            (names(&template["parameters"]) == names(&parameters) && given["mode"] == "Incremental")
                .then_some(template)
        });
        let Some(template) = template else {
            return Reply::error(
                400,
                "InvalidTemplate",
                "The template, its parameters or its mode are wrong.",
            );
        };
        let correlation = format!("{:08x}", fastrand::u32(..));
        self.put(path, json!({"provisioningState": "Running", "mode": "Incremental", "correlationId": correlation, "parameters": parameters}));
        self.running.insert(path.to_owned(), template);
        Reply::new(if is_replacement { 200 } else { 201 }, self.stored[&path.to_lowercase()].clone())
    }

    fn set_firewall(&mut self, path: &str, mut acls: Value) -> Reply {
        let mut is_valid = acls["defaultAction"].is_string();
        for rule in acls.get_mut("virtualNetworkRules").and_then(Value::as_array_mut).into_iter().flatten() {
            let has_endpoint =
                self.get(text(&rule["id"]))["serviceEndpoints"].to_string().contains("Microsoft.Storage");
            is_valid &= has_endpoint || rule["state"].is_string();
            *rule = json!({"id": rule["id"], "action": "Allow", "state": "succeeded"});
        }
        if !is_valid {
            return Reply::error(
                400,
                "NetworkAclsValidationFailure",
                "A subnet lacks the endpoint, or defaultAction is missing.",
            );
        }
        self.put(path, json!({"networkAcls": acls}));
        Reply::new(200, self.stored[&path.to_lowercase()].clone())
    }

    /// The network's provider gives both ways to follow it, and deployments only a location.
    fn delete(&mut self, id: String, has_status: bool) -> Reply {
        let link = |form: &str| format!("{}/operations/{form}/{}", self.url, self.deletions.len());
        let mut reply = Reply::new(202, Value::Null).with("retry-after", 1).with("location", link("result"));
        if has_status {
            reply = reply.with("azure-asyncoperation", link("status"));
        }
        self.deletions.push((id, false));
        reply
    }

    fn poll(&mut self, form: &str, number: &str) -> Reply {
        let Some((id, was_polled)) =
            number.parse().ok().and_then(|number: usize| self.deletions.get_mut(number))
        else {
            return Reply::error(404, "OperationNotFound", "There is no such operation.");
        };
        let is_done = std::mem::replace(was_polled, true);
        if is_done {
            self.stored.remove(&std::mem::take(id));
        }
        match (form, is_done) {
            ("status", true) => Reply::new(200, json!({"status": "Succeeded"})),
            ("status", false) => Reply::new(200, json!({"status": "InProgress"})).with("retry-after", 1),
            (_, true) => Reply::new(204, Value::Null),
            (_, false) => Reply::new(202, Value::Null).with("retry-after", 1),
        }
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
