//! One cluster, with its objects, its resource group in a fake Azure, and the steps that tests share.

use anyhow::Result;
use serde_json::{Value, json};
use testbed::arm::FakeArm;
use testbed::{Objects, Process, until};

use super::{INFRASTRUCTURE, KIND};
use crate::manifests::namespace;
use crate::world::{World, text};

pub const OPERATOR_VERSION: &str = "azure-operator.giantswarm.io/version";
pub const ORGANIZATION: &str = "giantswarm.io/organization";

pub struct Scene<'a> {
    /// Of the cluster, and also of its namespace, its organisation, its client and its operator's version.
    pub name: &'a str,
    pub version: &'a str,
    pub world: &'a World,
    pub hub: &'a Objects,
    pub arm: FakeArm,
}

impl<'a> Scene<'a> {
    /// With credentials, and with all that other controllers make in Azure.
    pub async fn new(world: &'a World, name: &'a str) -> Result<Self> {
        let scene = Self::bare(world, name).await?;
        scene.furnish();
        Ok(scene)
    }

    pub async fn bare(world: &'a World, name: &'a str) -> Result<Self> {
        let scene = Self { name, version: "v1alpha3", world, hub: &world.hub, arm: FakeArm::start().await? };
        scene.hub.apply(&namespace(name)).await?;
        scene.hub.apply(&scene.credentials("hunter2")).await?;
        scene.arm.lock().login.proofs.insert(name.to_owned(), "hunter2".to_owned());
        Ok(scene)
    }

    pub fn furnish(&self) {
        let succeeded = json!({"provisioningState": "Succeeded"});
        self.seed("Microsoft.Network/virtualNetworks/vnet", json!({}));
        self.seed("Microsoft.Network/natGateways/workers-nat-gw", succeeded.clone());
        self.seed("Microsoft.Resources/deployments/vpn-template", succeeded);
        self.seed(
            &self.storage(),
            json!({"networkAcls": {"defaultAction": "Deny", "ipRules": [{"value": "192.0.2.1"}]}}),
        );
    }

    pub fn storage(&self) -> String {
        format!("Microsoft.Storage/storageAccounts/gssa{}", self.name.replace('-', ""))
    }

    pub fn id(&self, path: &str) -> String {
        format!("/subscriptions/sub/resourceGroups/{}/providers/{path}", self.name)
    }

    pub fn seed(&self, path: &str, properties: Value) {
        self.arm.lock().resources.put(&self.id(path), properties);
    }

    /// Its properties, or null.
    pub fn in_azure(&self, path: &str) -> Value {
        self.arm.lock().resources.get(&self.id(path))
    }

    /// A subnet from an earlier time, with the deployment that made it.
    pub fn seed_own_subnet(&self, name: &str) {
        let given = [("nodepoolName", name), ("virtualNetworkName", "vnet"), ("subnetCidr", "10.9.0.0/24")];
        let parameters = Value::from_iter(given.map(|(name, value)| (name, json!({"value": value}))));
        let resources = &mut self.arm.lock().resources;
        resources.put(&self.id(&subnet(name)), json!({"addressPrefix": "10.9.0.0/24"}));
        resources.put(
            &self.id(&deployment(name)),
            json!({"provisioningState": "Succeeded", "parameters": parameters}),
        );
    }

