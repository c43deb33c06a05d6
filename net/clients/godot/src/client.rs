//! The class that `ThrongConnection` holds for one login.

use std::time::Instant;

use godot::prelude::*;
use throng_client::{
    Action, Client, CommandError, Locale, Session, Stay,
    binding::{Table, signature},
};
use throng_terrain::heading_of;

use crate::{
    connect::Connecting,
    mirror::{Mirror, ending, signal},
    terrain::{ThrongTerrainPieces, describe},
    values::{decode, dictionary, from_json, from_vec3, to_id, to_json, to_vec3, transform},
};

/// Games use the nodes, and not this.
#[derive(GodotClass)]
#[class(no_init)]
struct ThrongNativeClient {
    connecting: Option<Connecting>,
    client: Option<Client>,
    locale: Locale,
    mirror: Mirror,
    /// The time of the last poll, at which a whole frame is drawn.
    now: Instant,
    /// A fetch fails in every frame until it is tried again, and is reported once.
    fetch_error: Option<String>,
}

impl ThrongNativeClient {
    fn session(&mut self) -> Option<&Session> {
        Some(self.client.as_mut()?.session())
    }

    fn stay(&mut self) -> Option<&Stay> {
        self.session()?.stay()
    }

    fn act(&mut self, action: impl FnOnce(&mut Client)) {
        self.client.as_mut().map(action);
    }
}

fn or_nil(value: Option<impl ToGodot>) -> Variant {
    value.map(|value| value.to_variant()).unwrap_or_default()
}

#[godot_api]
impl ThrongNativeClient {
    #[func]
    fn open(settings: VarDictionary) -> Gd<Self> {
        Gd::from_object(Self {
            connecting: Some(Connecting::begin(&settings)),
            client: None,
            locale: Locale::default(),
            mirror: Mirror::default(),
            now: Instant::now(),
            fetch_error: None,
        })
    }

    /// Begins a frame, and gives its signals.
    #[func]
    fn poll(&mut self) -> Array<VarArray> {
        let mut out = Vec::new();
        let failed = |error: &str| signal("fetch_failed", [error.to_variant()]);
        if let Some(outcome) = self.connecting.as_ref().and_then(Connecting::poll) {
            self.connecting = None;
            match outcome {
                Ok((client, locale)) => {
                    self.client = Some(client);
                    out.extend(locale.as_ref().err().map(|error| failed(&error.to_string())));
                    self.locale = locale.unwrap_or_default();
                }
                Err(closed) => out.push(ending("closed", &closed)),
            }
        }
        if let Some(client) = &mut self.client {
            if let Err(error) = client.poll().map_err(|error| error.to_string())
                && self.fetch_error.as_ref() != Some(&error)
            {
                out.push(failed(self.fetch_error.insert(error)));
            }
            self.now = Instant::now();
            self.mirror.signals(client.session(), &mut out);
        }
        out.into_iter().collect()
    }

    #[func]
    fn flush(&mut self) {
        self.act(Client::flush);
    }

    /// Empty if it was sent. If not, the kind of cause, and for `invalid` the cause in words.
    #[func]
    fn send(&mut self, name: String, value: Variant) -> PackedStringArray {
        let refused = |words: &[&str]| words.iter().map(|&word| GString::from(word)).collect();
        let session = self.client.as_mut().map(Client::session);
        let Some((schema, session)) = session.and_then(|it| Some((it.schema()?.clone(), it))) else {
            return refused(&["unavailable"]);
        };
        let Some(command) = schema.command(&name) else { return refused(&["unknown"]) };
        let ty = &schema.commands[usize::from(command.0)].ty;
        let cause = match session.command_value(&name, &to_json(ty, &value)) {
            Ok(()) => return refused(&[]),
            Err(CommandError::NotEntered) => return refused(&["unavailable"]),
            Err(CommandError::TooFast) => return refused(&["busy"]),
            Err(CommandError::Misfit(misfit)) => {
                // In Godot's words, and not JSON's.
                let words = misfit.to_string().replace("expected an object", "expected a Dictionary");
                words.replace("expected a list of three numbers", "expected a finite Vector3")
            }
            Err(CommandError::Invalid(error)) => error.to_string(),
            Err(error) => error.to_string(),
        };
        refused(&["invalid", &format!("{cause}. It takes {}.", signature(ty))])
    }

    /// The signature of each name in the schema's `field`, `command` or `event` list.
    #[func]
    fn signatures(&mut self, table: String) -> VarDictionary {
        let table = Table::ALL.into_iter().find(|it| it.to_string() == table);
        let entries = table.zip(self.session().and_then(Session::schema)).map(|it| it.0.entries(it.1));
        dictionary(entries.into_iter().flatten().map(|(name, ty)| (name, signature(ty).to_variant())))
    }

    #[func]
    fn is_unknown_field(&mut self, name: String) -> bool {
        self.session().and_then(Session::schema).is_some_and(|schema| schema.field(&name).is_none())
    }

