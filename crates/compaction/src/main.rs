fn main() -> std::process::ExitCode {
    hub_core::launch(compaction::PROGRAM, compaction::setup)
}
