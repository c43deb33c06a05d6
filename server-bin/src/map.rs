//! `throng map`: what the server makes of a level's mesh.

mod picture;
mod progress;
mod queries;
#[cfg(test)]
mod tests;

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use glam::Vec3Swizzles;
use throng_net::wire::hex;
use throng_sim::{Game, Plugins};
use throng_terrain::{BakeOptions, Mesh, Reach, Sight, Spot, Terrain, TerrainError};

use self::picture::{Marker, Picture};
pub(crate) use self::progress::log_bake;
use crate::game::ImportFlags;

/// Partial paths followed for one row. Each crosses a tile or more, so no real route has as many.
const MAX_LEGS: usize = 1 << 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Import and bake a mesh, and describe it
    Info {
        #[command(flatten)]
        source: Source,
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        agent: Agent,
    },
    /// Draw a map from above as SVG: its navmesh, spawns, routes, portals and places
    Draw {
        /// A map of the game, or an OBJ, glTF or GLB file [default: the starting map]
        map: Option<String>,
        #[command(flatten)]
        game: crate::game::Source,
        #[command(flatten)]
        import: ImportFlags,
        /// Write to this file, and not to standard output
        #[arg(long, short, value_name = "FILE.svg")]
        out: Option<PathBuf>,
        /// Leave out what is higher than this, to show a lower storey
        #[arg(long, value_name = "METRES", allow_negative_numbers = true)]
        below: Option<f32>,
    },
    /// Find a path for each row of a CSV file, as mobs do, and print `reachable,length`
    Path {
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        queries: queries::Queries,
        /// How far from the walkable surface an end may be
        #[arg(long, value_name = "METRES", default_value_t = 2.0, allow_negative_numbers = true)]
        reach: f32,
        #[command(flatten)]
        agent: Agent,
    },
    /// Test sight along each row of a CSV file, as spells do, and print `visible`
    Sight {
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        queries: queries::Queries,
    },
}

#[derive(clap::Args)]
struct Source {
    /// An OBJ, glTF or GLB file
    mesh: PathBuf,
    #[command(flatten)]
    import: ImportFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Baking", allow_negative_numbers = true)]
struct Agent {
    /// How far the agent keeps from walls and ledges
    #[arg(long, value_name = "METRES", default_value_t = BakeOptions::default().radius)]
    radius: f32,
    /// The headroom that the agent needs
    #[arg(long, value_name = "METRES", default_value_t = BakeOptions::default().height)]
    height: f32,
    /// The highest step that the agent takes
    #[arg(long, value_name = "METRES", default_value_t = BakeOptions::default().climb)]
    climb: f32,
    /// The steepest walkable slope
    #[arg(long, value_name = "DEGREES", default_value_t = BakeOptions::default().slope)]
    slope: f32,
    /// A voxel's side
    #[arg(long, value_name = "METRES", default_value_t = BakeOptions::default().voxel_width)]
    voxel_width: f32,
    /// A voxel's height
    #[arg(long, value_name = "METRES", default_value_t = BakeOptions::default().voxel_height)]
    voxel_height: f32,
    /// A tile's side
    #[arg(long, value_name = "VOXELS", default_value_t = BakeOptions::default().tile_voxels)]
    tile_voxels: u16,
    /// Threads that bake, or 0 for one a core
    #[arg(long, value_name = "N", default_value_t = BakeOptions::default().threads)]
    threads: u16,
}

pub(crate) fn run(args: Args, plugins: Plugins) -> anyhow::Result<()> {
    let text = answer(args, plugins)?;
    crate::output::unless_unread(std::io::stdout().write_all(text.as_bytes()))
        .context("cannot write to standard output")
}

/// All that the command prints, so that a failure prints no half of a table.
fn answer(args: Args, plugins: Plugins) -> anyhow::Result<String> {
    match args.action {
        Action::Info { source, json, agent } => info(&source, &agent, json),
        Action::Draw { map, game, import, out, below } => {
            if out
                .as_ref()
                .and_then(|path| path.extension())
                .is_some_and(|end| !end.eq_ignore_ascii_case("svg"))
            {
                bail!("the picture is SVG, so --out must end in .svg");
            }
            let picture = draw(map, &game, &import, plugins, below.unwrap_or(f32::INFINITY))?;
            match out {
                Some(path) => crate::pack::replace(&path, picture.as_bytes()).map(|()| String::new()),
                None => Ok(picture),
            }
        }
        Action::Path { source, queries, reach, agent } => {
            if reach.is_nan() || reach < 0.0 {
                bail!("--reach is {reach}, but must be a distance of 0 or more");
            }
            let (options, rows) = (agent.options()?, queries::read(&queries)?);
            let terrain = source.bake(&source.open()?, &options).with_context(|| source.name())?;
            let mut text = String::from("reachable,length\n");
            for [from, to] in rows {
                let ends = terrain.locate(from, reach).zip(terrain.locate(to, reach));
                let length = ends.and_then(|(from, to)| path_length(&terrain, from, to));
                writeln!(text, "{},{:.4}", u8::from(length.is_some()), length.unwrap_or(0.0))?;
            }
            Ok(text)
        }
        Action::Sight { source, queries } => {
            let rows = queries::read(&queries)?;
            let mesh = source.open()?;
            mesh.hint().inspect(|hint| tracing::warn!("{}: {hint}", source.name()));
            let sight = Sight::new(&mesh);
            let lines =
                rows.into_iter().map(|[from, to]| if sight.visible(from, to) { "1\n" } else { "0\n" });
            Ok(std::iter::once("visible\n").chain(lines).collect())
        }
    }
}

fn draw(
    map: Option<String>,
    source: &crate::game::Source,
    import: &ImportFlags,
    plugins: Plugins,
    ceiling: f32,
) -> anyhow::Result<String> {
    let mut assets = source.open()?;
    let mesh = map.as_deref().map(Path::new).filter(|path| path.is_file() && path.extension().is_some());
    import.start_on(mesh, &mut assets)?;
    let game = Game::load(plugins, assets)?;
    let title = map.as_deref().unwrap_or(game.starting_map());
    let name = if mesh.is_some() { game.starting_map() } else { title };
    let names: Vec<_> = game.map_names().collect();
    ensure!(
        names.contains(&name),
        "there is no file or map called {name:?}; the maps are {}",
        names.join(", ")
    );
    let (terrain, resources) = game.layout(name)?;
    // A bare mesh has only the dogs that `serve --map` would add.
    let markers = Marker::all(&game, name, &terrain, if mesh.is_some() { Vec::new() } else { resources });
    for marker in markers.iter().filter(|marker| marker.is_astray(&terrain)) {
        tracing::warn!("{} is off the navmesh", marker.resource);
    }
    Ok(Picture::new(title, &terrain, markers, ceiling).to_string())
}

impl Source {
    fn open(&self) -> Result<Mesh, TerrainError> {
        Mesh::open(&self.mesh, &self.import.options()?)
    }

