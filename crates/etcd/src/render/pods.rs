//! The StatefulSet, and the CronJob that verifies the backups.

use hub_core::api::etcd::{Backup, Resources, Size, Span, Strings, Tls};
use hub_core::etcd::pods::{self, Parts, PodKit};
use hub_core::etcd::{self, CHARTER_ANNOTATION};
use hub_core::{Refusal, Schedule, hash};
use serde::Serialize;
use serde_json::{Value, json};

use super::config::{CLIENT_TLS, DATA_DIR, PEER_TLS, VOLUME, security};
use super::{Blueprint, claim_template, client_service, is_templates_only, scheme};
use crate::children::{Kind, MEMBER_COMPONENT};
use crate::custodian::VERIFICATION_DEADLINE;

pub const PEER_AUTHORITY_VOLUME: &str = "etcd-peer-ca";
pub const PROGRAMS_VOLUME: &str = "programs";
/// It has no etcd program.
pub const WRAPPER_IMAGE: &str = "etcd-wrapper";
const WEB_TLS: &str = "/var/etcdbr/ssl";
/// Where our program is put, for the containers that run in etcd's image.
const PROGRAMS: &str = "/var/etcd/bin";

impl Blueprint<'_> {
    pub(super) fn stateful_set(&self, config: &Strings) -> Result<Value, Refusal> {
        let (name, spec, shape) = (self.name(), self.spec(), self.shape);
        let labels = Strings::from_iter(spec.labels.clone().into_iter().chain(etcd::labels(
            name,
            MEMBER_COMPONENT,
            name,
        )));
        let mut annotations = spec.annotations.clone().unwrap_or_default();
        annotations.insert("checksum/etcd-configmap".to_owned(), hash::of_json(config));
        let storage = spec.storage_capacity.clone().unwrap_or(Size::of("16Gi"));
        let claim = json!({
            "metadata": {"name": claim_template(name, spec)},
            "spec": {
                "accessModes": ["ReadWriteOnce"],
                "storageClassName": spec.storage_class.as_ref().filter(|class| !class.is_empty()),
                "resources": {"requests": {"storage": storage}},
            },
        });
        let charter =
            shape.charter.iter().map(|charter| (CHARTER_ANNOTATION.to_owned(), json!(charter).to_string()));
        Ok(json!({
            "metadata": {"annotations": Strings::from_iter(charter)},
            "spec": {
                "replicas": shape.replicas,
                "ordinals": (shape.first_ordinal > 0).then(|| json!({"start": shape.first_ordinal})),
                "serviceName": self.peer_service(),
                "podManagementPolicy": "Parallel",
                "updateStrategy": {"type": "RollingUpdate"},
                "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Retain", "whenScaled": "Retain"},
                "selector": {"matchLabels": etcd::base_labels(name)},
                "volumeClaimTemplates": [claim],
                "template": {"metadata": {"labels": labels, "annotations": annotations}, "spec": self.member_pod()?},
            },
        }))
    }

    /// It does not depend on the number of members, so that growing restarts no pod by itself.
    fn member_pod(&self) -> Result<Value, Refusal> {
        let (spec, supervisor, sidecar) = (self.spec(), self.supervisor(), self.sidecar()?);
        let port = |name, number| json!({"name": name, "protocol": "TCP", "containerPort": number});
        let resources = |stated: &Option<Resources>| Resources::or_requests(stated.as_ref(), "50m", "128Mi");

        let mut pod =
            self.pod_in_etcds_image("etcd", supervisor, resources(&spec.etcd.resources), &[&sidecar]);
        let mut etcd = pod["containers"][0].take();
        etcd["ports"] =
            json!([port("server", spec.etcd.peer_port()), port("client", spec.etcd.client_port())]);
        etcd["readinessProbe"] = json!({
            "httpGet": {"path": "/readyz", "port": spec.etcd.probe_port(), "scheme": scheme(&spec.backup.tls).to_uppercase()},
            "initialDelaySeconds": 15,
            "periodSeconds": 5,
            "timeoutSeconds": 5,
            "failureThreshold": 5,
        });
        let mut backup = self.kit().container("backup-restore", &sidecar, resources(&spec.backup.resources));
        backup["ports"] = json!([port("backuprestore", spec.backup.port())]);

        let constraints = spec.scheduling_constraints.clone().unwrap_or_default();
        pod["containers"] = json!([etcd, backup]);
        pod["hostAliases"] = json!([{"ip": "127.0.0.1", "hostnames": [self.local_host()]}]);
        pod["shareProcessNamespace"] = json!(true);
        pod["priorityClassName"] = json!(spec.priority_class_name);
        pod["affinity"] = json!(constraints.affinity);
        pod["topologySpreadConstraints"] = json!(constraints.topology_spread_constraints);
        Ok(pod)
    }

    /// An init container brings our program along. The volumes of `others` are added too.
    fn pod_in_etcds_image(&self, name: &str, parts: Parts, resources: Value, others: &[&Parts]) -> Value {
        let with_programs = |parts: Parts| parts.mount(PROGRAMS_VOLUME, PROGRAMS, json!({"emptyDir": {}}));
        let parts =
            with_programs(parts).variable("SSL_CERT_FILE", &format!("{PROGRAMS}/ca-certificates.crt"));
        let mut pod = self.kit().pod(&[&[&parts], others].concat());
        let install =
            self.kit().init_container("install", &with_programs(Parts::bare(&["install", PROGRAMS])));
        pod["initContainers"].as_array_mut().into_iter().for_each(|all| all.push(install.clone()));

        let image =
            pods::usable_image(&self.spec().etcd.image, WRAPPER_IMAGE).unwrap_or(&self.flags.etcd_image);
        let mut container = self.kit().container(name, &parts, resources);
        container["image"] = json!(image);
        container["command"] = json!([format!("{PROGRAMS}/hub-etcd-backup")]);
        pod["containers"] = json!([container]);
        pod["serviceAccountName"] = json!((!is_templates_only(self.cluster)).then(|| self.name()));
        pod
    }

    /// What both containers of a member need.
    fn member_parts(&self, command: &str, port: u16) -> Parts {
        let (spec, etcd) = (self.spec(), &self.spec().etcd);
        let timeout = spec.backup.leader_election.clone().unwrap_or_default().etcd_connection_timeout;
        let mut parts = Parts::command(command)
            .mount(claim_template(self.name(), spec), VOLUME, Value::Null)
            .flag("endpoints", self.client_url(&self.local_host()))
            .duration("etcd-connection-timeout", Span::or_seconds(&timeout, 5))
            .flag("server-port", port);
        if !is_templates_only(self.cluster) {
            parts = parts
                .flag("etcd-name", self.name())
                .expanded_flag("member-name", &etcd::member_name(spec, "$(POD_NAME)"));
        }
        if let Some(tls) = &etcd.client_url_tls {
            parts = mount_tls(parts, tls, CLIENT_TLS, ["etcd-ca", "etcd-server-tls"])
                .secret(
                    "etcd-client-tls",
                    &format!("{CLIENT_TLS}/client"),
                    &tls.client.as_ref().unwrap_or(&tls.server).name,
                )
                .flag("cacert", security(tls, CLIENT_TLS).trusted_ca_file)
                .flag("cert", format!("{CLIENT_TLS}/client/tls.crt"))
                .flag("key", format!("{CLIENT_TLS}/client/tls.key"));
        }
        if let Some(tls) = &spec.backup.tls {
            let files = security(tls, WEB_TLS);
            parts = mount_tls(parts, tls, WEB_TLS, ["backup-restore-ca", "backup-restore-server-tls"])
                .flag("server-cert", files.cert_file)
                .flag("server-key", files.key_file);
        }
        match self.site {
            Some(site) => parts.store(site),
            None => parts.switch("no-store"),
        }
    }

    fn supervisor(&self) -> Parts {
        let etcd = &self.spec().etcd;
        let service = self.client_url(&format!("{}.{}.svc", client_service(self.name()), self.namespace()));
        let existing = self.existing_cluster().into_iter().flat_map(|existing| &existing.client_endpoints);
        let endpoints = Vec::from_iter(existing.cloned().chain([service]));
        let parts = self
            .member_parts("supervise", etcd.probe_port())
            .mount(
                "etcd-config-file",
                "/var/etcd/config",
                json!({"configMap": {"name": self.config_map(), "defaultMode": 0o640}}),
            )
            .flag("incarnation", self.shape.incarnation)
            .flag("join-endpoints", endpoints.join(","));
        let peers = etcd.peer_url_tls.iter();
        peers.fold(parts, |parts, peers| {
            mount_tls(parts, &peers.tls, PEER_TLS, [PEER_AUTHORITY_VOLUME, "etcd-peer-server-tls"])
        })
    }

    fn sidecar(&self) -> Result<Parts, Refusal> {
        let (etcd, backup) = (&self.spec().etcd, &self.spec().backup);
        let defragmentation = etcd.defragmentation_schedule.as_deref().unwrap_or("0 0 */3 * *");
        let reelection = backup.leader_election.clone().unwrap_or_default().reelection_period;
        let parts = self
            .member_parts("sidecar", backup.port())
            .flag("data-dir", DATA_DIR)
            .optional_flag(
                "server-cacert",
                backup.tls.as_ref().map(|tls| security(tls, WEB_TLS).trusted_ca_file),
            )
            .duration("k8s-heartbeat-duration", Span::or_seconds(&etcd.heartbeat_duration, 10))
            .duration("reelection-period", Span::or_seconds(&reelection, 5))
            .flag("defragmentation-schedule", checked(defragmentation, "defragmentationSchedule")?)
            .duration("etcd-defrag-timeout", Span::or_seconds(&etcd.etcd_defrag_timeout, 900));
        if self.site.is_some() { snapshotting(parts, backup) } else { Ok(parts) }
    }

    pub(super) fn verifier(&self) -> Result<Option<Value>, Refusal> {
        let spec = self.spec();
        let (Some(verification), Some(site)) = (&spec.backup.verification, self.site) else {
            return Ok(None);
        };
        let parts = Parts::command("verify").switch("start-etcd").flag("etcd-name", self.name()).store(site);
        let resources = Resources::or_requests(verification.resources.as_ref(), "100m", "256Mi");
        let mut pod = self.pod_in_etcds_image("verify", parts, resources, &[]);
        pod["restartPolicy"] = json!("Never");
        let labels = etcd::labels(self.name(), Kind::Verifier.component(), &self.verifier_name());
        let metadata = pods::job_pod_metadata(&spec.labels, spec.annotations.as_ref(), labels);
        Ok(Some(json!({"spec": {
            "schedule": checked(&verification.schedule, "verification.schedule")?,
            "timeZone": "Etc/UTC",
            "suspend": spec.replicas == 0,
            "concurrencyPolicy": "Forbid",
            "successfulJobsHistoryLimit": 1,
            "failedJobsHistoryLimit": 1,
            "jobTemplate": {"spec": {
                "backoffLimit": 1,
                "activeDeadlineSeconds": VERIFICATION_DEADLINE.as_secs(),
                "template": {"metadata": metadata, "spec": pod},
            }},
        }})))
    }

    fn kit(&self) -> PodKit<'_> {
        PodKit::new(&self.flags.backup, Some(self.spec()))
    }

    /// Existing server certificates have this name.
    fn local_host(&self) -> String {
        format!("{}-local", self.name())
    }

    fn client_url(&self, host: &str) -> String {
        format!("{}://{host}:{}", scheme(&self.spec().etcd.client_url_tls), self.spec().etcd.client_port())
    }
}

