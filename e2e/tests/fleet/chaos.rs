use anyhow::Result;
use testbed::chaos::{self, Flags};

use crate::world::FLEETS;

#[tokio::test(flavor = "multi_thread")]
async fn under_random_faults_nothing_is_lost_and_the_fleet_converges() -> Result<()> {
    let _turn = FLEETS.acquire().await?;
    chaos::run(Flags { seed: 1, seeds: 2, steps: 16, silence: 6 }).await
}
