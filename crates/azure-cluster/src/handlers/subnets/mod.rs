//! One Azure subnet for each in the spec, and none of ours beside them.

mod plan;
mod template;

use hub_core::Scope;
use serde_json::{Value, json};

use crate::azure::{Group, Resource, describe};
use crate::failure::{Failure, Result};
use crate::pass::Pass;
use crate::pipeline::Flow;
use crate::subject::{NAME, Network, network, text};
use plan::{Deployment, Site, Step, deployment_name, same};
use template::Attachments;

pub async fn ensure(pass: &mut Pass<'_>) -> Result<Flow> {
    let wanted = network(&pass.subject.body)?;
    if wanted.vnet.name.is_empty() {
        return Ok(Flow::Done);
    }
    let group = pass.group().await?;
    let is_group_shared = !pass.operator.flags.names.resource_group.contains("{cluster}");
    let site = Site { vnet: &wanted.vnet.name, owner: is_group_shared.then(|| pass.subject.name.clone()) };
    let mut work = Work { pass, group, wanted: &wanted, site, is_waiting: false, is_busy: false };
    // Before the subnets, or one that ends in between would seem to have made none.
    let (strays, deployments) = (work.read_strays().await?, work.read_deployments().await?);
    let Some(existing) = work.group.list(Resource::Subnets(&wanted.vnet.name)).await? else {
        return Ok(Flow::Wait);
    };
    for subnet in existing.iter().filter(|subnet| plan::is_unwanted(text(&subnet["name"]), &wanted)) {
        work.collect(subnet).await?;
    }
    for name in strays.iter().filter(|name| plan::find(&existing, name).is_none()) {
        if !work.is_busy
            && !work.is_listed_anywhere(name).await?
            && work.pass.may(&format!("delete the deployment of subnet {name}, which is gone"))
        {
            work.group.delete(Resource::Deployment(&deployment_name(name))).await?;
        }
    }
    let Some(attachments) = work.attachments().await? else {
        return Ok(Flow::Wait);
    };
    work.provide(&existing, &deployments, &attachments).await
}

struct Work<'a, 'b> {
    pass: &'b mut Pass<'a>,
    group: Group<'a>,
    wanted: &'b Network,
    site: Site<'b>,
    is_waiting: bool,
    /// Azure takes one change of a virtual network at a time.
    is_busy: bool,
}

impl Work<'_, '_> {
    async fn deployment(&mut self, subnet: &str) -> Result<Option<Deployment>> {
        if !plan::is_valid_name(subnet) {
            return Ok(None);
        }
        let deployment =
            self.group.get(Resource::Deployment(&deployment_name(subnet))).await?.map(Deployment);
        self.is_busy |= deployment.as_ref().is_some_and(Deployment::is_running);
        Ok(deployment)
    }

    /// The subnets that have a deployment of ours and have left the spec. No deletion of a subnet rests on this.
    async fn read_strays(&mut self) -> Result<Vec<String>> {
        let listed = match self.group.list(Resource::Deployments).await {
            Err(failure @ Failure::Azure { .. }) => {
                tracing::warn!("the deployments cannot be listed: {failure}");
                None
            }
            listed => listed?,
        };
        let mut strays = Vec::new();
        for deployment in listed.into_iter().flatten().map(Deployment) {
            if let Some(name) =
                deployment.subnet(&self.site).filter(|name| plan::is_unwanted(name, self.wanted))
            {
                self.is_busy |= deployment.is_running();
                strays.push(name.to_owned());
            }
        }
        Ok(strays)
    }

    async fn read_deployments(&mut self) -> Result<Vec<Option<Deployment>>> {
        let mut deployments = Vec::new();
        for subnet in &self.wanted.subnets {
            deployments.push(self.deployment(&subnet.name).await?);
        }
        Ok(deployments)
    }

    /// Deletes a subnet that the spec lacks, if it is ours, and after it the deployment that proves so.
    async fn collect(&mut self, subnet: &Value) -> Result<()> {
        let (vnet, name) = (&self.wanted.vnet.name, text(&subnet["name"]));
        let Some(deployment) =
            self.deployment(name).await?.filter(|deployment| deployment.subnet(&self.site).is_some())
        else {
            return Ok(());
        };
        if !deployment.matches(subnet) {
            self.pass
                .warn("NotDeleted", format!("subnet {name} is not as our deployment made it, and stays"));
            return Ok(());
        }
        if self.is_listed_anywhere(name).await? {
            return Ok(());
        }
        if self.is_busy || !self.pass.may(&format!("delete subnet {name} and its deployment")) {
            self.is_waiting = true;
            return Ok(());
        }
        self.pass.confirm().await?;
        match self.group.delete(Resource::Subnet(vnet, name)).await {
            Ok(true) => {
                self.is_waiting |= !self.group.delete(Resource::Deployment(&deployment_name(name))).await?
            }
            Ok(false) => self.is_busy = true,
            Err(failure) if failure.has_code("InUseSubnetCannotBeDeleted") => {
                self.pass.warn("SubnetInUse", format!("subnet {name} stays until nothing is attached to it"));
                self.is_waiting = true;
            }
            Err(failure) => return Err(failure),
        }
        Ok(())
    }

