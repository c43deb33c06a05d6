//! The workloads: the stock game, with a little more content.

use std::fmt::Write;

use anyhow::{Context, Result};
use glam::{Vec2, Vec3};
use throng_schema::CommandId;
use throng_sim::{Assets, Game, Input, Join, Plugins, Registry, rules::Health};

use crate::landscape::{self, PLOT};

pub(super) const TICK_MS: f64 = 1000.0 / 30.0;

/// Who does what, and where.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
pub enum Workload {
    /// Everyone runs in a 60 m square, and a tenth change health each tick.
    Plaza,
    /// The plaza, where everyone stands, runs, steers and dodges as players do.
    Festival,
    /// Two factions move as in the festival, and each avatar casts a 5 m blast every 1.5 s.
    Brawl,
    /// Everyone runs on 4 km of hills, among 100,000 dogs that wander while a player is within 50 m.
    World,
    /// The world, but its dogs attack whom they notice, so that everyone has several at their heels.
    Wilds,
    /// Two factions run, and cast as in the brawl, on 2 km of hills in 40 m cells, among 20,000 dogs that attack.
    Marches,
}

impl Workload {
    /// Whether it takes place on the landscape, and not in the plaza.
    pub fn is_open_country(self) -> bool {
        self.country().is_some()
    }

    /// Whether avatars move as players do, and not on smooth arcs.
    pub(super) fn is_erratic(self) -> bool {
        matches!(self, Self::Festival | Self::Brawl)
    }

    /// The landscape's side in metres, its mobs, and what else its map has.
    fn country(self) -> Option<(f32, usize, &'static str)> {
        match self {
            Self::Plaza | Self::Festival | Self::Brawl => None,
            Self::World | Self::Wilds => Some((4000.0, 100_000, "")),
            Self::Marches => Some((2000.0, 20_000, "cell_size = 40\ninteraction_range = 35\n")),
        }
    }
}

pub(super) struct Setting {
    pub(super) workload: Workload,
    pub(super) plugins: Plugins,
    pub(super) game: Game,
    pub(super) map: &'static str,
    /// Runners keep within this of the origin, on both axes.
    pub(super) half_side: f32,
    pub(super) step: CommandId,
    pub(super) maneuver: CommandId,
    pub(super) cast: CommandId,
    /// The percent of the runners that are in a jump at any time.
    pub(super) jumping: u8,
}

/// The square is the plaza without its portal. The dead would neither run nor cast, so nobody has little enough
/// health to die.
const BRAWL: &str = r#"
    [map.square]
    extends = "plaza"
    [faction.red]
    [faction.blue]
    [avatar.red]
    extends = "adventurer"
    faction = "red"
    health = 2000000
    [avatar.blue]
    extends = "red"
    faction = "blue"
    [avatar.friend_of_dogs]
    extends = "adventurer"
    faction = "beasts"
"#;

fn wounds(registry: &mut Registry) {
    registry.rule::<&mut Health>("wound", |turn, mut health| {
        // The bits above the lowest twenty count births.
        if ((turn.id().to_bits() >> 20) + turn.tick()).is_multiple_of(10) {
            let points = 100 + (health.current() + 37) % 100;
            health.set(points);
        }
        Ok(())
    });
}

fn world(assets: &mut Assets, (side, mobs, more): (f32, usize, &str)) -> Result<()> {
    let agent = landscape::bake_options();
    let mut text = format!(
        "[map.world]\nmesh = 'world'\nagent = {{ voxel_width = {}, tile_voxels = {} }}\n{more}",
        agent.voxel_width, agent.tile_voxels
    );
    // The corners of the landscape's plots are clear of obstacles.
    let across = (side / PLOT) as usize - 1;
    let packs = across * across;
    for pack in 0..packs {
        let at = (Vec2::new((pack % across) as f32, (pack / across) as f32) + 1.0) * PLOT - side / 2.0;
        let count = (pack + 1) * mobs / packs - pack * mobs / packs;
        writeln!(text, "[spawn.pack{pack}]\nmap = 'world'\nmob = 'dog'\nradius = 28\ncount = {count}")?;
        writeln!(text, "at = [{}, {}, {}]", at.x, landscape::height(at), at.y)?;
    }
    assets.insert("content/world.toml", text);
    assets.insert_mesh("world", landscape::rolling(side));
    Ok(())
}

impl Setting {
    pub(super) fn new(workload: Workload) -> Result<Self> {
        let (mut assets, mut plugins) = (Assets::from_files(throng_assets::files()), Plugins::stock());
        assets.insert("content/brawl.toml", BRAWL);
        if matches!(workload, Workload::Plaza | Workload::Festival) {
            plugins = plugins.with(wounds);
        }
        workload.country().map_or(Ok(()), |country| world(&mut assets, country))?;
        let (map, half_side) = workload.country().map_or(("square", 30.0), |it| ("world", it.0 / 2.0 - 5.0));
        let game = Game::load(plugins.clone(), assets)?;
        let command = |name| game.schema().command(name).context("the stock game lacks a command");
        let (step, maneuver, cast) = (command("move")?, command("maneuver")?, command("cast")?);
        Ok(Self { workload, map, half_side, step, maneuver, cast, jumping: 0, plugins, game })
    }

    /// Avatars spread evenly. The first `observers` stand in a square grid that reaches the corners.
    pub(super) fn joins(&self, avatars: usize, observers: usize) -> Result<Vec<Input>> {
        let (terrain, mut rng, across) =
            (self.game.terrain(self.map)?, fastrand::Rng::with_seed(1), observers.isqrt());
        let joins = (0..avatars).map(|index| {
            let mut join = Join::new(index as u64, &format!("Player-{index}"));
            let mut share = Vec2::new((index % across) as f32, (index / across) as f32) / (across - 1) as f32;
            while join.at.is_none() {
                let at = (share * 2.0 - 1.0) * self.half_side;
                let height = if self.workload.is_open_country() { landscape::height(at) } else { 0.0 };
                let spot =
                    terrain.locate(Vec3::new(at.x, height, at.y), 1.0).filter(|_| share.max_element() <= 1.0);
                join.at = spot.map(|spot| spot.position);
                share = Vec2::new(rng.f32(), rng.f32());
            }
            join.avatar = match self.workload {
                Workload::Plaza | Workload::Festival => None,
                Workload::World => Some("friend_of_dogs".into()),
                Workload::Brawl | Workload::Wilds | Workload::Marches => {
                    Some(["red", "blue"][index % 2].into())
                }
            };
            Input::Join(Box::new(join))
        });
        Ok(joins.collect())
    }
}
