//! What goes wrong, and how it ends.

use hub_core::SignedDuration;

use super::rig::{Program, Rig};
use crate::Process;

#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    Kill(Program),
    Pause(Program),
    /// On the proxy at this position.
    Network(usize, Trouble),
    /// On every proxy.
    Everywhere(Trouble),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trouble {
    Errors,
    LostReplies,
    DelayedWatches,
    ExpiredVersions,
    Cut,
    Skew { minutes: i64 },
}

impl Fault {
    pub fn random(random: &mut fastrand::Rng, rig: &Rig) -> Self {
        let controllers: Vec<_> = rig.fleet.pods.keys().collect();
        let program = match random.u8(..12) {
            0 => Program::ApiServer,
            1..=4 => Program::Agent(random.usize(..rig.members.len())),
            _ => Program::Controller(controllers[random.usize(..controllers.len())].clone()),
        };
        let troubles = [
            Trouble::Errors,
            Trouble::LostReplies,
            Trouble::DelayedWatches,
            Trouble::ExpiredVersions,
            Trouble::Cut,
            Trouble::Skew { minutes: random.i64(-90..90) },
        ];
        let trouble = troubles[random.usize(..troubles.len())];
        match random.u8(..10) {
            0 | 1 => Self::Kill(program),
            2 => Self::Pause(program),
            3 | 4 => Self::Everywhere(trouble),
            _ => Self::Network(random.usize(..rig.proxies.len()), trouble),
        }
    }

    pub fn describe(&self, rig: &Rig) -> String {
        match self {
            Self::Network(at, trouble) => format!("{trouble:?} from {}", rig.proxies[*at].0),
            other => format!("{other:?}"),
        }
    }

    /// False for what is over as soon as it has happened.
    pub fn lasts(&self) -> bool {
        use Trouble::ExpiredVersions;
        !matches!(
            self,
            Self::Kill(Program::ApiServer)
                | Self::Network(_, ExpiredVersions)
                | Self::Everywhere(ExpiredVersions)
        )
    }

    /// Begins it, or ends it.
    pub async fn set(&self, rig: &mut Rig, is_on: bool) -> anyhow::Result<()> {
        match self {
            Self::Kill(Program::ApiServer) if is_on => {
                rig.fleet.hub.stop_api_server();
                rig.fleet.hub.start_api_server().await?;
            }
            Self::Kill(Program::Controller(name)) if is_on => drop(rig.fleet.controllers.remove(name)),
            Self::Kill(Program::Agent(member)) if is_on => rig.members[*member].agent = None,
            Self::Kill(_) => {}
            // One that has exited meanwhile needs no signal.
            Self::Pause(program) => {
                drop(rig.process(program).map(if is_on { Process::pause } else { Process::resume }))
            }
            Self::Network(at, trouble) => trouble.set(&rig.proxies[*at..=*at], is_on),
            Self::Everywhere(trouble) => trouble.set(&rig.proxies, is_on),
        }
        Ok(())
    }
}

impl Trouble {
    fn set(self, proxies: &[(String, super::proxy::Proxy)], is_on: bool) {
        let share = if is_on { 0.3 } else { 0.0 };
        for (_, proxy) in proxies {
            proxy.change(|weather| match self {
                Self::Errors => weather.errors = share,
                Self::LostReplies => weather.lost_replies = share,
                Self::DelayedWatches => weather.delays_watches = is_on,
                Self::ExpiredVersions => weather.expiries += u64::from(is_on),
                Self::Cut => weather.is_cut = is_on,
                Self::Skew { minutes } => {
                    weather.skew = SignedDuration::from_mins(if is_on { minutes } else { 0 })
                }
            });
        }
    }
}
