fn main() -> std::process::ExitCode {
    hub_core::launch(placement::PROGRAM, placement::setup)
}
