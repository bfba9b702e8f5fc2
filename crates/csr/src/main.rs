fn main() -> std::process::ExitCode {
    hub_core::launch(csr::PROGRAM, csr::setup)
}
