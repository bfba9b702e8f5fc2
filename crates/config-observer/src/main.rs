fn main() -> std::process::ExitCode {
    hub_core::launch(config_observer::PROGRAM, config_observer::setup)
}
