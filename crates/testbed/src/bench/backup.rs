//! `hub-etcd-backup` on a real etcd and a Local store, beside `etcdbrctl` if ETCDBRCTL names it.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use futures::{StreamExt, TryStreamExt, stream};

use super::report::mib;
use crate::binary;
use crate::etcd::{Etcd, Lab, put, upstream_program};

const REVISIONS: u64 = 100_000;
const KEYS: u64 = 5000;
const RUNS: usize = 3;

pub async fn run() -> anyhow::Result<()> {
    let lab = Lab::new()?;
    let etcd = lab.etcd(&[]).await?;
    let snapshotter = lab.back_up(&etcd, &[]).await?;
    println!("\nhub-etcd-backup:\n  idle: {:.1} MiB", mib(snapshotter.take_peak_memory()?));
    let mut fulls = Vec::new();
    for part in [0..REVISIONS / 5, REVISIONS / 5..REVISIONS] {
        let write = async |number: u64| {
            let mut value = [0; 1024];
            fastrand::Rng::with_seed(number).fill(&mut value);
            etcd.write(&[put(format!("/registry/things/{}", number % KEYS), value, 0)]).await
        };
        stream::iter(part).map(write).buffer_unordered(16).try_for_each(async |_| Ok(())).await?;
        let apart = lab.under("fulls");
        let (_, memory) = measure(
            &lab,
            &binary("hub-etcd-backup")?,
            &apart.arguments("snapshot", &["--once", "--endpoints", &etcd.url]),
        )
        .await?;
        fulls.push(format!(
            "{memory:.1} MiB for {} MiB",
            std::fs::metadata(etcd.data_dir.join("member/snap/db"))?.len() >> 20
        ));
    }
    lab.catch_up(&etcd).await?;
    println!(
        "  recording deltas: {:.1} MiB\n  a full: {}",
        mib(snapshotter.take_peak_memory()?),
        fulls.join(", and ")
    );
    snapshotter.stop().await?;
    let state = etcd.state().await?;
    drop(etcd);

    println!("Restoring {REVISIONS} revisions of 1 KiB over {KEYS} keys: median of {RUNS}");
    let mut medians = Vec::new();
    for program in [binary("hub-etcd-backup")?].into_iter().chain(upstream_program()) {
        let mut runs = Vec::new();
        for _ in 0..RUNS {
            let folder = lab.new_folder();
            let flags = [
                format!("--data-dir={}", folder.display()),
                format!("--restoration-temp-snapshots-dir={}.tmp", folder.display()),
            ];
            let flags: Vec<_> = flags.iter().take(1 + medians.len()).map(String::as_str).collect();
            runs.push(measure(&lab, &program, &lab.arguments("restore", &flags)).await?);
            if medians.is_empty() {
                ensure!(
                    Etcd::start(&lab.sandbox, folder, &[]).await?.state().await? == state,
                    "the restore differs"
                );
            }
        }
        runs.sort_by_key(|(time, _)| *time);
        let (time, memory) = runs[RUNS / 2];
        println!("  {}: {time:.2?}, {memory:.1} MiB", program.file_name().unwrap_or_default().display());
        medians.push((time, memory));
    }
    if let [ours, theirs] = medians[..] {
        ensure!(
            10 * ours.0 <= theirs.0 && 2.0 * ours.1 < theirs.1,
            "that is not ten times faster in half the memory"
        );
    }
    Ok(())
}

/// The time, and the peak memory in MiB of the program or of a child of it, whichever is larger.
async fn measure(lab: &Lab, program: &Path, arguments: &[&str]) -> anyhow::Result<(Duration, f64)> {
    let (report, began) = (lab.sandbox.path("memory").display().to_string(), Instant::now());
    let timed = ["--format=%M", "--output", &report, &program.display().to_string()];
    lab.run_program(Path::new("/usr/bin/time"), &[&timed, arguments].concat())
        .await
        .context("this needs GNU time")?
        .ok()?;
    Ok((began.elapsed(), mib(std::fs::read_to_string(report)?.trim().parse()?)))
}
