//! Finds the npm package three.js, which the 3D view runs on. It is no part of the binary.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use axum::body::Bytes;

/// The release that the page is written for. three.js changes its interface with each.
pub(super) const RELEASE: &str = "0.188";
/// All of the package that the page loads. Nothing else of its folder is served.
const FILES: [&str; 5] = [
    "build/three.core.js",
    "build/three.module.js",
    "examples/jsm/loaders/GLTFLoader.js",
    "examples/jsm/utils/BufferGeometryUtils.js",
    "examples/jsm/utils/SkeletonUtils.js",
];
const IN_CHECKOUT: &str = "net/clients/web/node_modules/three";

type Package = BTreeMap<&'static str, Bytes>;

/// Where it may be: as `THRONG_THREE` says, or else in a release archive, where `npm install` was run, or in a checkout.
fn folders() -> Vec<PathBuf> {
    if let Some(folder) = std::env::var_os("THRONG_THREE") {
        return vec![folder.into()];
    }
    let binary = std::env::current_exe().unwrap_or_default();
    let checkout = binary.ancestors().find(|folder| folder.ends_with("target")).and_then(Path::parent);
    let fixed = [binary.with_file_name("three"), "node_modules/three".into(), IN_CHECKOUT.into()];
    fixed.into_iter().chain(checkout.map(|root| root.join(IN_CHECKOUT))).collect()
}

fn read(folder: &Path) -> Option<Package> {
    let manifest: serde_json::Value =
        serde_json::from_slice(&std::fs::read(folder.join("package.json")).ok()?).ok()?;
    manifest["version"].as_str()?.strip_prefix(RELEASE).filter(|patch| patch.starts_with('.'))?;
    FILES.into_iter().map(|file| Some((file, std::fs::read(folder.join(file)).ok()?.into()))).collect()
}

/// It is looked for until it is found, so adding it takes no restart.
pub(super) async fn package() -> Option<&'static Package> {
    static FOUND: OnceLock<Package> = OnceLock::new();
    if let Some(package) = FOUND.get() {
        return Some(package);
    }
    let found =
        tokio::task::spawn_blocking(|| folders().iter().find_map(|folder| read(folder))).await.ok()??;
    Some(FOUND.get_or_init(|| found))
}

/// The command that adds it, in the folder where the server runs.
pub(super) fn command() -> String {
    if Path::new("net/clients/web/package.json").is_file() {
        "npm ci --prefix net/clients/web".into()
    } else {
        format!("npm install --prefix . three@{RELEASE}")
    }
}
