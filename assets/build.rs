//! `include_dir!` does not tell Cargo what it read, so an edited file would not be built in.

fn main() {
    println!("cargo::rerun-if-changed=content");
    println!("cargo::rerun-if-changed=locales");
    println!("cargo::rerun-if-changed=maps");
    println!("cargo::rerun-if-changed=roles");
    println!("cargo::rerun-if-changed=scenarios");
    println!("cargo::rerun-if-changed=scripts");
}
