//! Running programs.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, ensure};
use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process};

use crate::sandbox::tail;
use crate::{eventually, until};

const CLOCK_TICK: Duration = Duration::from_millis(10);

/// A program that runs in the background. Dropping it kills it, as `kill -9` does.
pub struct Process {
    name: String,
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

    /// The status code and body of a page on a controller's admin port, whose address it has logged.
    pub fn admin_page(&self, path: &str) -> anyhow::Result<(u16, String)> {
        let log = self.log();
        let address = log.split_once("address=").and_then(|(_, rest)| rest.split_whitespace().next());
        let mut stream = TcpStream::connect(
            address.with_context(|| format!("{} has logged no address:\n{log}", self.name))?,
        )?;
        stream.set_read_timeout(Some(Duration::from_secs(10)))?;
        stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes())?;
        let mut answer = String::new();
        stream.read_to_string(&mut answer)?;
        let (head, body) = answer.split_once("\r\n\r\n").context("the answer has no body")?;
        Ok((head.split(' ').nth(1).context("the answer has no status")?.parse()?, body.to_owned()))
    }

    pub async fn ready(&self) -> anyhow::Result<()> {
        until(&format!("{} is ready", self.name), async || Ok(self.admin_page("/readyz")?.0 == 200)).await
    }

    pub async fn leads(&self) -> anyhow::Result<()> {
        self.ready().await?;
        until(&format!("{} leads", self.name), async || Ok(self.metric("fleethub_leader")? == 1.0)).await
    }

    /// The sum of a metric's series that start with `prefix`.
    pub fn metric(&self, prefix: &str) -> anyhow::Result<f64> {
        let page = self.admin_page("/metrics")?.1;
        Ok(page
            .lines()
            .filter(|line| line.starts_with(prefix))
            .filter_map(|line| line.rsplit(' ').next()?.parse::<f64>().ok())
            .sum())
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

/// What a program that has run to its end printed.
pub struct Output {
    pub succeeded: bool,
    /// None if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub async fn of(program: &Path, arguments: &[&str]) -> anyhow::Result<Self> {
        Self::with(program, arguments, &[]).await
    }

    pub async fn with(
        program: &Path,
        arguments: &[&str],
        variables: &[(&str, &str)],
    ) -> anyhow::Result<Self> {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(variables.iter().copied())
            .args(arguments)
            .current_dir(crate::repository())
            .stdin(Stdio::null());
        let output = tokio::task::spawn_blocking(move || command.output()).await?;
        let output = output.with_context(|| format!("cannot run {}", program.display()))?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ok(Self {
            succeeded: output.status.success(),
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        })
    }

    /// Standard output, if the program succeeded.
    pub fn ok(self) -> anyhow::Result<String> {
        ensure!(self.succeeded, "the command failed:\n{}{}", self.stdout, self.stderr);
        Ok(self.stdout)
    }

    /// Standard error, if the program failed.
    pub fn error(self) -> anyhow::Result<String> {
        ensure!(!self.succeeded, "the command succeeded:\n{}", self.stdout);
        Ok(self.stderr)
    }
}
