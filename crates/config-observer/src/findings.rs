//! What a pass has to tell, beside the document.

use hub_core::conditions::Condition;
use hub_core::{Events, Key, Meta, Refusal};
use kube::core::ApiResource;

use crate::inputs::Input;

const DEGRADED: &str = "ConfigObservationDegraded";

#[derive(Debug, Default, PartialEq)]
pub struct Findings {
    pub errors: Vec<String>,
    /// Inputs that are not there, so that the last value stands.
    pub missing: Vec<String>,
    /// Changes that were asked for and not made.
    pub suppressed: Vec<String>,
    pub warnings: Vec<Refusal>,
    /// Reasons and notes for Events, which are due once the document is stored.
    pub changes: Vec<(&'static str, String)>,
    /// What is to become of the copy of the cloud config, if that could be decided.
    pub cloud_config: Option<CloudConfig>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CloudConfig {
    CopyOf(Key),
    Delete,
}

/// An observer's way of saying that its previous values stand.
#[derive(Debug)]
pub struct Keep;

impl Findings {
    /// The input, or None if the cluster has no use for it. If it is missing, that is also a Warning of this reason.
    pub fn need<'a, T>(
        &mut self,
        input: &'a Input<T>,
        reason: Option<&'static str>,
    ) -> Result<Option<&'a T>, Keep> {
        match input {
            Input::Found(found) => Ok(Some(found)),
            Input::Stale(last, what) => {
                add_once(&mut self.missing, what);
                Ok(Some(last))
            }
            Input::Unused => Ok(None),
            Input::Missing(what) => {
                add_once(&mut self.missing, what);
                reason.into_iter().for_each(|reason| self.warn(reason, what));
                Err(Keep)
            }
            Input::Broken(why) => Err(self.fail(why)),
        }
    }

    pub fn fail(&mut self, why: &str) -> Keep {
        add_once(&mut self.errors, why);
        Keep
    }

    pub fn warn(&mut self, reason: &'static str, why: &str) {
        self.warnings.push(Refusal::new(reason, why));
    }

    /// Takes in the write of the document. None means that it failed, and that error then stands alone, since nothing
    /// that the observers found has taken effect. A conflict is no failure, and starts the pass anew.
    pub fn note_write<T>(&mut self, written: hub_core::Result<T>) -> hub_core::Result<Option<T>> {
        let error = match written {
            Err(error) if !error.is_race() => error,
            written => return written.map(Some),
        };
        // A refusal can quote the document.
        let error = error.to_string();
        let error = error.rsplit_once('@').map_or(error.as_str(), |(_, rest)| rest);
        self.errors = vec![format!("error writing updated observed config: {error}")];
        self.warn("ObservedConfigWriteError", error);
        self.changes.clear();
        Ok(None)
    }

    pub fn conditions(&self) -> [Condition; 3] {
        [
            listing(DEGRADED, "Error", &self.errors),
            listing("ConfigInputsMissing", "LastValueKept", &self.missing),
            listing("ConfigChangeSuppressed", "ProfileUpdateProhibited", &self.suppressed),
        ]
    }

    pub fn announce(&self, events: &Events, kind: &ApiResource, about: &Meta) {
        self.warnings.iter().for_each(|warning| events.warning(kind, about, warning));
        for (reason, note) in &self.changes {
            tracing::info!(reason, note);
            events.normal(kind, about, reason, note);
        }
    }
}

/// A condition that is True while there is something to list, and otherwise has no reason.
pub fn listing(type_: &str, reason: &str, lines: &[String]) -> Condition {
    Condition::new(type_, !lines.is_empty(), if lines.is_empty() { "" } else { reason }, lines.join("\n"))
}

/// Several observers read the same input.
fn add_once(lines: &mut Vec<String>, line: &str) {
    if !lines.iter().any(|known| known == line) {
        lines.push(line.to_owned());
    }
}
