//! A program in the background.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, ExitStatus};
use std::time::Duration;

use anyhow::{Context, ensure};
use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process};

use crate::eventually;
use crate::sandbox::tail;

const CLOCK_TICK: Duration = Duration::from_millis(10);

/// A program that runs in the background. Dropping it kills it, as `kill -9` does.
pub struct Process {
    pub(crate) name: String,
    child: Mutex<Child>,
    log: PathBuf,
    /// Where this run's part of the log starts.
    log_start: usize,
}

impl Process {
    pub(crate) fn new(name: &str, child: Child, log: PathBuf, log_start: usize) -> Self {
        Self { name: name.to_owned(), child: Mutex::new(child), log, log_start }
    }

    pub fn log(&self) -> String {
        let bytes = fs::read(&self.log).unwrap_or_default();
        String::from_utf8_lossy(bytes.get(self.log_start..).unwrap_or_default()).into_owned()
    }

    /// What stands in the log between the first `before` and the next `after`.
    pub fn logged_between(&self, before: &str, after: &str) -> anyhow::Result<String> {
        let log = self.log();
        let found = log.split_once(before).and_then(|(_, rest)| rest.split_once(after));
        Ok(found.with_context(|| format!("{} has not logged {before:?}", self.name))?.0.to_owned())
    }

    pub async fn logs(&self, text: &str) -> anyhow::Result<()> {
        // The inner result ends the wait at once if it has exited.
        eventually(&format!("{} logs {text:?}", self.name), async || {
            match (self.check_running(), self.log()) {
                (_, log) if log.contains(text) => Ok(Ok(())),
                (Ok(()), log) => anyhow::bail!("its log ends with:\n{}", tail(&log)),
                (exited, _) => Ok(exited),
            }
        })
        .await?
    }

    /// Fails, with the end of the log, if the program has exited.
    pub fn check_running(&self) -> anyhow::Result<()> {
        ensure!(self.child.lock().try_wait()?.is_none(), "{} has exited:\n{}", self.name, tail(&self.log()));
        Ok(())
    }

    pub async fn exited(&self) -> anyhow::Result<ExitStatus> {
        eventually(&format!("{} exits", self.name), async || {
            self.child.lock().try_wait()?.context("it runs on")
        })
        .await
    }

    pub(crate) fn id(&self) -> u32 {
        self.child.lock().id()
    }

    /// None while it runs.
    pub(crate) fn exit_status(&self) -> anyhow::Result<Option<ExitStatus>> {
        Ok(self.child.lock().try_wait()?)
    }

    pub(crate) fn kill(&mut self) {
        let child = self.child.get_mut();
        let _ = child.kill();
        let _ = child.wait();
    }

    pub fn terminate(&self) -> anyhow::Result<()> {
        self.signal(Signal::TERM)
    }

    /// Asks it to stop, and fails unless it does so cleanly.
    pub async fn stop(&self) -> anyhow::Result<()> {
        self.terminate()?;
        ensure!(self.exited().await?.success(), "{} did not stop cleanly:\n{}", self.name, tail(&self.log()));
        Ok(())
    }

    pub fn pause(&self) -> anyhow::Result<()> {
        self.signal(Signal::STOP)
    }

    pub fn resume(&self) -> anyhow::Result<()> {
        self.signal(Signal::CONT)
    }

    fn signal(&self, signal: Signal) -> anyhow::Result<()> {
        self.check_running()?;
        Ok(kill_process(Pid::from_child(&self.child.lock()), signal)?)
    }

    /// The most memory that was resident since the last call, in KiB.
    pub fn take_peak_memory(&self) -> anyhow::Result<u64> {
        take_peak_memory(self.id())
    }

    /// The processor time that it has used.
    pub(crate) fn cpu_time(&self) -> anyhow::Result<Duration> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.id()))?;
        let after_name = stat.rsplit(") ").next().unwrap_or_default();
        let user_and_system = after_name.split(' ').skip(11).take(2).map(str::parse::<u32>);
        Ok(CLOCK_TICK * user_and_system.sum::<Result<u32, _>>()?)
    }
}

pub(crate) fn take_peak_memory(id: u32) -> anyhow::Result<u64> {
    let folder = PathBuf::from(format!("/proc/{id}"));
    let status = fs::read_to_string(folder.join("status"))?;
    fs::write(folder.join("clear_refs"), "5")?;
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse().ok());
    peak.context("the kernel reports no peak memory")
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
