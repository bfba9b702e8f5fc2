fn main() -> std::process::ExitCode {
    hub_core::launch(backup_copy::PROGRAM, backup_copy::setup)
}
