fn main() -> std::process::ExitCode {
    hub_core::launch(etcd::PROGRAM, etcd::setup)
}
