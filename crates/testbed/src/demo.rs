//! `make demo`: the main job, told with the commands that a user would type. Each claim is checked.

use std::sync::Arc;

use anyhow::{Context, ensure};
use clap::Args;
use futures::future::try_join_all;
use hub_core::api::placement::{ROLLED_BACK, TRACK_RECORD_ANNOTATION};
use serde_json::{Value, json};

use crate::programs::tool;
use crate::{
    AGENT_NAMESPACE, Dashboard, Durability, Fleet, Member, Sandbox, binary, condition, repository, until,
};

const MEMBERS: [(&str, &str); 3] = [
    ("prod-eu", "env=prod region=eu"),
    ("prod-us", "env=prod region=us"),
    ("staging", "env=staging region=eu"),
];

#[derive(Args)]
pub struct Flags {
    /// Leave the fleet up afterwards, until Ctrl-C
    #[arg(long)]
    keep: bool,
}

/// A running fleet. Dropping it takes it down.
pub struct Demo {
    dashboard: Option<Dashboard>,
    members: Vec<Member>,
    fleet: Fleet,
}

/// Tells the story, and returns the fleet if it is to be kept.
pub async fn run(flags: Flags) -> anyhow::Result<Option<Demo>> {
    chapter("Start four control planes: a hub and three members");
    println!(
        "etcd, kube-apiserver and kube-controller-manager are real. No container runs: a simulated node"
    );
    println!("marks each pod ready, unless its image is tagged `broken`.");
    let sandbox = Arc::new(Sandbox::new()?);
    let members = try_join_all(MEMBERS.map(|(name, _)| Member::start(&sandbox, name)));
    let (fleet, members) = tokio::try_join!(Fleet::bare(&sandbox, Durability::Unsynced), members)?;
    let mut demo = Demo { dashboard: None, members, fleet };
    demo.tell().await.inspect_err(|_| eprintln!("{}", sandbox.log_tails()))?;
    if !flags.keep {
        println!("\nThat was the demo. `make demo KEEP=1` leaves the fleet up to play with.");
        return Ok(None);
    }
    demo.invite().await?;
    Ok(Some(demo))
}

impl Demo {
    async fn tell(&mut self) -> anyhow::Result<()> {
        chapter("Install the hub");
        println!("$ helm install fleethub charts/fleethub -n fleethub-system --create-namespace");
        self.fleet.install(json!({})).await?;
        println!("Each controller runs here as a process, with its Deployment's arguments and token.");
        self.fleet.start_remaining_controllers()?;
        self.fleet.settle().await?;
        self.hubctl("check").await?;
        self.join().await?;

        chapter("Place an application on the production members");
        self.kubectl("apply -f examples/shop/app.yaml -f examples/shop/placement.yaml").await?;
        self.hubctl("status shop --wait").await?;
        self.expect_images(["nginx:1.27", "nginx:1.27", "nothing"]).await?;

        chapter("See what an edit would do, before it is made");
        let edit = std::fs::read_to_string(repository().join("examples/shop/app.yaml"))?
            .replace("nginx:1.27", "nginx:1.28");
        println!("\n$ sed s/1.27/1.28/ examples/shop/app.yaml | hubctl plan -f -");
        let plan = self.fleet.hubctl(&["plan", "-f", &self.fleet.sandbox.write("edit.yaml", edit)?]).await?;
        ensure!(plan.code == Some(1), "the plan shows no change: {}", plan.stderr);
        print!("{}", plan.stdout);

        chapter("Roll out a new version, one member at a time");
        // The first member's pods stay pending until its turn has been shown.
        self.members[0].node.hold();
        self.kubectl("-n shop set image deployment/web web=nginx:1.28").await?;
        self.show_held_rollout(1, ["nginx:1.28", "nginx:1.27", "nothing"]).await?;
        self.members[0].node.release();
        self.hubctl("status shop --wait").await?;
        self.expect_images(["nginx:1.28", "nginx:1.28", "nothing"]).await?;

        chapter("A broken version stops after one member");
        self.kubectl("-n shop set image deployment/web web=nginx:broken").await?;
        self.show_held_rollout(2, ["nginx:broken", "nginx:1.28", "nothing"]).await?;
        self.hubctl("explain shop prod-us").await?;

        chapter("The fix repairs that member, and then goes on");
        self.kubectl("-n shop set image deployment/web web=nginx:1.29").await?;
        self.hubctl("status shop --wait").await?;
        self.expect_images(["nginx:1.29", "nginx:1.29", "nothing"]).await?;

        chapter("With a RolloutPolicy, a broken version is taken back by itself");
        self.kubectl("apply -f examples/shop/policy.yaml").await?;
        let hub = &self.fleet.hub.objects;
        let knows_good =
            |placement: &Value| placement["metadata"]["annotations"][TRACK_RECORD_ANNOTATION].is_string();
        hub.wait_for("ClusterResourcePlacement", "shop", knows_good).await?;
        self.kubectl("-n shop set image deployment/web web=nginx:broken").await?;
        let is_back = |placement: &Value| {
            condition(placement, ROLLED_BACK)["status"] == "True"
                && placement["status"]["placementStatuses"][0]["observedResourceIndex"] == "3"
        };
        hub.wait_for("ClusterResourcePlacement", "shop", is_back).await?;
        self.members[0]
            .plane
            .objects
            .wait_for("Deployment", "shop/web", |web| web["spec"].to_string().contains("nginx:1.29"))
            .await?;
        self.hubctl("status shop").await?;
        self.expect_images(["nginx:1.29", "nginx:1.29", "nothing"]).await
    }

