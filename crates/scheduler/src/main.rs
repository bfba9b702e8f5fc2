fn main() -> std::process::ExitCode {
    hub_core::launch(scheduler::PROGRAM, scheduler::setup)
}
