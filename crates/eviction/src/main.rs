fn main() -> std::process::ExitCode {
    hub_core::launch(eviction::PROGRAM, eviction::setup)
}
