//! Repeats what an add-on says at one API version in the fields of the other, as a conversion webhook would.
//!
//! Stock agents read v1alpha1 up to 1.2 and v1beta1 from 1.3, whichever version an add-on's manager writes.

use std::sync::Arc;

use hub_core::api::addon::{KubeClient, Registration, Signed, Subject};
use hub_core::membership::SIGNER;
use hub_core::records::AddOn;
use hub_core::{Cache, Key, Next, Reconciler, Result, Runtime};
use serde_json::{Value, json};

use crate::Caches;

struct Converter(Cache<AddOn>);

pub fn start(runtime: &mut Runtime, caches: &Caches) {
    let queue = runtime.queue("addon-versions");
    caches.addons.on_change(queue.on_own_change());
    runtime.control(queue, &caches.addons, Arc::new(Converter(caches.addons.clone())));
}

impl Reconciler for Converter {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let Some(cached) = self.0.get(key) else { return Ok(Next::Idle) };
        let (mut meta, addon) = (cached.meta.clone(), cached.record()?);
        if !addon.annotation_edits.is_empty() {
            let annotations = Value::from_iter(addon.annotation_edits.clone());
            meta = self.0.merge(&meta, json!({"metadata": {"annotations": annotations}})).await?;
        }
        let clients = addon.registrations.iter().filter_map(|each| Some(&each.kube_client.as_ref()?.driver));
        let driver = [&addon.kube_client_driver].into_iter().chain(clients).find(|driver| !driver.is_empty());
        let driver = driver.map_or("", String::as_str);
        let registrations: Vec<_> =
            addon.registrations.iter().map(|each| in_both_forms(each.clone(), driver)).collect();
        if registrations != addon.registrations || driver != addon.kube_client_driver {
            let driver = Some(driver).filter(|driver| !driver.is_empty());
            self.0
                .merge_status(&meta, json!({"registrations": registrations, "kubeClientDriver": driver}))
                .await?;
        }
        Ok(Next::Idle)
    }
}

/// A writer replaces the whole list, so an entry has either one form or both, and those agree.
fn in_both_forms(mut registration: Registration, driver: &str) -> Registration {
    let Registration { signed, type_, kube_client, custom_signer } = &mut registration;
    let swap_units = |subject: &Subject| Subject {
        organization_unit: subject.organization_units.clone(),
        organization_units: subject.organization_unit.clone(),
        ..subject.clone()
    };
    match (type_.as_str(), signed.signer_name.as_str()) {
        ("", "") => {}
        ("", SIGNER) => {
            "kubeClient".clone_into(type_);
            *kube_client = Some(KubeClient { driver: String::new(), subject: swap_units(&signed.subject) });
        }
        ("", _) => {
            "customSigner".clone_into(type_);
            *custom_signer = Some(Signed { subject: swap_units(&signed.subject), ..signed.clone() });
        }
        ("kubeClient", "") => {
            let subject = kube_client.as_ref().map(|client| swap_units(&client.subject)).unwrap_or_default();
            *signed = Signed { signer_name: SIGNER.to_owned(), subject };
        }
        (_, "") => {
            let custom = custom_signer.clone().unwrap_or_default();
            *signed = Signed { subject: swap_units(&custom.subject), ..custom };
        }
        _ => {}
    }
    if let Some(client) = kube_client.as_mut().filter(|client| client.driver.is_empty()) {
        driver.clone_into(&mut client.driver);
    }
    registration
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn either_form_gives_both_and_then_stays() {
        let convert =
            |entry: &Value| json!(in_both_forms(serde_json::from_value(entry.clone()).unwrap(), "csr"));
        let pairs = [
            (
                json!({"signerName": SIGNER, "subject": {"user": "u"}}),
                json!({"type": "kubeClient", "kubeClient": {"driver": "csr", "subject": {"user": "u"}}}),
            ),
            (
                json!({"signerName": "a.example/b", "subject": {"organizationUnit": ["x"]}}),
                json!({"type": "customSigner", "customSigner": {"signerName": "a.example/b", "subject": {"organizationUnits": ["x"]}}}),
            ),
        ];
        for (alpha, beta) in pairs {
            let both: Value =
                [&alpha, &beta].into_iter().flat_map(|form| form.as_object().unwrap().clone()).collect();
            assert_eq!([&alpha, &beta, &both].map(convert), [both.clone(), both.clone(), both]);
        }
    }
}
