//! `make chaos`: random edits and random faults against a hub with real agents.
//!
//! A seed fixes the edits, the faults and their order. It does not fix how the programs race.

mod checker;
mod faults;
mod proxy;
mod rig;
mod watching;
mod wishes;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use clap::Args;
use parking_lot::Mutex;

use crate::{Objects, Sandbox, condition, eventually};
use checker::Checker;
use faults::Fault;
use rig::{Program, Rig};
use wishes::{Edit, Wishes};

const STEP: Duration = Duration::from_millis(500);
/// In steps. The longest outlasts the time in which a silent member turns offline.
const FAULT_LENGTHS: [u32; 6] = [1, 2, 3, 6, 10, 26];
const PLACEMENT: &str = "ClusterResourcePlacement";

#[derive(Args)]
pub struct Flags {
    /// The first seed
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
    /// How many seeds to run, one after the other on the same fleet
    #[arg(long, default_value_t = 1)]
    pub seeds: u64,
    /// How many steps each has. A step is half a second, an edit, and perhaps a fault
    #[arg(long, default_value_t = 30)]
    pub steps: u32,
    /// For how many seconds nothing may be written at the end. A write that keeps failing is retried within 30
    #[arg(long, default_value_t = 35)]
    pub silence: u64,
}

pub async fn run(flags: Flags) -> anyhow::Result<()> {
    let sandbox = Arc::new(Sandbox::new()?);
    let mut rig = Rig::start(&sandbox).await.inspect_err(|_| eprintln!("{}", sandbox.log_tails()))?;
    for seed in flags.seed..flags.seed.saturating_add(flags.seeds) {
        let mut trial = Trial {
            wishes: Wishes::new(seed),
            checker: Arc::default(),
            history: Vec::new(),
            began: Instant::now(),
            rig: &mut rig,
        };
        let outcome = trial.run(seed, &flags).await;
        outcome
            .inspect_err(|_| eprintln!("{}\n{}", sandbox.log_tails(), trial.history.join("\n")))
            .with_context(|| format!("the seed {seed} has failed"))?;
        let excused = trial.checker.lock().excused();
        println!(
            "seed {seed}: passed in {:.0?}; overlaps with an offline cluster: {excused}",
            trial.began.elapsed()
        );
    }
    let cleared = eventually("the deleted placements are gone", async || {
        rig.revive(|_| false)?;
        let left = rig.fleet.hub.objects.list(PLACEMENT).await?;
        ensure!(left.is_empty(), "{} are left", left.len());
        Ok(())
    });
    cleared.await.inspect_err(|_| eprintln!("{}", sandbox.log_tails()))
}

struct Trial<'a> {
    rig: &'a mut Rig,
    wishes: Wishes,
    checker: Arc<Mutex<Checker>>,
    history: Vec<String>,
    began: Instant,
}