fn mount_tls(parts: Parts, tls: &Tls, folder: &str, [authority, server]: [&str; 2]) -> Parts {
    let parts = parts.secret(authority, &format!("{folder}/ca"), &tls.authority.secret.name);
    parts.secret(server, &format!("{folder}/server"), &tls.server.name)
}

fn snapshotting(parts: Parts, backup: &Backup) -> Result<Parts, Refusal> {
    let (compression, limit) =
        (backup.compression.clone().unwrap_or_default(), backup.delta_snapshot_memory_limit.clone());
    Ok(parts
        .flag("schedule", checked(backup.full_schedule(), "fullSnapshotSchedule")?)
        .duration("etcd-snapshot-timeout", backup.snapshot_timeout())
        .duration("delta-snapshot-period", backup.delta_period().unwrap_or_default())
        .flag(
            "delta-snapshot-memory-limit",
            limit.unwrap_or(Size::of("100Mi")).bytes("deltaSnapshotMemoryLimit")?,
        )
        .duration(
            "delta-snapshot-retention-period",
            Span::or_seconds(&backup.delta_snapshot_retention_period, 0),
        )
        .flag("garbage-collection-policy", word(backup.garbage_collection_policy.unwrap_or_default()))
        .flag("max-backups", backup.max_backups.unwrap_or(7))
        .duration("garbage-collection-period", Span::or_seconds(&backup.garbage_collection_period, 60))
        .flag("compress-snapshots", compression.enabled.unwrap_or(true))
        .flag("compression-policy", word(compression.policy.unwrap_or_default())))
}

/// A sidecar that refused it would take its pod out of the Service.
fn checked<'a>(schedule: &'a str, field: &str) -> Result<&'a str, Refusal> {
    schedule
        .parse::<Schedule>()
        .map(|_| schedule)
        .map_err(|why| Refusal::new("InvalidSpec", format!("{field}: {why}")))
}

/// A choice as the API spells it.
fn word(choice: impl Serialize) -> String {
    json!(choice).as_str().unwrap_or_default().to_owned()
}
