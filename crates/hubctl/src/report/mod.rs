//! `hubctl report`

mod redact;

use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use flate2::Compression;
use flate2::write::GzEncoder;
use hub_core::api::crds;
use hub_core::membership::{CLUSTER_LABEL, LEASE_NAME};
use hub_core::{Collection, Discovery, Object, Scope, Timestamp, VERSION};
use k8s_openapi::api::admissionregistration::v1::{
    ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding,
};
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::certificates::v1::CertificateSigningRequest;
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::api::core::v1::{Event, Pod};
use serde_json::{Value, json};

use crate::{Hub, check, output};

const LOG_LINES: u32 = 5000;

#[derive(Args)]
pub struct Flags {
    /// The archive to write, which must not exist. Without it, fleethub-report-TIME.tar.gz
    #[arg(short, long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Leave out the controllers' logs
    #[arg(long)]
    no_logs: bool,
}

struct Report {
    archive: tar::Builder<GzEncoder<File>>,
    /// What could not be read. A report on a broken hub is the one that matters.
    gaps: Vec<String>,
}

pub async fn run(hub: &Hub, flags: Flags) -> anyhow::Result<()> {
    let findings = check::findings(hub, true).await?;
    let path = flags.file.unwrap_or_else(|| {
        format!("fleethub-report-{}.tar.gz", Timestamp::now().strftime("%Y%m%d-%H%M%S")).into()
    });
    let file = File::options().write(true).create_new(true).mode(0o600).open(&path);
    let file = file.with_context(|| format!("cannot create {}", path.display()))?;
    let mut report =
        Report { archive: tar::Builder::new(GzEncoder::new(file, Compression::default())), gaps: Vec::new() };
    let written = async {
        report.add(
            "check.json",
            &format!("{:#}\n", json!({"hubctl": VERSION, "time": Timestamp::now(), "findings": findings})),
        )?;
        report.gather(hub, !flags.no_logs).await?;
        report.finish()
    };
    // Half an archive would pass for a whole one.
    let gaps = written.await.inspect_err(|_| drop(std::fs::remove_file(&path)));
    let gaps = gaps.with_context(|| format!("cannot write {}", path.display()))?;
    if gaps > 0 {
        eprintln!("{gaps} parts could not be read; gaps.txt in the archive lists them.");
    }
    eprintln!("It holds names, labels, addresses and messages. Look through it before you share it.");
    output::print(&path.display().to_string())
}

impl Report {
    async fn gather(&mut self, hub: &Hub, with_logs: bool) -> anyhow::Result<()> {
        let (client, catalog) = (&hub.client, Discovery::new(&hub.client).await?.catalog());
        for crd in crds::hub().into_iter().chain(crds::legacy()) {
            let Some(served) = catalog.find_kind(&crd.spec.group, &crd.spec.names.kind) else { continue };
            let live = client.collection(served.resource.clone());
            // These are large, and all of that would be taken out again.
            let live =
                if crd.spec.names.kind.ends_with("ResourceSnapshot") { live.metadata_only() } else { live };
            self.add_all("objects", &live, &Scope::default(), |_| true).await?;
        }
        let is_ours = |object: &Value| {
            object["metadata"]["name"].as_str().is_some_and(|name| name.ends_with(".fleethub.dev"))
        };
        for live in
            [client.of::<ValidatingAdmissionPolicy>(), client.of::<ValidatingAdmissionPolicyBinding>()]
        {
            self.add_all("objects", &live, &Scope::default(), is_ours).await?;
        }
        self.add_all(
            "objects",
            &client.of::<CertificateSigningRequest>(),
            &Scope::with_label(CLUSTER_LABEL),
            |_| true,
        )
        .await?;
        self.add_all("objects", &client.of::<Lease>(), &Scope::name(LEASE_NAME), |_| true).await?;
        let concerns_hub = |event: &Value| {
            event["metadata"]["namespace"] == *hub.namespace
                || event["reportingComponent"].as_str().is_some_and(|by| by.starts_with("fleethub.dev/"))
        };
        self.add_all("objects", &client.of::<Event>(), &Scope::default(), concerns_hub).await?;

        let own = hub.installation();
        self.add_all("controllers", &client.of::<Deployment>(), &own, |_| true).await?;
        self.add_all("controllers", &client.of::<Lease>(), &own, |_| true).await?;
        for pod in self
            .add_all("controllers", &client.of::<Pod>(), &own, |_| true)
            .await?
            .iter()
            .filter(|_| with_logs)
        {
            self.add_logs(hub, pod).await?;
        }
        Ok(())
    }

    async fn add_all(
        &mut self,
        folder: &str,
        live: &Collection,
        scope: &Scope,
        is_wanted: impl Fn(&Value) -> bool,
    ) -> anyhow::Result<Vec<Object>> {
        let kind = live.kind();
        let name =
            format!("{folder}/{}.json", format!("{}.{}", kind.plural, kind.group).trim_end_matches('.'));
        let listed = live.list(scope).await.inspect_err(|error| self.gaps.push(format!("{name}: {error}")));
        let Ok(objects) = listed else { return Ok(Vec::new()) };
        let mut lines = Vec::new();
        for object in &objects {
            match output::document(object) {
                Ok(mut document) if is_wanted(&document) => {
                    redact::redact(&kind.kind, &mut document);
                    lines.push(document.to_string());
                }
                Ok(_) => {}
                Err(_) => self.gaps.push(format!("{name}: {} is unreadable", object.key())),
            }
        }
        self.add(&name, &format!("[\n{}\n]\n", lines.join(",\n")))?;
        Ok(objects)
    }

    async fn add_logs(&mut self, hub: &Hub, pod: &Object) -> anyhow::Result<()> {
        let whole: Value = pod.parse()?;
        let mut statuses = whole["status"]["containerStatuses"].as_array().into_iter().flatten();
        let container = pod.label("app.kubernetes.io/name").unwrap_or_default();
        let has_restarted = statuses.any(|status| status["name"] == container && status["restartCount"] != 0);
        for (suffix, previous) in
            [("log", false)].into_iter().chain(has_restarted.then_some(("previous.log", true)))
        {
            let name = format!("logs/{}.{suffix}", pod.name());
            let query = format!("container={container}&tailLines={LOG_LINES}&previous={previous}");
            match hub
                .client
                .get_path(&format!("/api/v1/namespaces/{}/pods/{}/log?{query}", hub.namespace, pod.name()))
                .await
            {
                Ok(log) => self.add(&name, &log)?,
                Err(error) => self.gaps.push(format!("{name}: {error}")),
            }
        }
        Ok(())
    }

    fn add(&mut self, name: &str, text: &str) -> anyhow::Result<()> {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len().try_into()?);
        header.set_mode(0o600);
        header.set_mtime(Timestamp::now().as_second().unsigned_abs());
        Ok(self.archive.append_data(&mut header, format!("fleethub-report/{name}"), text.as_bytes())?)
    }

    /// Returns how many parts are missing.
    fn finish(mut self) -> anyhow::Result<usize> {
        self.add("gaps.txt", &self.gaps.iter().map(|gap| format!("{gap}\n")).collect::<String>())?;
        self.archive.into_inner()?.finish()?.sync_all()?;
        Ok(self.gaps.len())
    }
}
