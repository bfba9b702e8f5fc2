use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use testbed::{binary, until};

use crate::world::{FLEETS, assert_mentions};

/// Runs the demo with its files in `folder`, until it prints `line`. Returns all that it has printed.
fn run_until(folder: &Path, line: &str) -> Result<(Child, String)> {
    let mut demo = Command::new(binary("testbed")?)
        .args(["demo", "--keep"])
        .env("TMPDIR", folder)
        .stdout(Stdio::piped())
        .spawn()?;
    let mut output = BufReader::new(demo.stdout.as_mut().context("it has no output")?);
    let mut printed = String::new();
    while !printed.contains(line) {
        anyhow::ensure!(output.read_line(&mut printed)? > 0, "the demo ended early:\n{printed}");
    }
    Ok((demo, printed))
}

async fn nothing_is_left(folder: &Path) -> Result<()> {
    let works_there = |process: std::fs::DirEntry| {
        process.path().join("cwd").read_link().is_ok_and(|cwd| cwd.starts_with(folder))
    };
    until("no file or process is left", async || {
        Ok(std::fs::read_dir(folder)?.next().is_none()
            && !std::fs::read_dir("/proc")?.flatten().any(works_there))
    })
    .await
}

#[tokio::test]
async fn the_demo_tells_its_story_and_cleans_up_after_ctrl_c() -> Result<()> {
    let (_turn, folder) = (FLEETS.acquire().await?, tempfile::tempdir()?);
    let (mut demo, printed) = run_until(folder.path(), "it comes back")?;
    assert_mentions(&printed, "prod-eu has nginx:1.28\nprod-us has nginx:1.27\nstaging has nothing");
    assert_mentions(&printed, "prod-eu has nginx:broken\nprod-us has nginx:1.28\nstaging has nothing");
    assert_mentions(&printed, "prod-eu has nginx:1.29\nprod-us has nginx:1.29\nstaging has nothing");
    assert_mentions(&printed, "step 2 of 2: 1 cluster (prod-us)");
    assert_mentions(&printed, "hub.kubeconfig");
    assert_mentions(&printed, "The dashboard is at http://127.0.0.1:");
    assert_mentions(&printed, "the clusters return to revision 3");

    rustix::process::kill_process(rustix::process::Pid::from_child(&demo), rustix::process::Signal::INT)?;
    assert!(demo.wait()?.success());
    nothing_is_left(folder.path()).await
}

#[tokio::test]
async fn the_testbed_cleans_up_even_after_kill_9() -> Result<()> {
    let (_turn, folder) = (FLEETS.acquire().await?, tempfile::tempdir()?);
    let (mut demo, _) = run_until(folder.path(), "Install the hub")?;
    assert!(std::fs::read_dir(folder.path())?.next().is_some());
    demo.kill()?;
    demo.wait()?;
    nothing_is_left(folder.path()).await
}
