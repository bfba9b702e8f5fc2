fn main() -> std::process::ExitCode {
    hub_core::launch(rollout::PROGRAM, rollout::setup)
}
