//! The resources of one resource group.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use reqwest::{Method, Url};
use serde_json::Value;

use super::answer::{Answer, Monitor, malformed};
use super::tokens::Session;
use super::{Cloud, below};
use crate::failure::Result;

/// How long one pass follows an operation.
const PATIENCE: Duration = Duration::from_secs(60);
const POLL_PAUSE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub enum Resource<'a> {
    Deployments,
    Deployment(&'a str),
    /// Of this virtual network.
    Subnets(&'a str),
    Subnet(&'a str, &'a str),
    Peering(&'a str, &'a str),
    NatGateway(&'a str),
    StorageAccount(&'a str),
}

impl<'a> Resource<'a> {
    /// Its `api_service` in metrics, its API version, and its path below the group's `providers`.
    fn address(self) -> (&'static str, &'static str, Vec<&'a str>) {
        let network =
            |service, path: &[&'a str]| (service, "2019-11-01", [&["Microsoft.Network"], path].concat());
        match self {
            Self::Deployments => ("deployments", "2019-05-01", vec!["Microsoft.Resources", "deployments"]),
            Self::Deployment(name) => {
                ("deployments", "2019-05-01", vec!["Microsoft.Resources", "deployments", name])
            }
            Self::Subnets(vnet) => network("subnets", &["virtualNetworks", vnet, "subnets"]),
            Self::Subnet(vnet, name) => network("subnets", &["virtualNetworks", vnet, "subnets", name]),
            Self::Peering(vnet, name) => {
                network("vnet_peerings", &["virtualNetworks", vnet, "virtualNetworkPeerings", name])
            }
            Self::NatGateway(name) => network("nat_gateways", &["natGateways", name]),
            Self::StorageAccount(name) => {
                ("storage_accounts", "2019-04-01", vec!["Microsoft.Storage", "storageAccounts", name])
            }
        }
    }
}

pub struct Group<'a> {
    cloud: &'a Cloud,
    session: Arc<Session>,
    name: String,
}

impl<'a> Group<'a> {
    pub(super) fn new(cloud: &'a Cloud, session: Arc<Session>, name: String) -> Self {
        Self { cloud, session, name }
    }

    /// None if it, or what holds it, does not exist.
    pub async fn get(&self, resource: Resource<'_>) -> Result<Option<Value>> {
        let answer = self.call(Method::GET, resource, None).await?;
        if answer.is_absent() {
            return Ok(None);
        }
        Some(answer.success()?.body)
            .filter(Value::is_object)
            .map(Some)
            .ok_or_else(|| malformed("it is no JSON object"))
    }

    /// Every page, or a failure.
    pub async fn list(&self, resources: Resource<'_>) -> Result<Option<Vec<Value>>> {
        let Some(mut page) = self.get(resources).await? else {
            return Ok(None);
        };
        let (mut items, mut followed) = (Vec::new(), HashSet::new());
        loop {
            items.append(
                page.get_mut("value")
                    .and_then(Value::as_array_mut)
                    .ok_or_else(|| malformed("a page has no value"))?,
            );
            let Some(link) = page["nextLink"].as_str().filter(|link| !link.is_empty()) else {
                return Ok(Some(items));
            };
            let link = link.parse().ok().filter(|link: &Url| followed.insert(link.clone()));
            let link = link.ok_or_else(|| malformed("a page links to no further one"))?;
            page = self.follow(resources, &link).await?.success()?.body;
        }
    }

    /// Starts a deployment. Its state tells a later pass how that went.
    pub async fn put(&self, resource: Resource<'_>, body: &Value) -> Result<()> {
        self.call(Method::PUT, resource, Some(body)).await?.success().map(drop)
    }

    pub async fn patch(&self, resource: Resource<'_>, body: &Value) -> Result<()> {
        self.call(Method::PATCH, resource, Some(body)).await?.success().map(drop)
    }

    /// Whether it is gone. If not, Azure is still at it.
    pub async fn delete(&self, resource: Resource<'_>) -> Result<bool> {
        let (mut answer, began) = (self.call(Method::DELETE, resource, None).await?, Instant::now());
        if answer.is_absent() {
            return Ok(true);
        }
        answer = answer.success()?;
        let Some(monitor) = answer.monitor()? else {
            return Ok(true);
        };
        let (Monitor::Status(url) | Monitor::Location(url)) = &monitor;
        loop {
            let pause = answer.retry_after(SystemTime::now()).unwrap_or(POLL_PAUSE);
            if began.elapsed().saturating_add(pause) > PATIENCE {
                return Ok(false);
            }
            tokio::time::sleep(pause).await;
            answer = self.follow(resource, url).await?;
            if answer.ends(&monitor)? {
                return Ok(true);
            }
        }
    }

    async fn follow(&self, resource: Resource<'_>, link: &Url) -> Result<Answer> {
        self.cloud.call(&self.session, resource.address().0, Method::GET, link, None).await
    }

    async fn call(&self, method: Method, resource: Resource<'_>, body: Option<&Value>) -> Result<Answer> {
        let (service, version, path) = resource.address();
        let groups = if service == "deployments" { "resourcegroups" } else { "resourceGroups" };
        let start =
            ["subscriptions", &self.session.credentials.subscription, groups, &self.name, "providers"];
        let mut url = below(&self.cloud.connection.azure_arm_endpoint, &[&start[..], &path].concat())?;
        url.set_query(Some(&format!("api-version={version}")));
        self.cloud.call(&self.session, service, method, &url, body).await
    }
}