    pub fn credentials(&self, secret: &str) -> Value {
        let keys =
            [("clientid", self.name), ("clientsecret", secret), ("tenantid", "T"), ("subscriptionid", "sub")];
        let data = Value::from_iter(keys.map(|(key, value)| (format!("azure.azureoperator.{key}"), value)));
        let metadata = json!({"namespace": self.name, "name": "credential-own", "labels": {"app": "credentiald", ORGANIZATION: self.name}});
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data})
    }

    pub fn object(&self, kind: &str, name: &str, spec: Value) -> Value {
        let group = if kind == "Cluster" { "cluster.x-k8s.io" } else { INFRASTRUCTURE };
        let labels = json!({
            "cluster.x-k8s.io/cluster-name": self.name,
            "giantswarm.io/cluster": self.name,
            "release.giantswarm.io/version": "14.1.0",
            ORGANIZATION: self.name,
            OPERATOR_VERSION: self.name,
        });
        let metadata = json!({"namespace": self.name, "name": name, "labels": labels});
        json!({"apiVersion": format!("{group}/{}", self.version), "kind": kind, "metadata": metadata, "spec": spec})
    }

    pub fn azure_cluster(&self, subnets: &[&str]) -> Value {
        let endpoint = json!({"host": format!("api.{}.k8s.prod.example.com", self.name), "port": 443});
        let network = json!({"vnet": {"name": "vnet"}, "subnets": listed(subnets)});
        self.object(
            KIND,
            self.name,
            json!({"location": "westeurope", "controlPlaneEndpoint": endpoint, "networkSpec": network}),
        )
    }

    pub fn cluster(&self) -> Value {
        let mut cluster = self.object("Cluster", self.name, json!({}));
        cluster["metadata"]["annotations"] = json!({"release.giantswarm.io/last-deployed-version": "14.0.0"});
        cluster
    }

    /// One release behind.
    pub fn master(&self) -> Value {
        let disk = json!({"diskSizeGB": 50, "managedDisk": {"storageAccountType": "Premium_LRS"}, "osType": "Linux"});
        let spec = json!({"vmSize": "Standard_D4s_v3", "failureDomain": "2", "location": "westeurope", "osDisk": disk, "sshPublicKey": ""});
        let mut machine = self.object("AzureMachine", "master", spec);
        machine["metadata"]["labels"]["cluster.x-k8s.io/control-plane"] = json!("true");
        machine["metadata"]["labels"]["release.giantswarm.io/version"] = json!("14.0.0");
        machine
    }

    /// Creates the cluster's objects, and waits until the operator has made its own.
    pub async fn create(&self) -> Result<()> {
        for object in [self.cluster(), self.master(), self.azure_cluster(&[])] {
            self.hub.apply(&object).await?;
        }
        self.hub.wait_for("AzureConfig", &self.legacy(), |config| !config["status"].is_null()).await.map(drop)
    }

    /// The AzureCluster's namespace and name.
    pub fn path(&self) -> String {
        format!("{0}/{0}", self.name)
    }

    /// The AzureConfig's.
    pub fn legacy(&self) -> String {
        format!("default/{}", self.name)
    }

    pub async fn edit(&self, patch: Value) -> Result<()> {
        self.hub.patch(KIND, &self.path(), patch).await
    }

    pub async fn set_subnets(&self, names: &[&str]) -> Result<()> {
        self.edit(json!({"spec": {"networkSpec": {"subnets": listed(names)}}})).await
    }

    pub fn start(&self, flags: &[&str]) -> Result<Process> {
        let own = [
            format!("--azure-login-endpoint={}", self.arm.url),
            format!("--azure-arm-endpoint={}", self.arm.url),
            format!("--operator-version={}", self.name),
            format!("--api-version={}", self.version),
        ];
        let fixed = ["--leader-elect=false", "--poll-interval=500ms"];
        let flags: Vec<_> =
            own.iter().map(String::as_str).chain(fixed).chain(flags.iter().copied()).collect();
        self.world.fleet.pods["azure-cluster"]
            .replica(&format!("azure-{}-{}", self.name, fastrand::u16(..)))
            .start(&flags)
    }

    /// Waits until a deployment runs, and ends it. There must be only one.
    pub async fn finish_deployment(&self, error: Option<&str>) -> Result<()> {
        until("a deployment runs", async || {
            let finished = self.arm.lock().resources.finish_deployments(error);
            assert!(finished <= 1, "{finished} deployments ran at once");
            Ok(finished == 1)
        })
        .await
    }

    /// Has the operator look twice more, so that one whole pass starts after this call.
    pub async fn one_more_pass(&self, operator: &Process) -> Result<()> {
        operator.ready().await?;
        for _ in 0..2 {
            let passes = || operator.metric("fleethub_reconciles_total");
            let before = passes()?;
            self.edit(json!({"metadata": {"annotations": {"poke": fastrand::u64(..).to_string()}}})).await?;
            until("a pass has ended", async || Ok(passes()? > before)).await?;
        }
        Ok(())
    }

    /// Waits for an Event in this namespace whose message has `part`.
    pub async fn warns(&self, reason: &str, part: &str) -> Result<()> {
        until(&format!("an Event {reason} says {part:?}"), async || {
            Ok(self.hub.list("Event").await?.iter().any(|event| {
                let says = text(event.get("note").unwrap_or(&event["message"])).contains(part);
                event["metadata"]["namespace"] == self.name && event["reason"] == reason && says
            }))
        })
        .await
    }
}

pub fn subnet(name: &str) -> String {
    format!("Microsoft.Network/virtualNetworks/vnet/subnets/{name}")
}

pub fn deployment(subnet: &str) -> String {
    format!("Microsoft.Resources/deployments/subnet-{subnet}")
}

/// The last digit of a name is the third octet of its CIDR. Without one, the subnet has no CIDR.
fn listed(names: &[&str]) -> Vec<Value> {
    let entry = |name: &&str| match name.chars().last().filter(char::is_ascii_digit) {
        Some(digit) => json!({"name": name, "cidrBlocks": [format!("10.1.{digit}.0/24")]}),
        None => json!({"name": name}),
    };
    names.iter().map(entry).collect()
}
