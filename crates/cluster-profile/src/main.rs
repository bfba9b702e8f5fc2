fn main() -> std::process::ExitCode {
    hub_core::launch(cluster_profile::PROGRAM, cluster_profile::setup)
}
