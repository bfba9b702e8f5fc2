//! A folder and a process group that are gone when their owner is, however it ends.

use std::fs;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::Context;
use parking_lot::Mutex;

use crate::Process;

/// Its input ends when the owner exits, even by SIGKILL. It ignores the signals that are meant for the owner.
const JANITOR: &str = r#"trap '' INT TERM HUP; read -r _; kill -s KILL -- "-$1"; rm -rf -- "$2" || { sleep 1; rm -rf -- "$2"; }"#;
const LOG_LINES_SHOWN: usize = 25;

pub struct Sandbox {
    folder: PathBuf,
    /// Leads the process group, and keeps its id from being reused.
    anchor: Child,
    janitor: Child,
    logs: Mutex<Vec<PathBuf>>,
}

impl Sandbox {
    pub fn new() -> anyhow::Result<Self> {
        let folder = tempfile::Builder::new().prefix("fleethub-").tempdir()?.keep();
        let quiet = |command: &mut Command| {
            command.stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn()
        };
        let anchor = quiet(Command::new("sleep").arg("2147483647").stdin(Stdio::null()))?;
        let janitor = quiet(
            Command::new("sh")
                .args(["-c", JANITOR, "janitor", &anchor.id().to_string()])
                .arg(&folder)
                .stdin(Stdio::piped()),
        )?;
        Ok(Self { folder, anchor, janitor, logs: Mutex::default() })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Writes a file, and returns its path as text for a command line.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> anyhow::Result<String> {
        fs::write(self.path(name), content)?;
        Ok(self.path(name).display().to_string())
    }

    /// Starts a program, with its output in `NAME.log`.
    pub fn spawn(
        &self,
        name: &str,
        program: &Path,
        arguments: &[impl AsRef<str>],
    ) -> anyhow::Result<Process> {
        self.spawn_with(name, program, arguments, &[])
    }

    pub fn spawn_with(
        &self,
        name: &str,
        program: &Path,
        arguments: &[impl AsRef<str>],
        variables: &[(String, String)],
    ) -> anyhow::Result<Process> {
        let (log, file) = self.open_log(name)?;
        let start = file.metadata()?.len();
        let mut command = Command::new(program);
        // The user's own settings and proxies have no business here.
        command
            .env_clear()
            .envs(variables.iter().cloned())
            .args(arguments.iter().map(AsRef::as_ref))
            .current_dir(&self.folder)
            .env("TMPDIR", &self.folder);
        command
            .stdin(Stdio::null())
            .stdout(file.try_clone()?)
            .stderr(file)
            .process_group(self.anchor.id().try_into()?);
        let child = command.spawn().with_context(|| format!("cannot start {}", program.display()))?;
        Ok(Process::new(name, child, log, start.try_into()?))
    }

    /// Adds a line of the testbed's own to `NAME.log`, if it can.
    pub(crate) fn note(&self, name: &str, line: &str) {
        let _ = self.open_log(name).and_then(|(_, mut file)| writeln!(file, "{line}"));
    }

    fn open_log(&self, name: &str) -> std::io::Result<(PathBuf, fs::File)> {
        let (log, mut logs) = (self.path(&format!("{name}.log")), self.logs.lock());
        if !logs.contains(&log) {
            logs.push(log.clone());
        }
        Ok((log.clone(), fs::File::options().create(true).append(true).open(log)?))
    }

    /// The end of each controller's and agent's log, for the report of a failure.
    pub fn log_tails(&self) -> String {
        self.tails_of(&["hub-", "stock-"])
    }

    /// The end of each log whose name has one of these beginnings.
    pub fn tails_of(&self, prefixes: &[&str]) -> String {
        self.logs_of(prefixes).iter().map(|(name, log)| format!("--- {name}\n{}\n", tail(log))).collect()
    }

    /// The lines that have `text`, of the logs whose names have this beginning.
    pub fn lines_with(&self, prefix: &str, text: &str) -> Vec<String> {
        let logs = self.logs_of(&[prefix]);
        let lines = logs.iter().flat_map(|(name, log)| log.lines().map(move |line| (name, line)));
        lines.filter(|(_, line)| line.contains(text)).map(|(name, line)| format!("{name}: {line}")).collect()
    }

    fn logs_of(&self, prefixes: &[&str]) -> Vec<(String, String)> {
        let logs = self.logs.lock();
        let ours = logs
            .iter()
            .filter_map(|log| Some((log.file_name()?.to_str()?, log)))
            .filter(|(name, _)| prefixes.iter().any(|prefix| name.starts_with(prefix)));
        ours.map(|(name, log)| (name.to_owned(), fs::read_to_string(log).unwrap_or_default())).collect()
    }
}

pub fn tail(log: &str) -> String {
    let lines: Vec<&str> = log.lines().collect();
    lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..].join("\n")
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        // Waiting closes the janitor's input first.
        let _ = self.janitor.wait();
        let _ = self.anchor.kill();
        let _ = self.anchor.wait();
    }
}
