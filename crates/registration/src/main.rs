fn main() -> std::process::ExitCode {
    hub_core::launch(registration::PROGRAM, registration::setup)
}