    async fn join(&mut self) -> anyhow::Result<()> {
        chapter("Each member's agent asks to join, by a certificate request");
        println!("$ hubctl token > bootstrap.kubeconfig");
        for member in &mut self.members {
            println!(
                "$ helm --kube-context {0} install agent charts/agent -n {AGENT_NAMESPACE} --create-namespace \\\n    --set clusterName={0} --set-file bootstrapKubeconfig=bootstrap.kubeconfig",
                member.plane.name
            );
            self.fleet.start_agent(member, &[]).await?;
        }
        self.hubctl(&format!("accept {}", MEMBERS.map(|(name, _)| name).join(" "))).await?;
        for (name, label) in MEMBERS {
            self.kubectl(&format!("label managedcluster {name} {label}")).await?;
            self.fleet.wait_until_available(name).await?;
        }
        self.hubctl("get clusters").await
    }

    /// Waits until the first member has reported on `revision` and is not ready, and shows that.
    async fn show_held_rollout(&self, revision: u64, images: [&str; 3]) -> anyhow::Result<()> {
        let is_stuck = |placement: &Value| {
            let first = &placement["status"]["placementStatuses"][0];
            first["observedResourceIndex"] == revision.to_string().as_str()
                && first["failedPlacements"][0]["kind"] == "Deployment"
        };
        self.fleet.hub.objects.wait_for("ClusterResourcePlacement", "shop", is_stuck).await?;
        self.hubctl("status shop").await?;
        self.expect_images(images).await
    }

    /// Asks the members themselves.
    async fn expect_images(&self, expected: [&str; 3]) -> anyhow::Result<()> {
        println!();
        for (member, expected) in self.members.iter().zip(expected) {
            let (name, objects) = (&member.plane.name, &member.plane.objects);
            let deployment = objects.find("Deployment", "shop/web").await?.unwrap_or_default();
            let image = deployment["spec"]["template"]["spec"]["containers"][0]["image"]
                .as_str()
                .unwrap_or("nothing");
            println!("{name} has {image}");
            ensure!(image == expected, "{name} should have {expected}");
            for (kind, object) in [("ConfigMap", "shop/settings"), ("Service", "shop/web")] {
                let arrived =
                    async || Ok(objects.find(kind, object).await?.is_some() == (expected != "nothing"));
                until(&format!("{name} agrees on the {kind}"), arrived).await?;
            }
        }
        Ok(())
    }

    async fn hubctl(&self, line: &str) -> anyhow::Result<()> {
        println!("\n$ hubctl {line}");
        // Straight to the terminal, so that the progress bar shows.
        let mut command = std::process::Command::new(binary("hubctl")?);
        command.env_clear().envs(std::env::var("TERM").map(|term| ("TERM", term)));
        command.args(["--kubeconfig", &self.fleet.hub.kubeconfig]).args(line.split(' '));
        let status =
            tokio::task::spawn_blocking(move || command.status()).await?.context("cannot run hubctl")?;
        ensure!(status.success(), "`hubctl {line}` failed");
        Ok(())
    }

    async fn kubectl(&self, line: &str) -> anyhow::Result<()> {
        println!("\n$ kubectl {line}");
        print!("{}", self.fleet.hub.kubectl(&line.split(' ').collect::<Vec<_>>()).await?.ok()?);
        Ok(())
    }

    async fn invite(&mut self) -> anyhow::Result<()> {
        let link = self.dashboard.insert(self.fleet.start_dashboard(&[]).await?).link().await?;
        chapter("The fleet is up until you press Ctrl-C");
        println!("The dashboard is at {link}\nThat link works once. `hubctl dashboard` prints another.\n");
        for plane in [&self.fleet.hub].into_iter().chain(self.members.iter().map(|member| &member.plane)) {
            println!("{:8} {}", plane.name, plane.kubeconfig);
        }
        let folder = |program: std::path::PathBuf| {
            program.parent().map(|folder| folder.display().to_string()).unwrap_or_default()
        };
        println!("\nLogs are in the same folder. In another terminal, try:\n");
        println!("  export PATH=\"{}:{}:$PATH\"", folder(binary("hubctl")?), folder(tool("kubectl")?));
        println!("  export KUBECONFIG={}", self.fleet.hub.kubeconfig);
        println!("  hubctl get placements");
        println!(
            "  kubectl -n shop set image deployment/web web=nginx:1.30 && hubctl status shop --wait --revision 5"
        );
        println!("  kubectl label managedcluster staging env=prod --overwrite && hubctl status shop --wait");
        println!("  kubectl --kubeconfig {} -n shop get deployments,pods", self.members[2].plane.kubeconfig);
        println!(
            "  kubectl --kubeconfig {} -n shop delete service web   # it comes back",
            self.members[0].plane.kubeconfig
        );
        Ok(())
    }
}

fn chapter(title: &str) {
    println!("\n== {title}");
}