    #[func]
    fn field(&mut self, id: i64, name: String) -> Variant {
        let read = |session: &Session| {
            let (schema, stay) = (session.schema()?, session.stay()?);
            let field = schema.field(&name)?;
            let bytes = if to_id(id) == stay.avatar() {
                stay.replica().own_bytes(field)?
            } else {
                stay.replica().entity(to_id(id))?.fields().find(|held| held.0 == field)?.1
            };
            Some(decode(&schema.fields[usize::from(field.0)].ty, bytes))
        };
        self.session().and_then(read).unwrap_or_default()
    }

    #[func]
    fn pose(&self, id: i64) -> Variant {
        let pose = self.client.as_ref().and_then(|client| client.pose(to_id(id), self.now));
        or_nil(pose.map(|pose| transform(pose.position, pose.facing)))
    }

    #[func]
    fn content(&mut self, kind: String, name: String) -> Variant {
        let content = self.session().and_then(Session::content);
        content.and_then(|content| content.get(&kind, &name)).map(from_json).unwrap_or_default()
    }

    #[func]
    fn all_content(&mut self, kind: String) -> VarDictionary {
        let all = self.session().and_then(Session::content).into_iter().flat_map(|it| it.all(&kind));
        dictionary(all.map(|(name, value)| (name, from_json(value))))
    }

    #[func]
    fn translate(&self, source: String) -> String {
        self.locale.text(&source).into_owned()
    }

    #[func]
    fn is_playing(&mut self) -> bool {
        self.session().is_some_and(Session::is_playing)
    }

    #[func]
    fn tick(&mut self) -> f64 {
        let now = self.now;
        self.stay().map_or(0.0, |stay| stay.clock().tick(now))
    }

    #[func]
    fn tick_rate(&mut self) -> f64 {
        self.stay().map_or(0.0, |stay| stay.clock().hz())
    }

    #[func]
    fn round_trip(&mut self) -> f64 {
        self.stay().and_then(|stay| stay.clock().round_trip()).map_or(0.0, |time| time.as_secs_f64())
    }

    #[func]
    fn steer(&mut self, way: Vector2, pace: f32) {
        self.act(|client| client.steer(heading_of(glam::vec2(way.x, way.y)), (pace * 255.0).round() as u8));
    }

    #[func]
    fn walk_to(&mut self, goal: Vector3) -> bool {
        self.client.as_mut().is_some_and(|client| client.walk_to(to_vec3(goal)))
    }

    #[func]
    fn stop(&mut self) {
        self.act(Client::stop);
    }

    #[func]
    fn press(&mut self, action: u8) {
        self.act(|client| client.press(Action::from(action)));
    }

    #[func]
    fn hold(&mut self, action: u8) {
        self.act(|client| client.hold(Action::from(action)));
    }

    /// As `ThrongAvatar.Mode`.
    #[func]
    fn mode(&mut self) -> i64 {
        self.stay().and_then(|stay| stay.prediction()?.mode()).map_or(0, |mode| mode as i64 + 1)
    }

    #[func]
    fn can_dodge(&mut self) -> bool {
        self.stay().and_then(Stay::prediction).is_some_and(|prediction| prediction.can_dodge())
    }

    #[func]
    fn is_predicting(&mut self) -> bool {
        self.stay().is_some_and(|stay| stay.terrain().is_some() && stay.prediction().is_some())
    }

    /// Empty until the terrain has come.
    #[func]
    fn terrain_hash(&mut self) -> PackedByteArray {
        self.stay().and_then(Stay::terrain).map(|terrain| terrain.hash().into()).unwrap_or_default()
    }

    #[func]
    fn terrain_pieces(&mut self) -> Option<Gd<ThrongTerrainPieces>> {
        let pieces = ThrongTerrainPieces::of(self.stay()?.terrain()?.clone());
        pieces.map_err(|error| godot_error!("Throng: the terrain's thread did not start: {error}")).ok()
    }

    #[func]
    fn cast_ray(&mut self, from: Vector3, to: Vector3) -> Variant {
        let terrain = self.stay().and_then(Stay::terrain).filter(|_| from.is_finite() && to.is_finite());
        or_nil(terrain.and_then(|terrain| terrain.cast(to_vec3(from), to_vec3(to))).map(from_vec3))
    }

    #[func]
    fn fixtures(&mut self) -> Array<VarDictionary> {
        self.stay().into_iter().flat_map(|stay| stay.fixtures().iter()).map(|it| describe(it.1)).collect()
    }

    /// It is where the newest packet has it, as its riders are.
    #[func]
    fn deck(&mut self, number: u16) -> Variant {
        let place = |stay: &Stay| stay.fixtures().deck(number, stay.replica().tick()?.into());
        or_nil(self.stay().and_then(place).map(from_vec3))
    }
}