    /// Under a `--resource-group` that does not name the cluster, or with a namesake, clusters share a network.
    async fn is_listed_anywhere(&self, name: &str) -> Result<bool> {
        let operator = self.pass.operator;
        for other in operator.kinds.azure_clusters.list(&Scope::default()).await? {
            if self.site.owner.is_some()
                || other.label(NAME).is_some_and(|other| same(other, &self.pass.subject.name))
            {
                let network = network(&other.parse()?)?;
                if same(&network.vnet.name, &self.wanted.vnet.name) && !plan::is_unwanted(name, &network) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// None until the NAT gateway is ready.
    async fn attachments(&self) -> Result<Option<Attachments>> {
        let (subject, names) = (&self.pass.subject, &self.pass.operator.flags.names);
        let mut nat_gateway = None;
        if let Some(name) = subject.named(&names.nat_gateway) {
            let gateway = self.group.get(Resource::NatGateway(&name)).await?.unwrap_or_default();
            if gateway["properties"]["provisioningState"] != "Succeeded" {
                tracing::info!(cluster = %subject.object.key(), "waiting for the NAT gateway {name}");
                return Ok(None);
            }
            nat_gateway = Some(text(&gateway["id"]).to_owned());
        }
        Ok(Some(Attachments {
            nat_gateway,
            route_table: subject.named(&names.route_table),
            security_group: subject.named(&names.security_group),
        }))
    }

    async fn provide(
        mut self,
        existing: &[Value],
        deployments: &[Option<Deployment>],
        attachments: &Attachments,
    ) -> Result<Flow> {
        let mut due = Vec::new();
        let mut subnets = self.pass.subject.body["spec"]["networkSpec"]["subnets"].clone();
        for (position, (wanted, deployment)) in self.wanted.subnets.iter().zip(deployments).enumerate() {
            let name = &wanted.name;
            match plan::step(
                wanted,
                &self.wanted.subnets[..position],
                &self.site,
                existing,
                deployment.as_ref(),
            ) {
                Step::Nothing => {}
                Step::Refuse(why) => self.pass.warn("SubnetRefused", format!("subnet {name:?} {why}")),
                Step::Deploy(cidr) => due.push((position, name, cidr)),
                Step::Redeploy(failed, cidr) => {
                    self.report(name, failed);
                    due.push((position, name, cidr));
                }
                Step::Discard(failed) => {
                    self.report(name, failed);
                    self.is_waiting = true;
                    if self.pass.may(&format!("delete the failed deployment of subnet {name}")) {
                        self.group.delete(Resource::Deployment(&deployment_name(name))).await?;
                    }
                }
                Step::Record(id) if !self.admit_to_storage(id).await? => self.is_waiting = true,
                Step::Record(id) if same(id, &wanted.id) => {}
                Step::Record(id) => subnets[position]["id"] = json!(id),
            }
        }
        self.pass
            .patch_subject("record subnets' IDs in", json!({"spec": {"networkSpec": {"subnets": subnets}}}))
            .await?;
        // They take turns, so that one that keeps failing does not starve the others.
        let (waits, key) = (&self.pass.operator.waits, self.pass.subject.object.key());
        let next = waits.lock().get(&key).map_or(0, |wait| wait.next_subnet);
        due.sort_by_key(|(position, ..)| *position < next);
        for (position, name, cidr) in due.into_iter().filter(|_| !self.is_busy) {
            if self.pass.may(&format!("deploy subnet {name} with {cidr}")) {
                waits.lock().entry(key).or_default().next_subnet = position + 1;
                let body = template::deployment(&self.site, name, cidr, attachments);
                self.group.put(Resource::Deployment(&deployment_name(name)), &body).await?;
                return Ok(Flow::Cancel);
            }
        }
        Ok(if self.is_waiting || self.is_busy { Flow::Wait } else { Flow::Done })
    }

    fn report(&self, subnet: &str, Deployment(failed): &Deployment) {
        let [state, id] =
            ["provisioningState", "correlationId"].map(|field| text(&failed["properties"][field]));
        let why = describe(&failed["properties"]["error"]);
        // Not in the Event, which would then be a new one for each attempt.
        tracing::warn!(subnet, correlation_id = id, "a deployment has failed");
        self.pass.warn("DeploymentFailed", format!("the deployment of subnet {subnet} is {state}: {why}"));
        self.pass.operator.meters.failed();
    }

    /// False while there is no storage account. Machines boot from it, so until then the ID is held back.
    async fn admit_to_storage(&self, subnet: &str) -> Result<bool> {
        let name = self.pass.subject.named(&self.pass.operator.flags.names.storage_account);
        let Some(name) = name.map(|name| name.replace('-', "")) else {
            return Ok(true);
        };
        let Some(account) = self.group.get(Resource::StorageAccount(&name)).await? else {
            tracing::info!(cluster = %self.pass.subject.object.key(), "waiting for the storage account {name}");
            return Ok(false);
        };
        if let Some(patch) = plan::firewall_patch(&account, subnet)
            && self.pass.may(&format!("admit {subnet} to the storage account {name}"))
        {
            self.group.patch(Resource::StorageAccount(&name), &patch).await?;
        }
        Ok(true)
    }
}
