//! The question before a destructive command.

use std::io::{BufRead, IsTerminal, stdin};

use anyhow::{bail, ensure};
use clap::Args;

use crate::{Hub, printable};

#[derive(Args)]
pub struct Consent {
    /// Do not ask first. Needed without a terminal
    #[arg(short, long)]
    yes: bool,
}

impl Consent {
    /// Says what is about to be done, and to which hub. Fails unless the user agrees.
    pub fn ask(&self, hub: &Hub, action: &str) -> anyhow::Result<()> {
        let plan = printable(&format!("{action} on the hub {}", hub.address()));
        if self.yes {
            eprintln!("Going to {plan}.");
            return Ok(());
        }
        if !stdin().is_terminal() {
            bail!("this would {plan}; there is no terminal to ask on, so add --yes");
        }
        eprint!("This will {plan}. Go on? [y/N] ");
        let mut answer = String::new();
        stdin().lock().read_line(&mut answer)?;
        ensure!(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"), "nothing was changed");
        Ok(())
    }
}
