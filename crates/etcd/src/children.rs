//! Bringing one child in line with what was rendered.
//!
//! Whole fields are replaced. A server-side apply would leave what etcd-druid has written beside ours.

use hub_core::api::etcd::Strings;
use hub_core::etcd::{self, COMPONENT_LABEL, MANAGED_BY, PART_OF_LABEL};
use hub_core::quantity::Amount;
use hub_core::{Client, Collection, Dependents, Error, Key, Meta, Object, Refusal, Result, hash};
use k8s_openapi::api::{apps, batch, coordination, core, policy, rbac};
use serde_json::{Value, json};

/// The component of the members' pods.
pub const MEMBER_COMPONENT: &str = "etcd-statefulset";
/// Tells that a field was taken out, which comparing the others cannot.
const RENDERED_ANNOTATION: &str = "fleethub.dev/rendered";

/// Selects the members' pods, and not those of Jobs.
pub fn member_selector(etcd: &str) -> Strings {
    etcd::base_labels(etcd)
        .into_iter()
        .chain([(COMPONENT_LABEL.to_owned(), MEMBER_COMPONENT.to_owned())])
        .collect()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    ServiceAccount,
    Role,
    RoleBinding,
    MemberLease,
    SnapshotLease,
    Budget,
    ClientService,
    PeerService,
    ConfigMap,
    StatefulSet,
    Verifier,
}

pub struct Child {
    pub kind: Kind,
    pub key: Key,
    pub body: Option<Value>,
}

impl Kind {
    /// One of each API kind. The pods come first, since they need the others while they stop.
    pub const IN_ORDER_OF_DELETION: [Self; 9] = [
        Self::StatefulSet,
        Self::Verifier,
        Self::ClientService,
        Self::ConfigMap,
        Self::Budget,
        Self::MemberLease,
        Self::RoleBinding,
        Self::Role,
        Self::ServiceAccount,
    ];

    pub fn component(self) -> &'static str {
        self.names().0
    }

    /// For status.lastErrors.
    pub fn error_code(self) -> &'static str {
        self.names().1
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::ServiceAccount => ("etcd-service-account", "ERR_SYNC_SERVICE_ACCOUNT"),
            Self::Role => ("etcd-role", "ERR_SYNC_ROLE"),
            Self::RoleBinding => ("etcd-role-binding", "ERR_SYNC_ROLE_BINDING"),
            Self::MemberLease => ("etcd-member-lease", "ERR_SYNC_MEMBER_LEASE"),
            Self::SnapshotLease => (etcd::SNAPSHOT_LEASE_COMPONENT, "ERR_SYNC_SNAPSHOT_LEASE"),
            Self::Budget => ("etcd-pdb", "ERR_SYNC_POD_DISRUPTION_BUDGET"),
            Self::ClientService => ("etcd-client-service", "ERR_SYNC_CLIENT_SERVICE"),
            Self::PeerService => ("etcd-peer-service", "ERR_SYNC_PEER_SERVICE"),
            Self::ConfigMap => ("etcd-configmap", "ERR_SYNC_CONFIGMAP"),
            Self::StatefulSet => (MEMBER_COMPONENT, "ERR_SYNC_STATEFULSET"),
            Self::Verifier => ("etcd-verification-job", "ERR_SYNC_VERIFIER"),
        }
    }

    pub fn on(self, client: &Client) -> Collection {
        match self {
            Self::ServiceAccount => client.of::<core::v1::ServiceAccount>(),
            Self::Role => client.of::<rbac::v1::Role>(),
            Self::RoleBinding => client.of::<rbac::v1::RoleBinding>(),
            Self::MemberLease | Self::SnapshotLease => client.of::<coordination::v1::Lease>(),
            Self::Budget => client.of::<policy::v1::PodDisruptionBudget>(),
            Self::ClientService | Self::PeerService => client.of::<core::v1::Service>(),
            Self::ConfigMap => client.of::<core::v1::ConfigMap>(),
            Self::StatefulSet => client.of::<apps::v1::StatefulSet>(),
            Self::Verifier => client.of::<batch::v1::CronJob>(),
        }
    }
}

/// Whether it was made for an Etcd of this name, by us or by any version of etcd-druid.
pub fn belongs_to(object: &Object, etcd: &str) -> bool {
    let mut owners = object.metadata.owner_references.iter().flatten();
    let has = |labels: [(&str, &str); 2]| labels.iter().all(|(key, value)| object.label(key) == Some(value));
    match owners.find(|owner| owner.controller == Some(true)) {
        Some(owner) => ["Etcd", "StatefulSet"].contains(&owner.kind.as_str()) && owner.name == etcd,
        None => has([MANAGED_BY, (PART_OF_LABEL, etcd)]) || has([("name", "etcd"), ("instance", etcd)]),
    }
}

impl Child {
    /// The live object, unless it is someone else's.
    pub async fn find(&self, client: &Client, owner: &Meta) -> Result<Option<Object>> {
        let objects = self.kind.on(client);
        match objects.get(&self.key).await? {
            Some(live) if belongs_to(&live, &owner.key.name) => Ok(Some(live)),
            Some(_) if self.body.is_some() => {
                let why =
                    format!("the {} {} exists, and is not this Etcd's", objects.kind().kind, self.key.name);
                Err(Refusal::new("NameTaken", why).into())
            }
            _ => Ok(None),
        }
    }

