fn main() -> std::process::ExitCode {
    hub_core::launch(staged_update::PROGRAM, staged_update::setup)
}
