fn main() -> std::process::ExitCode {
    hub_core::launch(overrider::PROGRAM, overrider::setup)
}
