//! Gets and renews the certificates that add-ons ask for. Each add-on's own manager approves them.
//!
//! The Secrets have the names and the form that a stock agent gives them.

use std::sync::Arc;
use std::time::Duration;

use hub_core::api::addon::{Registration, Signed};
use hub_core::membership::{SIGNER, SUBJECT_PREFIX};
use hub_core::records::AddOn;
use hub_core::{Cache, Change, Client, Error, Key, Meta, Next, Reconciler, Result, Runtime, Timestamp};
use serde_json::json;

use crate::Flags;
use crate::identity::{self, Certificate, HubAddress, Request, Subject, Vault, secret_data};

const DRIVER: &str = "csr";
const CHECK_PERIOD: Duration = Duration::from_secs(60);

struct Registrar {
    addons: Cache<AddOn>,
    member: Client,
    hub: Client,
    address: HubAddress,
    cluster: String,
    lifetime: Option<Duration>,
}

/// One certificate that an add-on is to have.
#[derive(Debug, PartialEq)]
struct Wanted {
    secret: String,
    signer: String,
    subject: Subject,
}

pub fn start(runtime: &mut Runtime, addons: &Cache<AddOn>, hub: &Client, flags: &Flags, address: HubAddress) {
    let queue = runtime.queue("addon-certificates");
    addons.on_change(queue.on(|queue, change: &Change<AddOn>| {
        if change.affects(|addon| (&addon.registrations, &addon.namespace, &addon.kube_client_driver)) {
            queue.add_afresh(change.key.clone());
        }
    }));
    let registrar = Registrar {
        addons: addons.clone(),
        member: runtime.client.clone(),
        hub: hub.clone(),
        address,
        cluster: flags.cluster_name.clone(),
        lifetime: flags.certificate_lifetime,
    };
    runtime.control(queue, addons, Arc::new(registrar));
}

fn wanted(registration: &Registration, cluster: &str, addon: &str) -> Option<Wanted> {
    let Signed { signer_name: signer, subject } =
        match (registration.type_.as_str(), &registration.kube_client) {
            ("kubeClient", client) => {
                Signed { signer_name: SIGNER.to_owned(), subject: client.clone().unwrap_or_default().subject }
            }
            ("customSigner", _) => registration.custom_signer.clone()?,
            _ => registration.signed.clone(),
        };
    let group = format!("{SUBJECT_PREFIX}cluster:{cluster}:addon:{addon}");
    let mut subject = Subject {
        user: if subject.user.is_empty() { format!("{group}:agent:{addon}") } else { subject.user },
        groups: subject.groups.into_iter().collect(),
        units: subject.organization_unit.into_iter().chain(subject.organization_units).collect(),
    };
    let secret = match signer.as_str() {
        "" => return None,
        SIGNER => {
            subject.groups.extend(subject.groups.is_empty().then_some(group));
            format!("{addon}-hub-kubeconfig")
        }
        custom => format!("{addon}-{}-client-cert", custom.replace('/', "-")),
    };
    Some(Wanted { secret, signer, subject })
}

impl Reconciler for Registrar {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let Some(cached) = self.addons.get(key).filter(|addon| !addon.meta.deleting) else {
            return Ok(Next::Idle);
        };
        let addon = cached.record()?;
        let all: Vec<_> =
            addon.registrations.iter().filter_map(|each| wanted(each, &self.cluster, &key.name)).collect();
        let meta = self.announce_driver(&cached.meta, addon, &all).await?;
        let mut expiries = Vec::new();
        for wanted in all {
            expiries.push(self.ensure(&key.name, &addon.namespace, wanted).await);
        }
        let is_waiting = expiries.iter().any(|expiry| !matches!(expiry, Ok(Some(_))));
        let condition = match expiries.into_iter().collect::<anyhow::Result<Vec<_>>>() {
            Ok(expiries) if expiries.is_empty() => return Ok(Next::Idle),
            Ok(expiries) => expiries.into_iter().min().flatten().map(identity::rotated),
            Err(error) => Some(identity::rotation_failed(&error)),
        };
        if let Some(condition) = condition {
            self.addons.set_condition(&meta, &addon.conditions, condition).await?;
        }
        if is_waiting {
            return Err(Error::NotYet("a certificate is not issued yet".to_owned()));
        }
        Ok(Next::After(CHECK_PERIOD))
    }
}

