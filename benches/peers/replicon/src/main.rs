//! The plaza at full rate on bevy_replicon, with no sockets and no game rules.
//!
//! `replicon-plaza AVATARS TICKS` prints JSON. Poses are packed into the same five bytes as Throng's, and
//! acknowledgements come three ticks late. Eight clients are real apps, run outside the timing.

use std::{collections::VecDeque, f32::consts::TAU, process::ExitCode};

use bevy::{platform::collections::HashMap, prelude::*, state::app::StatesPlugin};
use bevy_replicon::{
    prelude::*,
    shared::backend::channels::{ClientChannel, ServerChannel},
    test_app::{ServerTestAppExt, TestClientEntity},
};
use cpu_time::ProcessTime;
use serde::{Deserialize, Serialize};

/// The same as Throng's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const OBSERVERS: usize = 8;
const ACK_DELAY: usize = 3;
const WARM_UP: usize = 10;
const HALF_SIDE: f32 = 30.0;
const STEP: f32 = 5.0 / 30.0;

#[derive(Component, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Pose([u8; 5]);

#[derive(Component, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Health(u32);

#[derive(Component)]
struct Runner {
    place: Vec2,
    heading: f32,
    turn: f32,
    steps: u32,
}

fn run(mut runners: Query<(&mut Runner, &mut Pose, &mut Health)>) {
    for (mut runner, mut pose, mut health) in &mut runners {
        runner.heading = (runner.heading + runner.turn) % TAU;
        let next = runner.place + Vec2::from_angle(runner.heading) * STEP;
        if next.abs().max_element() < HALF_SIDE {
            runner.place = next;
        } else {
            runner.heading += TAU / 2.0;
        }
        let steps = ((runner.place + HALF_SIDE) * 64.0).as_u64vec2();
        let packed = steps.x | steps.y << 12 | ((runner.heading / TAU * 128.0) as u64 % 128) << 32;
        pose.0.copy_from_slice(&packed.to_le_bytes()[..5]);
        runner.steps += 1;
        if runner.steps % 10 == 0 {
            health.0 = 100 + (health.0 + 37) % 100;
        }
    }
}

fn app() -> App {
    let mut app = App::new();
    let plugins = RepliconPlugins
        .set(ServerPlugin::new(PostUpdate))
        .set(RepliconSharedPlugin { auth_method: AuthMethod::None });
    app.add_plugins((MinimalPlugins, StatesPlugin, plugins))
        .replicate::<Pose>()
        .replicate::<Health>()
        .finish();
    app
}

fn state(app: &mut App) -> Vec<(Pose, Health)> {
    let mut query = app.world_mut().query::<(&Pose, &Health)>();
    let mut all: Vec<_> = query.iter(app.world()).map(|(pose, health)| (*pose, *health)).collect();
    all.sort_unstable();
    all
}

fn measure(avatars: usize, ticks: usize) -> serde_json::Value {
    let (mut server, mut observers) = (app(), HashMap::<Entity, App>::default());
    server.add_systems(Update, run);
    for _ in 0..OBSERVERS {
        let mut client = app();
        server.connect_client(&mut client);
        observers.insert(**client.world().resource::<TestClientEntity>(), client);
    }
    server.world_mut().spawn_batch((OBSERVERS..avatars).map(|_| ConnectedClient { max_size: 1200 }));
    let mut rng = fastrand::Rng::with_seed(1);
    server.world_mut().spawn_batch((0..avatars as u32).map(|steps| {
        let place = (Vec2::new(rng.f32(), rng.f32()) * 2.0 - 1.0) * HALF_SIDE;
        let runner = Runner { place, heading: rng.f32() * TAU, turn: rng.f32() * 0.03, steps };
        (Replicated, runner, Pose::default(), Health(200))
    }));

    let mut acks: VecDeque<Vec<(Entity, Vec<u8>)>> = vec![Vec::new(); ACK_DELAY].into();
    let (mut times, mut bytes, mut converged) = (Vec::new(), 0, true);
    for tick in 0..WARM_UP + ticks {
        let due = acks.pop_front().unwrap_or_default();
        let start = ProcessTime::now();
        let mut messages = server.world_mut().resource_mut::<ServerMessages>();
        due.into_iter()
            .for_each(|(client, ack)| messages.insert_received(client, ClientChannel::MutationAcks, ack));
        server.update();
        let time = start.elapsed().as_secs_f64() * 1e3;

        let (mut sent, mut fresh) = (0, HashMap::<Entity, Vec<u8>>::default());
        for (client, channel, message) in server.world_mut().resource_mut::<ServerMessages>().drain_sent() {
            sent += message.len();
            if channel == usize::from(ServerChannel::Mutations) {
                // A client acknowledges with the two bytes of the index that follow the flags.
                fresh.entry(client).or_default().extend_from_slice(&message[1..3]);
            }
            if let Some(observer) = observers.get_mut(&client) {
                observer.world_mut().resource_mut::<ClientMessages>().insert_received(channel, message);
            }
        }
        let truth = state(&mut server);
        for (client, observer) in &mut observers {
            observer.update();
            let mut messages = observer.world_mut().resource_mut::<ClientMessages>();
            let real: Vec<u8> = messages.drain_sent().flat_map(|(_, ack)| ack).collect();
            assert_eq!(
                real,
                fresh.get(client).cloned().unwrap_or_default(),
                "our acknowledgements are not a client's"
            );
            converged &= state(observer) == truth;
        }
        acks.push_back(fresh.into_iter().collect());
        if tick >= WARM_UP {
            times.push(time);
            bytes += sent;
        }
    }
    times.sort_by(f64::total_cmp);
    serde_json::json!({
        "avatars": avatars,
        "tick_ms_median": times[ticks / 2],
        "bytes_per_client_tick": bytes as f64 / (avatars * ticks) as f64,
        "converged": converged,
    })
}

fn main() -> ExitCode {
    let arguments: Result<Vec<usize>, _> = std::env::args().skip(1).map(|text| text.parse()).collect();
    if let Ok(&[avatars @ (OBSERVERS..), ticks @ (1..)]) = arguments.as_deref() {
        println!("{}", measure(avatars, ticks));
        return ExitCode::SUCCESS;
    }
    eprintln!("usage: replicon-plaza AVATARS TICKS, with at least {OBSERVERS} avatars");
    ExitCode::FAILURE
}
