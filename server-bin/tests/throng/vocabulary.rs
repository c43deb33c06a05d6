//! A studio's own commands and events for its own service, through the public API alone.

use std::time::Instant;

use serde::{Deserialize, Serialize};
use throng_client::{Credentials, Event, Login, Session};
use throng_net::transport::{Quic, Transport, Udp};
use throng_realm::{Address, Asked, Module, Realm, Role, Routes, Services, Stage, message, tell_all};
use throng_schema::record;
use throng_sim::{Assets, Game, Plugins};

use crate::process::{Folder, local_role, wait_for};

record! {
    #[derive(Serialize, Deserialize)]
    struct Ring { times: u32 }
}
message!("ring": Ring);

record! {
    #[derive(Serialize, Deserialize)]
    struct Rung { text: String }
}
message!("rung": Rung);

#[derive(Clone, Deserialize)]
struct Bell {}

impl Module for Bell {
    fn routes(routes: &mut Routes<Self>) {
        routes.on(|_, cx, _, Asked { player, command }: Asked<Ring>| {
            player.tell(cx, &Rung { text: format!("{} {}", player.account_id(), player.character_id()) });
            tell_all(cx, &Rung { text: format!("{} rang {} times", player.name(), command.times) });
        });
    }
}

#[test]
fn a_client_in_the_queue_talks_to_a_studios_service() {
    let bell = || Services::stock().command::<Ring>(Address::single("bell")).event::<Rung>();
    let services = bell().service("bell", |setup, bell: Bell| {
        setup.single(Stage::Lobby, move |service| Ok(service.with(bell.clone())));
        Ok(())
    });
    let game = Game::load(Plugins::stock(), Assets::from_files(throng_assets::files())).unwrap();
    assert!(bell().event::<Rung>().schema(&game).unwrap_err().to_string().contains("the event `rung`"));
    let mut role = Role::parse("studio.toml", (local_role() + "[services.bell]").as_bytes()).unwrap();
    role.set("a test", "gateway.listen", "127.0.0.1:0");
    role.set("a test", "balancer.capacity", "0");
    let folder = Folder::new();
    let realm = Realm::start_with(&services, game, &role, &folder.path("data")).unwrap();

    let (address, door) = (realm.quic_address().unwrap(), realm.monitor().endpoint().unwrap());
    let mut quic = Quic::client(Udp::towards(address).unwrap());
    let link = quic.connect(Instant::now(), address, &door.certificates).unwrap();
    let mut login = Login::new(Credentials::Guest);
    login.character = Some("Ann".into());
    let (mut session, mut heard) = (Session::new(Instant::now(), link, login), Vec::<String>::new());
    wait_for(|| {
        let now = Instant::now();
        quic.read(now);
        std::iter::from_fn(|| quic.poll(now)).for_each(|(_, event)| session.handle(now, event));
        while let Some(event) = session.next_event() {
            match event {
                Event::Accepted { .. } => session.command("ring", &Ring { times: 3 }).unwrap(),
                Event::Owner { kind, payload, .. } if session.schema()?.event("rung") == Some(kind) => {
                    heard.push(throng_schema::decode(&payload).unwrap());
                }
                _ => {}
            }
        }
        session.flush(now, &mut quic);
        quic.advance(now);
        quic.outlet().flush();
        (heard.len() == 2).then_some(())
    });
    assert!(heard == ["1 1", "Ann rang 3 times"] && session.stay().is_none(), "{heard:?}");
}
