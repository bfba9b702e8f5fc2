fn main() -> std::process::ExitCode {
    hub_core::launch(agent::PROGRAM, agent::setup)
}
