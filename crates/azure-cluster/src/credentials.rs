//! The one way to find an organisation's service principal.

use hub_core::{Key, Object, Refusal, Scope};
use k8s_openapi::api::core::v1::Secret;

use crate::Operator;
use crate::failure::{Failure, Result};
use crate::subject::{ORGANIZATION, label};

const DEFAULT_NAME: &str = "credential-default";
const DEFAULT_PARTNER: &str = "37f13270-5c7a-56ff-9211-8426baaeaabd";
const SINGLE_TENANT: &str = "giantswarm.io/single-tenant-service-principal";

/// It has no `Debug`, so that it cannot reach a log.
#[derive(Clone, PartialEq)]
pub struct Credentials {
    pub key: Key,
    pub organization: String,
    pub client_id: String,
    /// None for a workload identity.
    pub client_secret: Option<String>,
    pub tenant: String,
    pub subscription: String,
    pub partner: String,
    pub is_single_tenant: bool,
}

impl Credentials {
    fn read(secret: &Object, may_federate: bool) -> Result<Self, Refusal> {
        let invalid =
            |why: &str| Refusal::new("InvalidCredentials", format!("Secret {} {why}", secret.key()));
        let data = secret.parse::<Secret>().map_err(|_| invalid("cannot be read"))?.data.unwrap_or_default();
        let optional = |name: &str| {
            let text = std::str::from_utf8(&data.get(&format!("azure.azureoperator.{name}"))?.0).ok()?;
            Some(text.trim().to_owned()).filter(|text| !text.is_empty())
        };
        let required =
            |name: &str| optional(name).ok_or_else(|| invalid(&format!("lacks azure.azureoperator.{name}")));
        Ok(Self {
            key: secret.key(),
            organization: label(secret, ORGANIZATION).to_owned(),
            client_id: required("clientid")?,
            client_secret: if may_federate {
                optional("clientsecret")
            } else {
                Some(required("clientsecret")?)
            },
            tenant: required("tenantid")?,
            subscription: required("subscriptionid")?,
            partner: optional("partnerid").unwrap_or_else(|| DEFAULT_PARTNER.to_owned()),
            is_single_tenant: secret.label(SINGLE_TENANT).is_some(),
        })
    }

    /// The tenants to get a token from, the primary one first.
    pub fn tenants<'a>(&'a self, home: Option<&'a str>) -> Vec<&'a str> {
        let home = home.filter(|home| {
            !home.is_empty() && !self.is_single_tenant && !home.eq_ignore_ascii_case(&self.tenant)
        });
        home.into_iter().chain([self.tenant.as_str()]).collect()
    }
}

impl Operator {
    /// Read anew each time, so that a rotation is noticed. `owner` is an AzureCluster or a Cluster.
    pub async fn credentials_of(&self, owner: &Object) -> Result<Credentials> {
        let (shared, organization) = (&self.flags.credential_namespace, label(owner, ORGANIZATION));
        let secret = match self.own_secret(owner, organization).await? {
            Some(secret) => secret,
            None => {
                let key = Key::within(shared, DEFAULT_NAME);
                self.kinds
                    .secrets
                    .get(&key)
                    .await?
                    .ok_or_else(|| Failure::Missing(format!("Secret {key}")))?
            }
        };
        // Or whoever can write a Secret anywhere could act as any identity that trusts this pod.
        let may_federate = self.flags.azure.azure_federated_token_file.is_some()
            && secret.metadata.namespace.as_ref() == Some(shared);
        Ok(Credentials::read(&secret, may_federate)?)
    }

    async fn own_secret(&self, owner: &Object, organization: &str) -> Result<Option<Object>> {
        if organization.is_empty() {
            return Ok(None);
        }
        let own = owner.metadata.namespace.clone().unwrap_or_default();
        let mut places = vec![
            own,
            format!("org-{}", organization.to_lowercase()),
            self.flags.credential_namespace.clone(),
        ];
        places.dedup();
        for place in places {
            let selector = Some(format!("app=credentiald,{ORGANIZATION}={organization}"));
            let listed = self.kinds.secrets.list(&Scope { selector, ..Scope::namespace(&place) }).await?;
            if let Some(secret) = only_one(listed)? {
                return Ok(Some(secret));
            }
        }
        Ok(None)
    }
}

fn only_one(mut secrets: Vec<Object>) -> Result<Option<Object>, Refusal> {
    secrets.retain(|secret| secret.name() != DEFAULT_NAME);
    if let [one, other, ..] = secrets.as_slice() {
        let why = format!("the Secrets {} and {} are both this organisation's", one.key(), other.key());
        return Err(Refusal::new("AmbiguousCredentials", why));
    }
    Ok(secrets.pop())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::subject::object;

    /// Each value is `T`.
    fn secret(name: &str, labels: Value, keys: &[&str]) -> Object {
        let data = Value::from_iter(keys.iter().map(|key| (format!("azure.azureoperator.{key}"), "VA==")));
        object(json!({"metadata": {"name": name, "labels": labels}, "data": data}))
    }

    const KEYS: [&str; 4] = ["clientid", "tenantid", "subscriptionid", "clientsecret"];

    #[test]
    fn the_home_tenant_is_primary_unless_the_secret_is_single_tenant() {
        let read = |labels| Credentials::read(&secret("s", labels, &KEYS), false).unwrap();
        let (plain, single) = (read(json!({})), read(json!({SINGLE_TENANT: ""})));
        assert_eq!(plain.tenants(Some("H")), ["H", "T"]);
        assert_eq!([single.tenants(Some("H")), plain.tenants(Some("t")), plain.tenants(None)], [["T"]; 3]);
    }

    #[test]
    fn only_a_workload_identity_may_lack_the_client_secret() {
        let partial = secret("s", json!({}), &KEYS[..3]);
        assert_eq!(
            Credentials::read(&partial, false).err().unwrap().message,
            "Secret s lacks azure.azureoperator.clientsecret"
        );
        assert!(Credentials::read(&partial, true).unwrap().client_secret.is_none());
    }

    #[test]
    fn the_default_is_nobodys_own_and_two_are_too_many() {
        let pick = |names: &[&str]| {
            only_one(names.iter().map(|name| secret(name, json!({}), &[])).collect())
                .map(|one| one.map(|one| one.name().to_owned()))
        };
        assert_eq!((pick(&[DEFAULT_NAME]), pick(&[DEFAULT_NAME, "a"])), (Ok(None), Ok(Some("a".to_owned()))));
        assert_eq!(pick(&["a", "b"]).unwrap_err().reason, "AmbiguousCredentials");
    }
}
