fn main() -> std::process::ExitCode {
    hub_core::launch(workgen::PROGRAM, workgen::setup)
}
