//! Running a program to its end.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};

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
