//! etcd itself, as a child process.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, anyhow};
use clap::Args;
use hub_core::Backoff;
use rustix::process::{Pid, Signal, kill_process};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, ChildStderr, Command};
use tokio::task::JoinHandle;

use crate::etcd::{Etcd, Header};
use crate::scratch::Scratch;

/// What etcd 3.4 to 3.6 log before they exit over data that no restart mends.
const DAMAGE: [&str; 18] = [
    "crc mismatch",
    "cannot be repaired",
    "failed to repair WAL",
    "wal: file not found",
    "wal: snapshot not found",
    "wal: snapshot mismatch",
    "wal: conflicting metadata",
    "wal: slice bounds out of range",
    "max entry size limit exceeded",
    "illegal tag",
    "illegal wireType",
    "wiretype end group",
    "unmarshal mvccpb.KeyValue",
    "proto: wrong wireType",
    "snap: snapshot file doesn't exist",
    "Was the raft log corrupted, truncated, or lost?",
    "failed to get all reachable pages",
    "the member has been permanently removed from the cluster",
];
/// As Go and, but for its capital, Rust put it.
pub const DISK_FULL: &str = "no space left";
/// With one of these in the log, the machine may be to blame.
const MISFORTUNE: [&str; 4] =
    [DISK_FULL, "permission denied", "cannot allocate memory", "input/output error"];
/// Only so many of the last lines can explain an exit. A panic's trace follows its cause.
const LAST_LINES: usize = 200;
/// Within a pod's usual grace period.
const STOP_DEADLINE: Duration = Duration::from_secs(25);

#[derive(Args, Clone)]
pub struct Programs {
    /// The folder with etcd's own programs, of the version that will run. Without it, PATH
    #[arg(long, value_name = "FOLDER")]
    etcd_bin_dir: Option<PathBuf>,
}

impl Programs {
    /// The first of these names in the first folder that has one.
    pub fn find(&self, names: &[&str]) -> Option<PathBuf> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let folders = self
            .etcd_bin_dir
            .clone()
            .map_or_else(|| std::env::split_paths(&path).collect(), |folder| vec![folder]);
        let mut paths =
            folders.iter().flat_map(|folder: &PathBuf| names.iter().map(|name| folder.join(name)));
        paths.find(|path| path.is_file()).and_then(|path| std::path::absolute(path).ok())
    }

    pub fn etcd(&self) -> anyhow::Result<Command> {
        let found = self
            .find(&["etcd"])
            .context("etcd is not found: use a stock etcd image, put it on PATH, or give --etcd-bin-dir")?;
        let mut command = Command::new(found);
        // It refuses a flag that one of its variables repeats.
        command.env_clear().stdin(Stdio::null()).kill_on_drop(true);
        Ok(command)
    }
}

/// The words with which an etcd that has exited blames its data.
#[derive(Debug, thiserror::Error)]
#[error("etcd finds its data unusable: {0}")]
pub struct Damage(&'static str);

/// Dropping it kills it.
pub struct Server {
    child: Child,
    /// Passes the log on, and ends with its verdict.
    log: JoinHandle<Option<Blame>>,
}

impl Server {
    pub fn start(command: &mut Command) -> anyhow::Result<Self> {
        let mut child = command.stderr(Stdio::piped()).spawn().context("cannot start etcd")?;
        let log = tokio::spawn(pass_on(child.stderr.take().context("etcd has no log")?));
        Ok(Self { child, log })
    }

    /// Waits until it exits by itself, and says why. That may be [`Damage`].
    pub async fn failure(&mut self) -> anyhow::Error {
        match (self.child.wait().await, (&mut self.log).await) {
            (_, Ok(Some(Blame::Data(sign)))) => Damage(sign).into(),
            (Ok(status), Ok(Some(Blame::Machine(sign)))) => anyhow!("etcd has exited ({status}): {sign}"),
            (Ok(status), _) => anyhow!("etcd has exited ({status})"),
            (Err(error), _) => error.into(),
        }
    }

    pub async fn stop(mut self) -> anyhow::Result<()> {
        if let Some(id) = self.child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            kill_process(id, Signal::TERM)?;
        }
        if tokio::time::timeout(STOP_DEADLINE, self.child.wait()).await.is_err() {
            self.child.kill().await?;
        }
        Ok(())
    }
}

