fn main() -> std::process::ExitCode {
    hub_core::launch(dashboard::PROGRAM, dashboard::setup)
}
