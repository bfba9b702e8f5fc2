fn main() -> std::process::ExitCode {
    hub_core::launch(legacy_placement::PROGRAM, legacy_placement::setup)
}
