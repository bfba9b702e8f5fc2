fn main() -> std::process::ExitCode {
    hub_core::launch(azure_cluster::PROGRAM, azure_cluster::setup)
}
