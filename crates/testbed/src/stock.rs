//! Open Cluster Management's own `registration` and `work` programs, from the folder in `OCM_BIN_DIR`.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use hub_core::DEFAULT_NAMESPACE;

use crate::free_port;
use crate::{AGENT_NAMESPACE, ControlPlane, Fleet, Member, Process, until};

/// The operator gives both programs the UID of its own object.
const AGENT_ID: &str = "4f2a9c1e-7b3d-4e58-a6c0-91d2e8b7f345";
/// A program that misses an API or a right looks healthy for ten minutes, and only logs these.
const TROUBLE: [&str; 4] =
    ["Failed to watch", "failed to list", "is forbidden", "could not find the requested resource"];

pub fn folder() -> Option<PathBuf> {
    std::env::var_os("OCM_BIN_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

fn spawn(
    fleet: &Fleet,
    log: &str,
    [program, command]: [&str; 2],
    flags: &[String],
) -> anyhow::Result<Process> {
    let program = folder().context("OCM_BIN_DIR is not set")?.join(program);
    // Without the address they listen on all of them.
    let common = [
        command.to_owned(),
        format!("--listen=127.0.0.1:{}", free_port()),
        "--disable-leader-election".to_owned(),
    ];
    fleet.sandbox.spawn(&format!("stock-{log}"), &program, &[&common, flags].concat())
}

/// Puts their own CRDs in the place of fleethub's, if the folder has any in `crds/SIDE`.
pub async fn replace_crds(plane: &ControlPlane, side: &str) -> anyhow::Result<()> {
    if let Some(crds) = folder().map(|folder| folder.join("crds").join(side)).filter(|crds| crds.is_dir()) {
        plane.kubectl(&["replace", "--validate=false", "-f", &crds.display().to_string()]).await?.ok()?;
    }
    Ok(())
}

/// Runs the stock hub in the place of the registration, csr and lease controllers. It has no webhooks.
pub fn replace_hub(fleet: &mut Fleet) -> anyhow::Result<Process> {
    fleet.controllers.retain(|name, _| !["registration", "csr", "lease"].contains(&name.as_str()));
    let flags =
        [format!("--kubeconfig={}", fleet.hub.kubeconfig), format!("--namespace={DEFAULT_NAMESPACE}")];
    spawn(fleet, "hub", ["registration", "controller"], &flags)
}

pub struct StockAgent {
    pub registration: Process,
    pub work: Process,
}

impl StockAgent {
    /// Starts the pair in the place of fleethub's agent. With `accept`, it is new and has to be let in.
    pub async fn start(fleet: &Fleet, member: &mut Member, accept: bool) -> anyhow::Result<Self> {
        member.agent = None;
        let name = &member.plane.name;
        // Stands in for the volume of the credentials' Secret. The registration agent fills it.
        let mounted = fleet.sandbox.path(&format!("{name}-hub-kubeconfig-{}", free_port()));
        std::fs::create_dir(&mounted)?;
        let mut common = vec![
            format!("--kubeconfig={}", member.plane.kubeconfig),
            format!("--namespace={AGENT_NAMESPACE}"),
            format!("--spoke-cluster-name={name}"),
            format!("--hub-kubeconfig-dir={}", mounted.display()),
        ];
        common.extend(accept.then(|| format!("--agent-id={AGENT_ID}")));
        fleet.write_bootstrap(member).await?;
        let bootstrap = [format!("--bootstrap-kubeconfig={}", member.bootstrap_file()?.display())];
        let registration = spawn(
            fleet,
            &format!("registration-{name}"),
            ["registration", "agent"],
            &[&common[..], &bootstrap].concat(),
        )?;
        if accept {
            until("the stock agent has filed its request", async || {
                registration.check_running()?;
                let requests = fleet.hub.objects.list("CertificateSigningRequest").await?;
                Ok(requests.iter().any(|request| request["metadata"]["generateName"] == format!("{name}-")))
            })
            .await?;
            fleet.accept(name).await?;
        }
        let files = ["kubeconfig", "tls.crt", "tls.key"].map(|file| mounted.join(file));
        until("the stock agent has its credentials", async || Ok(files.iter().all(|file| file.exists())))
            .await?;
        common.extend([
            format!("--workload-source-config={}", files[0].display()),
            "--status-sync-interval=1s".to_owned(),
        ]);
        Ok(Self { work: spawn(fleet, &format!("work-{name}"), ["work", "agent"], &common)?, registration })
    }

    /// Fails if either has exited or logged that it lacks something, since it got its rights.
    pub fn check_logs(&self) -> anyhow::Result<()> {
        check_log(&self.work, "")?;
        check_log(&self.registration, "Client config for hub is ready")
    }
}

/// Fails if the program has exited, or has logged trouble after `mark`.
pub fn check_log(program: &Process, mark: &str) -> anyhow::Result<()> {
    program.check_running()?;
    let log = program.log();
    let mut lines = log.split_once(mark).map_or(&*log, |(_, rest)| rest).lines();
    let trouble = lines.find(|line| TROUBLE.iter().any(|sign| line.contains(sign)));
    ensure!(trouble.is_none(), "a stock program logged: {}", trouble.unwrap_or_default());
    Ok(())
}
