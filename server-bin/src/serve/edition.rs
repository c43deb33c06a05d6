//! The content that a process starts with.

use throng_realm::{Role, Services};
use throng_sim::{Game, Plugins};

/// The cluster's, if it runs any. The process's `own` files may hold an edit that a reload has refused.
pub(super) fn choose(
    role: &Role,
    services: &Services,
    plugins: Plugins,
    own: anyhow::Result<Game>,
) -> anyhow::Result<Game> {
    let Some(running) = throng_realm::running_game(role, services, plugins)? else { return own };
    match own {
        Ok(own) if own.pack_without_terrain() == running.pack_without_terrain() => {}
        Ok(_) => tracing::warn!(
            "took the cluster's content, which differs from this process's; reload to replace it"
        ),
        Err(error) => {
            tracing::warn!("took the cluster's content; this process's own does not load:\n{error:#}")
        }
    }
    Ok(running)
}