impl Registrar {
    /// An add-on's manager waits to be told whether it has to approve a request or to issue a token.
    async fn announce_driver(&self, meta: &Meta, addon: &AddOn, all: &[Wanted]) -> Result<Meta> {
        let mut registrations = addon.registrations.clone();
        for registration in registrations.iter_mut().filter(|each| each.type_ == "kubeClient") {
            DRIVER.clone_into(&mut registration.kube_client.get_or_insert_default().driver);
        }
        let is_told = addon.kube_client_driver == DRIVER && registrations == addon.registrations;
        if is_told || all.iter().all(|wanted| wanted.signer != SIGNER) {
            return Ok(meta.clone());
        }
        self.addons
            .merge_status(meta, json!({"kubeClientDriver": DRIVER, "registrations": registrations}))
            .await
    }

    /// When the certificate expires, or None while its request waits.
    async fn ensure(
        &self,
        addon: &str,
        namespace: &str,
        wanted: Wanted,
    ) -> anyhow::Result<Option<Timestamp>> {
        let Wanted { secret, signer, subject } = wanted;
        let vault = Vault::new(&self.member, Key::within(namespace, &secret), &format!("{secret}-pending"));
        let is_for_hub = signer == SIGNER;
        if let Some(mut data) = vault.issued().await?
            && let Ok(hub) = is_for_hub.then(|| HubAddress::in_secret(&data)).transpose()
            && hub.as_ref().is_none_or(|hub| hub.is_same_hub(&self.address))
            && let Some(stored) = data.get("tls.crt").and_then(|pem| Certificate::read(pem.0.clone()).ok())
            && stored.subject == subject
            && Timestamp::now() < stored.renewal_time()
        {
            if hub.is_some_and(|hub| !hub.has_same_proxy(&self.address)) {
                data.extend(secret_data([("kubeconfig", self.address.mounted_kubeconfig()?)]));
                vault.store(data).await?;
            }
            return Ok(Some(stored.valid_until));
        }
        let (key, _) = vault.pending_key(Default::default()).await?;
        let request = Request {
            cluster: &self.cluster,
            addon: Some(addon),
            signer: &signer,
            subject,
            key,
            lifetime: self.lifetime,
        };
        let Some(issued) = request.poll(&self.hub).await? else { return Ok(None) };
        let kubeconfig = is_for_hub.then(|| self.address.mounted_kubeconfig()).transpose()?;
        let fields = [
            ("tls.crt", issued.pem),
            ("tls.key", request.key.serialize_pem().into()),
            ("cluster-name", self.cluster.clone().into()),
        ];
        vault
            .store(secret_data(fields.into_iter().chain(kubeconfig.map(|text| ("kubeconfig", text)))))
            .await?;
        tracing::info!(addon, secret, valid_until = %issued.valid_until, "add-on certificate stored");
        Ok(Some(issued.valid_until))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn read(registration: Value) -> Option<Wanted> {
        wanted(&serde_json::from_value(registration).unwrap(), "c", "logs")
    }

    #[test]
    fn both_versions_of_a_registration_ask_for_the_same() {
        let for_hub = read(json!({"signerName": SIGNER})).unwrap();
        assert_eq!(for_hub.secret, "logs-hub-kubeconfig");
        assert_eq!(for_hub.subject.user, "system:open-cluster-management:cluster:c:addon:logs:agent:logs");
        assert_eq!(read(json!({"type": "kubeClient"})), Some(for_hub));

        let custom =
            read(json!({"signerName": "a.example/b", "subject": {"organizationUnit": ["u"]}})).unwrap();
        assert_eq!(
            (custom.secret.as_str(), custom.subject.groups.len()),
            ("logs-a.example-b-client-cert", 0)
        );
        let signer = json!({"signerName": "a.example/b", "subject": {"organizationUnits": ["u"]}});
        assert_eq!(read(json!({"type": "customSigner", "customSigner": signer})), Some(custom));
        assert_eq!(read(json!({})), None);
    }
}
