//! The seven handlers, in the order that both an update and a deletion take.

mod conditions;
mod identity;
mod legacy;
mod machines;
mod subnets;

use std::time::Duration;

use hub_core::{Key, Refusal};

use crate::failure::{Failure, Result};
use crate::flags::Profile;
use crate::kinds::GiantSwarm;
use crate::pass::Pass;
use crate::pipeline::{Flow, Handlers};
use crate::subject::RELEASE;
use legacy::Target;

#[derive(Clone, Copy)]
pub enum Handler {
    Machines,
    Conditions,
    Release,
    Identity,
    Legacy(Target),
    Subnets,
}

impl Handler {
    pub fn of(profile: Profile) -> &'static [Self] {
        match profile {
            Profile::Giantswarm => &[
                Self::Machines,
                Self::Conditions,
                Self::Release,
                Self::Identity,
                Self::Legacy(Target::ClusterConfig),
                Self::Legacy(Target::Config),
                Self::Subnets,
            ],
            Profile::Subnets => &[Self::Conditions, Self::Subnets],
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Machines => "azureclusterupgrade",
            Self::Conditions => "azureclusterconditions",
            Self::Release => "release",
            Self::Identity => "azureclusteridentity",
            Self::Legacy(Target::ClusterConfig) => "azureclusterconfig",
            Self::Legacy(Target::Config) => "azureconfig",
            Self::Subnets => "subnet",
        }
    }
}

impl Handlers for Pass<'_> {
    type Handler = Handler;
    const PAUSE: Duration = Duration::from_secs(1);

    async fn handle(&mut self, handler: Handler) -> Result<Flow> {
        let (operator, is_deletion) = (self.operator, self.subject.object.is_deleting());
        match (handler, &operator.kinds.giant_swarm) {
            (Handler::Legacy(target), Some(kinds)) if is_deletion => {
                legacy::delete(self, kinds, target).await
            }
            // Subnets go with the resource group, which is another controller's.
            _ if is_deletion => Ok(Flow::Done),
            (Handler::Conditions, _) => conditions::ensure(self).await,
            (Handler::Subnets, _) => subnets::ensure(self).await,
            (_, None) => Ok(Flow::Done),
            (Handler::Machines, Some(kinds)) => machines::ensure(self, kinds).await,
            (Handler::Release, Some(kinds)) => read_release(self, kinds).await,
            (Handler::Identity, Some(kinds)) => identity::ensure(self, kinds).await,
            (Handler::Legacy(target), Some(kinds)) => legacy::ensure(self, kinds, target).await,
        }
    }

    fn measure(&mut self, handler: Handler, took: Duration) {
        self.operator.meters.ran(handler.name(), self.subject.object.is_deleting(), took);
    }
}

async fn read_release(pass: &mut Pass<'_>, kinds: &GiantSwarm) -> Result<Flow> {
    let key = release_key(pass.subject.label(RELEASE))?;
    let release =
        kinds.releases.get(&key).await?.ok_or_else(|| Failure::Missing(format!("Release {key}")))?;
    pass.release = release.parse()?;
    Ok(Flow::Done)
}

fn release_key(version: &str) -> Result<Key, Refusal> {
    match version.strip_prefix('v').unwrap_or(version) {
        "" => Err(Refusal::new("InvalidLabels", format!("the label {RELEASE} must be set"))),
        bare => Ok(Key::named(&format!("v{bare}"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_releases_name_has_one_v() {
        assert_eq!(
            ["14.1.0", "v14.1.0"].map(|version| release_key(version).unwrap().to_string()),
            ["v14.1.0"; 2]
        );
        assert!(release_key("").is_err());
    }
}
