//! Approves certificate renewals. A first certificate needs a person, as through `hubctl accept`, unless a
//! listed user asks for it under a name that is new.

pub mod name;
pub mod request;

mod first_join;
mod pkcs10;
mod renewal;

use clap::Args;
use hub_core::membership::CLUSTER_LABEL;
use hub_core::{Program, Runtime, Scope};
use k8s_openapi::api::certificates::v1::CertificateSigningRequest;

pub const PROGRAM: Program = Program::on_hub("hub-csr", env!("CARGO_PKG_DESCRIPTION"));

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct Flags {
    /// Users whose requests to join under a new name are approved and accepted without a person
    #[arg(
        long,
        env = "FLEETHUB_CLUSTER_AUTO_APPROVAL_USERS",
        value_delimiter = ',',
        value_name = "USER,..."
    )]
    cluster_auto_approval_users: Vec<String>,
}

pub async fn setup(runtime: &mut Runtime, flags: Flags) -> anyhow::Result<()> {
    let requests = runtime.client.of::<CertificateSigningRequest>();
    let requests = runtime.watch(requests, Scope::with_label(CLUSTER_LABEL))?;
    renewal::start(runtime, &requests);
    let users = flags.cluster_auto_approval_users.iter().map(|user| user.trim().to_owned());
    let users: Vec<_> = users.filter(|user| !user.is_empty()).collect();
    if !users.is_empty() {
        first_join::start(runtime, &requests, users)?;
    }
    Ok(())
}