/// Runs a lone member on a socket that no client knows, until it has replayed its log and `look` has returned.
pub async fn privately<T>(
    programs: &Programs,
    data_dir: &Path,
    flags: &[String],
    scratch: &Scratch,
    look: impl AsyncFnOnce(&Etcd, Header) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    // etcd takes a socket's name for a host and a port.
    const SOCKET: &str = "private:0";
    let folder = tempfile::tempdir_in(&scratch.0).with_context(|| scratch.trouble())?;
    let mut command = programs.etcd()?;
    command.current_dir(&folder).args(flags).arg("--data-dir").arg(std::path::absolute(data_dir)?).args([
        &format!("--listen-client-urls=unix://{SOCKET}"),
        &format!("--advertise-client-urls=unix://{SOCKET}"),
        "--listen-peer-urls=unix://peers:0",
        "--enable-grpc-gateway=false",
    ]);
    let (mut server, etcd) = (Server::start(&mut command)?, Etcd::on_socket(&folder.path().join(SOCKET))?);
    let visit = async {
        let mut backoff = Backoff::new(Duration::from_millis(50), Duration::from_secs(1));
        loop {
            match etcd.header().await {
                Ok(header) => return look(&etcd, header).await,
                Err(_) => backoff.wait().await,
            }
        }
    };
    let seen = tokio::select! {
        seen = visit => seen,
        failure = server.failure() => return Err(failure),
    };
    server.stop().await.and(seen)
}

async fn pass_on(log: ChildStderr) -> Option<Blame> {
    let (mut lines, mut verdict) = (BufReader::new(log).split(b'\n'), Verdict::default());
    while let Ok(Some(mut line)) = lines.next_segment().await {
        verdict.hear(&String::from_utf8_lossy(&line));
        line.push(b'\n');
        // etcd must go on if nobody reads the log.
        let _ = std::io::stderr().write_all(&line);
    }
    verdict.blame()
}

enum Blame {
    Data(&'static str),
    Machine(&'static str),
}

/// The last sign of each kind, with its line's number.
#[derive(Default)]
struct Verdict {
    lines: usize,
    damage: Option<(usize, &'static str)>,
    misfortune: Option<(usize, &'static str)>,
}

impl Verdict {
    fn hear(&mut self, line: &str) {
        self.lines += 1;
        let find = |signs: &[&'static str]| {
            signs.iter().find(|sign| line.contains(**sign)).map(|sign| (self.lines, *sign))
        };
        (self.damage, self.misfortune) =
            (find(&DAMAGE).or(self.damage), find(&MISFORTUNE).or(self.misfortune));
    }

    fn blame(&self) -> Option<Blame> {
        let recent = |found: Option<(usize, &'static str)>| {
            found.filter(|(line, _)| self.lines - line < LAST_LINES).map(|(_, sign)| sign)
        };
        recent(self.misfortune).map(Blame::Machine).or(recent(self.damage).map(Blame::Data))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_damage(log: &[&str]) -> bool {
        let mut verdict = Verdict::default();
        log.iter().for_each(|line| verdict.hear(line));
        matches!(verdict.blame(), Some(Blame::Data(_)))
    }

    #[test]
    fn only_a_last_word_about_the_data_blames_the_data() {
        assert!(is_damage(&["starting", "read wal error (walpb: crc mismatch) and cannot be repaired"]));
        assert!(!is_damage(&["open /var/etcd/ssl/server/tls.crt: no such file or directory"]));
        assert!(!is_damage(&["write wal: no space left on device", "wal: file not found"]));
        assert!(!is_damage(&[&["a client sent proto: illegal tag"], &["serving"; LAST_LINES][..]].concat()));
    }
}
