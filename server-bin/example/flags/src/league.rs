//! The league: counts captures in a table of its own, and pays each season's winner.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use throng::Snapshot;
use throng::realm::store::{self, Applied, Db, Item, Operation, Request, Tables, ask};
use throng::realm::{
    Address, Asked, Caller, CharacterId, Context, Module, Reported, Routes, ServiceRegistry, Stage, Time,
    denial, deny, message,
};
use throng::schema::record;

use crate::rules::{COINS, Captured, Crowned};

const LEAGUE: Address = Address::single("league");
const PRIZE: i64 = 100;
const TABLES: &str = "
    CREATE TABLE seasons (number BIGINT PRIMARY KEY, began_at BIGINT NOT NULL, winner BIGINT REFERENCES characters (id));
    CREATE TABLE standings (
        season    BIGINT NOT NULL REFERENCES seasons (number),
        character BIGINT NOT NULL REFERENCES characters (id),
        captures  BIGINT NOT NULL,
        PRIMARY KEY (season, character)
    );";

record! {
    #[derive(Serialize, Deserialize)]
    struct ShowStandings {}
}
message!("show_standings": ShowStandings);

record! {
    #[derive(Serialize, Deserialize)]
    struct Place { name: String, captures: u32 }
}

record! {
    #[derive(Serialize, Deserialize)]
    struct Standings { season: u32, places: Vec<Place> }
}
message!("standings": Standings);

/// Read from `[services.league]`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct League {
    season_seconds: u32,
    #[serde(skip)]
    next_look: Time,
}

pub(crate) fn register(registry: &mut ServiceRegistry) {
    registry.tables(
        Tables::new("league")
            .migration(TABLES)
            .exported(
                "standings",
                "season character captures",
                "SELECT season, character, captures FROM standings JOIN characters ON id = character WHERE account = $1",
            )
            .request::<Count>()
            .request::<EndSeason>()
            .request::<ReadStandings>(),
    );
    registry.service("league", |setup, league: League| {
        // It stops after the maps, so that it hears their last captures.
        setup.single(Stage::Vault, move |service| Ok(service.with(league.clone())));
        Ok(())
    });
    registry.report::<Captured>(LEAGUE);
    registry.command::<ShowStandings>(LEAGUE);
    registry.event::<Standings>();
}

impl Module for League {
    fn routes(routes: &mut Routes<Self>) {
        routes.serve(|_, cx, caller: Caller<Reported<Captured>>, Reported { origin, .. }| {
            let Some(character) = origin.character else { return cx.answer(caller, ()) };
            // Without an answer, the map reports it again.
            ask(cx, Count { key: origin.key(), character }, |_, cx, counted| {
                if counted.is_ok() {
                    cx.answer(caller, ());
                }
            });
        });
        routes.on(|_, cx, _, Asked { player, .. }: Asked<ShowStandings>| {
            ask(cx, ReadStandings, move |_, cx, standings| match standings {
                Ok(standings) => player.tell(cx, &standings),
                Err(_) => deny::<ShowStandings, _>(cx, player.session, denial::NO_STORE),
            });
        });
    }

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        if cx.now >= self.next_look {
            self.next_look = cx.now + Duration::from_secs(1);
            ask(cx, EndSeason { lasts_ms: i64::from(self.season_seconds) * 1000 }, |_, _, _| ());
        }
        Some(self.next_look)
    }
}

/// The number of the season that runs, and when it began.
fn season(db: &mut Db) -> store::Result<(u32, i64)> {
    match db.optional("SELECT number, began_at FROM seasons ORDER BY number DESC LIMIT 1", &[])? {
        Some(season) => Ok(season),
        None => begin_season(db, 1),
    }
}

fn begin_season(db: &mut Db, number: u32) -> store::Result<(u32, i64)> {
    db.one(
        "INSERT INTO seasons VALUES ($1, $2, NULL) RETURNING number, began_at",
        &[&number, &db.now.millis()],
    )
}

fn leaders(db: &mut Db, season: u32) -> store::Result<Vec<(CharacterId, String, u32)>> {
    db.all(
        "SELECT id, name, captures FROM standings JOIN characters ON id = character
         WHERE season = $1 AND deleted_at IS NULL ORDER BY captures DESC, id LIMIT 10",
        &[&season],
    )
}

#[derive(Serialize, Deserialize)]
struct Count {
    key: String,
    character: CharacterId,
}
message!("league.count": Count => store::Result<()>);

impl Request for Count {
    type Outcome = ();

    fn run(&self, db: &mut Db) -> store::Result<()> {
        // The key makes it count once, however often it is reported.
        if let Applied::Now(_) =
            db.apply(&Operation::new(&self.key, "capture").add(self.character, COINS, 1))?
        {
            let (season, _) = season(db)?;
            db.execute(
                "INSERT INTO standings VALUES ($1, $2, 1)
                 ON CONFLICT (season, character) DO UPDATE SET captures = standings.captures + 1",
                &[&season, &self.character],
            )?;
        }
        Ok(())
    }
}

/// Ends the season if its time is up, and somebody has scored.
#[derive(Serialize, Deserialize)]
struct EndSeason {
    lasts_ms: i64,
}
message!("league.end_season": EndSeason => store::Result<()>);

impl Request for EndSeason {
    type Outcome = ();

    fn run(&self, db: &mut Db) -> store::Result<()> {
        let (season, began) = season(db)?;
        let is_over = db.now.millis() - began >= self.lasts_ms;
        let Some(&(winner, ..)) = leaders(db, season)?.first().filter(|_| is_over) else { return Ok(()) };
        let trophy = Item { kind: "trophy".into(), data: format!("1 season {season}").into() };
        let prize = Operation::new(format!("season:{season}"), "prize")
            .add(winner, COINS, PRIZE)
            .create(winner, trophy);
        db.apply(&prize)?;
        db.send(winner, &Crowned)?;
        db.execute("UPDATE seasons SET winner = $2 WHERE number = $1", &[&season, &winner])?;
        begin_season(db, season + 1).map(drop)
    }
}

#[derive(Serialize, Deserialize)]
struct ReadStandings;
message!("league.read_standings": ReadStandings => store::Result<Standings>);

impl Request for ReadStandings {
    type Outcome = Standings;

    fn run(&self, db: &mut Db) -> store::Result<Standings> {
        let (season, _) = season(db)?;
        let places = leaders(db, season)?.into_iter().map(|(_, name, captures)| Place { name, captures });
        Ok(Standings { season, places: places.collect() })
    }
}

pub(crate) fn captures_count_once(db: &Snapshot) -> Result<(), String> {
    let counted: i64 = db.one("SELECT coalesce(sum(captures), 0) FROM standings", &[])?;
    let paid: i64 = db.one("SELECT count(*) FROM operations WHERE reason = 'capture'", &[])?;
    if counted == paid {
        Ok(())
    } else {
        Err(format!("the standings have {counted} captures, and the ledger {paid}"))
    }
}

pub(crate) fn seasons_pay_once(db: &Snapshot) -> Result<(), String> {
    let unfair: Vec<String> = db.all(
        "SELECT name FROM characters WHERE
            coalesce((SELECT balance FROM holdings WHERE character = id AND asset = $1), 0)
            <> (SELECT count(*) * $2 FROM seasons WHERE winner = id)
             + (SELECT coalesce(sum(captures), 0) FROM standings WHERE character = id)",
        &[&COINS, &PRIZE],
    )?;
    unfair.first().map_or(Ok(()), |name| Err(format!("the coins of {name} are not what it has won")))
}
