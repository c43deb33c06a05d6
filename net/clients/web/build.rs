//! Tells Cargo which folders are embedded, so that editing the page rebuilds it.

fn main() {
    for folder in ["client/src", "page"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