impl Trial<'_> {
    async fn run(&mut self, seed: u64, flags: &Flags) -> anyhow::Result<()> {
        self.rig.proxies.iter().zip(seed..).for_each(|((_, proxy), seed)| proxy.reseed(seed));
        let watches = watching::start(self.rig, &self.wishes, &self.checker, self.began);
        for edit in self.wishes.first() {
            self.make(&edit).await?;
        }
        self.converge().await?;
        self.storm(&mut fastrand::Rng::with_seed(seed), flags.steps).await?;
        let (edit, line) = self.wishes.mend();
        self.note(line);
        self.make(&edit).await?;
        self.converge().await?;
        self.note("the fleet has converged".to_owned());
        self.fall_silent(Duration::from_secs(flags.silence)).await?;
        let panics = self.rig.fleet.sandbox.lines_with("hub-", "panicked");
        ensure!(panics.is_empty(), "{}", panics.join("\n"));
        check(&self.checker)?;
        drop(watches);
        self.clear_away().await
    }

    async fn storm(&mut self, random: &mut fastrand::Rng, steps: u32) -> anyhow::Result<()> {
        let mut active: Vec<(Fault, u32)> = Vec::new();
        for step in 0..=steps {
            let ended: Vec<_> = active.extract_if(.., |(_, until)| *until <= step).collect();
            for (fault, _) in ended {
                self.note(format!("end of {}", fault.describe(self.rig)));
                fault.set(self.rig, false).await?;
            }
            self.rig
                .revive(|program| active.iter().any(|(fault, _)| *fault == Fault::Kill(program.clone())))?;
            // What has ended may have overlapped with these.
            for (fault, _) in &active {
                fault.set(self.rig, true).await?;
            }
            if step == steps {
                break;
            }
            // A user cannot edit through a paused API server either.
            if !active.iter().any(|(fault, _)| *fault == Fault::Pause(Program::ApiServer)) {
                let (edit, line) = self.wishes.edit(random);
                self.note(line);
                self.make(&edit).await?;
            }
            if random.u8(..3) > 0 {
                let (fault, length) =
                    (Fault::random(random, self.rig), FAULT_LENGTHS[random.usize(..FAULT_LENGTHS.len())]);
                self.note(fault.describe(self.rig));
                fault.set(self.rig, true).await?;
                active.extend(fault.lasts().then_some((fault, steps.min(step + length))));
            }
            tokio::time::sleep(STEP).await;
            check(&self.checker)?;
        }
        Ok(())
    }

    fn note(&mut self, line: String) {
        self.history.push(format!("{:6.1} s  {line}", self.began.elapsed().as_secs_f64()));
    }

    async fn make(&self, edit: &Edit) -> anyhow::Result<()> {
        self.checker.lock().wish(self.wishes.expected().into_keys().collect(), self.wishes.values());
        let hub = &self.rig.fleet.hub.objects;
        eventually("the hub takes the edit", async || match edit {
            Edit::Apply(manifest) => hub.apply(manifest).await.map(drop),
            Edit::Delete(kind, name) => delete(hub, kind, name).await,
        })
        .await
    }

    async fn converge(&mut self) -> anyhow::Result<()> {
        let (expected, Self { rig, wishes, checker, .. }) = (self.wishes.expected(), self);
        let converged = eventually("the members have what is wanted", async || {
            // The inner result ends the wait at once.
            if let Err(broken) = check(checker) {
                return Ok(Err(broken));
            }
            rig.revive(|_| false)?;
            let found = watching::read(rig, wishes).await?;
            ensure!(found == expected, "they have {found:?}, and not {expected:?}");
            for name in [&wishes.steady, &wishes.moving] {
                let placement = rig.fleet.hub.objects.get(PLACEMENT, name).await?;
                ensure!(
                    condition(&placement, "Ready")["status"] == "True",
                    "{name} has the status {}",
                    placement["status"]
                );
            }
            Ok(Ok(()))
        });
        converged.await?
    }

    async fn fall_silent(&mut self, silence: Duration) -> anyhow::Result<()> {
        let mut last = (self.rig.activity(), Instant::now());
        eventually("nothing is written any more", async || {
            self.rig.revive(|_| false)?;
            if self.rig.activity() != last.0 {
                last = (self.rig.activity(), Instant::now());
            }
            ensure!(last.1.elapsed() >= silence, "the writes or restarts go on");
            Ok(())
        })
        .await?;
        let found = watching::read(self.rig, &self.wishes).await?;
        ensure!(found == self.wishes.expected(), "the members have gone on to {found:?}");
        Ok(())
    }

    /// It does not wait, so the next seed's faults also meet these deletions.
    async fn clear_away(&self) -> anyhow::Result<()> {
        for kind in [PLACEMENT, "Namespace"] {
            for name in [&self.wishes.steady, &self.wishes.moving] {
                delete(&self.rig.fleet.hub.objects, kind, name).await?;
            }
        }
        Ok(())
    }
}

/// It can be tried again.
async fn delete(hub: &Objects, kind: &str, name: &str) -> anyhow::Result<()> {
    match hub.find(kind, name).await? {
        Some(_) => hub.delete(kind, name).await,
        None => Ok(()),
    }
}

fn check(checker: &Mutex<Checker>) -> anyhow::Result<()> {
    let broken = checker.lock().verdict();
    ensure!(broken.is_empty(), "{}", broken.join("\n"));
    Ok(())
}
