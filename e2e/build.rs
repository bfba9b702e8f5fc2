//! Has the tests against Open Cluster Management's programs count as ignored unless those are at hand.

fn main() {
    println!("cargo::rerun-if-env-changed=OCM_BIN_DIR");
    println!("cargo::rustc-check-cfg=cfg(stock)");
    if std::env::var_os("OCM_BIN_DIR").is_some_and(|folder| !folder.is_empty()) {
        println!("cargo::rustc-cfg=stock");
    }
}