    fn bake(&self, mesh: &Mesh, options: &BakeOptions) -> Result<Terrain, TerrainError> {
        Terrain::bake_reporting(mesh, options, &*log_bake(&self.name(), mesh))
    }

    fn name(&self) -> String {
        self.mesh.display().to_string()
    }
}

impl Agent {
    fn options(&self) -> Result<BakeOptions, TerrainError> {
        let mut options = BakeOptions::default();
        options.radius = self.radius;
        options.height = self.height;
        options.climb = self.climb;
        options.slope = self.slope;
        options.voxel_width = self.voxel_width;
        options.voxel_height = self.voxel_height;
        options.tile_voxels = self.tile_voxels;
        options.threads = self.threads;
        options.validate().map(|()| options)
    }
}

#[derive(serde::Serialize)]
struct Info {
    triangles: usize,
    bounds: [[f32; 3]; 2],
    walkable_area: f32,
    /// This and the rest are absent when nothing is walkable.
    heartland: Option<[f32; 3]>,
    baked_bytes: Option<usize>,
    hash: Option<String>,
}

fn info(source: &Source, agent: &Agent, json: bool) -> anyhow::Result<String> {
    let options = agent.options()?;
    let mesh = source.open()?;
    let terrain = match source.bake(&mesh, &options) {
        // The bounds are what tells a user that the scale or the axis is wrong, so they are still shown.
        Err(error @ TerrainError::NothingWalkable) => {
            tracing::warn!("{}: {error}", source.name());
            None
        }
        baked => Some(baked.with_context(|| source.name())?),
    };
    let terrain = terrain.as_ref();
    let info = Info {
        triangles: mesh.triangle_count(),
        bounds: mesh.bounds().map(Into::into),
        walkable_area: terrain.map_or(0.0, Terrain::walkable_area),
        heartland: terrain.map(|terrain| terrain.heartland().position.into()),
        baked_bytes: terrain.map(|terrain| terrain.to_bytes().len()),
        hash: terrain.map(|terrain| hex(&terrain.hash())),
    };
    if json {
        return Ok(serde_json::to_string(&info)? + "\n");
    }
    let point = |[x, y, z]: [f32; 3]| format!("({x:.2}, {y:.2}, {z:.2})");
    let mut text = String::new();
    writeln!(text, "triangles      {}", info.triangles)?;
    writeln!(text, "bounds         {} to {}", point(info.bounds[0]), point(info.bounds[1]))?;
    writeln!(text, "walkable area  {:.1} square metres", info.walkable_area)?;
    if let Info { heartland: Some(heartland), baked_bytes: Some(bytes), hash: Some(hash), .. } = info {
        writeln!(text, "heartland      {}", point(heartland))?;
        writeln!(text, "baked          {bytes} bytes, SHA-256 {hash}")?;
    }
    Ok(text)
}

/// The length of the whole way, walked as a mob would: to the end of each partial path, then asking again.
fn path_length(terrain: &Terrain, mut at: Spot, to: Spot) -> Option<f64> {
    let mut length = 0.0;
    for _ in 0..MAX_LEGS {
        let path = terrain.path(at, to);
        for corner in path.corners {
            length += f64::from(at.position.distance(corner));
            at = terrain.slide(at, corner.xz() - at.position.xz());
        }
        match path.reach {
            Reach::Complete => return Some(length),
            Reach::Partial => {}
            Reach::Unreachable => break,
        }
    }
    None
}