    /// Returns whether it wrote anything.
    pub async fn put(&self, client: &Client, owners: &Value, live: Option<Object>) -> Result<bool> {
        let objects = self.kind.on(client);
        let Some(mut wanted) = self.body.clone() else {
            let Some(live) = live.filter(|live| !live.is_deleting()) else { return Ok(false) };
            return objects.delete_any_version(&live.to_meta()).await.map(|_| true);
        };
        wanted["metadata"]["annotations"][RENDERED_ANNOTATION] = json!(hash::of_json(&self.body)[..16]);
        wanted["metadata"]["ownerReferences"] = owners.clone();
        let Some(live) = live else {
            (wanted["apiVersion"], wanted["kind"]) =
                (json!(objects.kind().api_version), json!(objects.kind().kind));
            wanted["metadata"]["name"] = json!(self.key.name);
            return objects.create(self.key.namespace.as_deref(), &wanted).await.map(|_| true);
        };
        let stored: Value = live.parse()?;
        if self.kind == Kind::StatefulSet && !live.is_deleting() {
            if needs_replacing(&wanted["spec"], &stored["spec"]) {
                // Its successor adopts the pods, and replaces them one at a time.
                objects.delete_with(&live.to_meta(), Dependents::Orphan).await?;
                return Err(Error::NotYet(format!("the StatefulSet {} is being replaced", self.key)));
            }
            wanted["spec"]["volumeClaimTemplates"] = stored["spec"]["volumeClaimTemplates"].clone();
        }
        if live.is_deleting() {
            return Err(Error::NotYet(format!(
                "the former {} {} is not gone yet",
                objects.kind().kind,
                self.key
            )));
        }
        if covers(&stored, &wanted) {
            return Ok(false);
        }
        objects
            .set_fields(&live.to_meta(), self.fields(wanted, live.metadata.annotations.unwrap_or_default()))
            .await
            .map(|_| true)
    }

    /// A Lease's spec is never among them.
    fn fields(&self, mut wanted: Value, mut annotations: Strings) -> Vec<(String, Value)> {
        // The user has the say over those of the client Service, also over their removal.
        annotations.retain(|key, _| self.kind != Kind::ClientService && key != etcd::CHARTER_ANNOTATION);
        for (key, value) in annotations {
            wanted["metadata"]["annotations"]
                .as_object_mut()
                .map(|own| own.entry(key).or_insert(json!(value)));
        }
        let mut fields = Vec::new();
        for (name, value) in wanted.as_object().into_iter().flatten() {
            match value.as_object().filter(|_| ["metadata", "spec"].contains(&name.as_str())) {
                Some(inner) => fields
                    .extend(inner.iter().map(|(field, value)| (format!("/{name}/{field}"), value.clone()))),
                None => fields.push((format!("/{name}"), value.clone())),
            }
        }
        fields
    }
}

/// Whether a field differs that a StatefulSet does not let change.
fn needs_replacing(wanted: &Value, stored: &Value) -> bool {
    let capacity =
        |spec: &Value| amount(&spec["volumeClaimTemplates"][0]["spec"]["resources"]["requests"]["storage"]);
    ["selector", "serviceName", "podManagementPolicy"].iter().any(|field| wanted[field] != stored[field])
        || capacity(wanted) != capacity(stored)
}

/// Whether `stored` has all that `wanted` says. The API server adds defaults, and drops what is empty.
fn covers(stored: &Value, wanted: &Value) -> bool {
    match wanted {
        Value::Object(fields) => fields.iter().all(|(name, value)| covers(&stored[name], value)),
        Value::Array(items) => {
            items.len() == stored.as_array().map_or(0, Vec::len)
                && items.iter().enumerate().all(|(at, item)| covers(&stored[at], item))
        }
        _ if stored.is_null() => [Value::Null, json!(false), json!("")].contains(wanted),
        // It also spells a quantity in its own way.
        _ => stored == wanted || amount(stored).is_some_and(|stored| amount(wanted) == Some(stored)),
    }
}

fn amount(quantity: &Value) -> Option<i128> {
    Amount::parse(&quantity.as_str().map_or_else(|| quantity.to_string(), str::to_owned)).map(Amount::nanos)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn defaults_are_no_difference_but_an_edit_is() {
        let wanted = json!({"ports": [{"port": 1}], "none": null, "off": false, "empty": []});
        assert!(covers(&json!({"ports": [{"port": 1, "protocol": "TCP"}], "more": 1}), &wanted));
        assert!(covers(&json!(["1", "500m", "1Gi"]), &json!([1, "0.5", "1024Mi"])));
        for edited in [
            json!({"ports": [{"port": 2}]}),
            json!({"ports": [{"port": 1}, {}]}),
            json!({"ports": [{"port": 1}], "none": 1}),
        ] {
            assert!(!covers(&edited, &wanted), "{edited}");
        }
    }

    #[test]
    fn a_charter_is_withdrawn_and_others_annotations_stay() {
        let child = Child { kind: Kind::StatefulSet, key: Key::named(""), body: None };
        let stored = [etcd::CHARTER_ANNOTATION, "theirs"].map(|key| (key.to_owned(), String::new()));
        assert_eq!(
            child.fields(json!({"metadata": {"annotations": {}}}), stored.into()),
            [("/metadata/annotations".to_owned(), json!({"theirs": ""}))]
        );
    }
}
