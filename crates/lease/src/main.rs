fn main() -> std::process::ExitCode {
    hub_core::launch(lease::PROGRAM, lease::setup)
}
