//! Times a login, a search and a purchase in two PostgreSQL databases, of which one is a hundred times the other.

use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail};
use clap::Parser;
use fastrand::Rng;
use throng_realm::store::internal::{
    AccountKey, Cache, Claim, Claimed, FindAccount, OpenInstance, Postgres, ReadInbox, Save, Store,
};
use throng_realm::store::{Db, Fence, Request};
use throng_realm::{CharacterId, InstanceId, Services, Time};
use throng_social::auction::{Auctioning, Buy, FindListings};
use throng_social::errand::Run;
use throng_social::store::LoadStanding;

const KINDS: usize = 200;
const WARM_UP: usize = 50;

/// Each takes the number of characters. A character has ten pieces, and every second one has listed another.
const FILL: [&str; 13] = [
    "INSERT INTO instances (id, map, opened_at, lease_until) SELECT 0, '', 0, $1 * 0",
    "INSERT INTO accounts (name_key, password, created_at) SELECT 'p' || n, 'hash', 0 FROM generate_series(1, $1) AS n",
    "INSERT INTO characters (account, name, name_key, name_look, saved, created_at)
     SELECT n, 'P' || n, 'p' || n, 'p' || n, convert_to(repeat(md5(n::text), 16), 'UTF8'), 0 FROM generate_series(1, $1) AS n",
    "INSERT INTO operations (instance, entity, tick, seq, reason, made_at)
     SELECT 0, hashint8extended(n, 1), n, 0, 'looted', 0 FROM generate_series(1, $1) AS n",
    "CREATE TEMPORARY TABLE pieces (n BIGINT, character BIGINT, id TEXT, kind TEXT, item TEXT)",
    "INSERT INTO pieces SELECT n, character, id, kind, kind || '#' || id || ':ox=' || 50 + n % 50
     FROM (SELECT n, CASE WHEN n < 10 * $1 THEN n / 10 + 1 ELSE 0 END AS character, 'kind' || 100 + (hashint8(n) & 65535) % 200 AS kind,
                  'a' || left(md5(n::text), 5) || lpad(to_hex(n), 6, '0') AS id
           FROM generate_series(0, 10 * $1 + $1 / 2 - 1) AS n) AS drawn",
    "INSERT INTO holdings SELECT n, 'gold', 1000000 FROM generate_series(1, $1) AS n
     UNION ALL SELECT character, 'item.' || item, 1 FROM pieces WHERE character > 0 ORDER BY 1",
    "INSERT INTO audit SELECT character, character, asset, balance, balance FROM holdings",
    "INSERT INTO listings (seller, seller_name, kind, item, amount, unit_price, start_price, buyout, bid, expires_at)
     SELECT (n - 10 * $1) * 2 + 1, 'P' || (n - 10 * $1) * 2 + 1, kind, item, 1, 10 + n % 997, 1, 10 + n % 997, 0, 9000000000000 + n FROM pieces WHERE character = 0",
    "INSERT INTO owner_holdings SELECT 'auction:' || id, 'item.' || item, 1 FROM listings",
    "INSERT INTO owner_audit SELECT id, 'auction:' || id, 'item.' || item, 1, 1 FROM listings",
    "INSERT INTO item_moves SELECT id, greatest(character, 1), character, '', 'item.' || item, 1 FROM pieces ORDER BY id COLLATE \"C\"",
    "DROP TABLE pieces",
];

/// Times what a login, a search of the auctions and a purchase ask of PostgreSQL, at two sizes.
#[derive(Parser)]
struct Args {
    /// In the larger database, with ten items each and half as many listings
    #[arg(long, default_value_t = 1_000_000, value_parser = clap::value_parser!(i64).range(200_000..=1_500_000))]
    characters: i64,
    /// Of each, in each database
    #[arg(long, default_value_t = 900, value_parser = clap::value_parser!(u16).range(1..=900))]
    rounds: u16,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

struct Realm {
    store: Postgres,
    cache: Cache,
    characters: i64,
    instance: InstanceId,
    /// Of logins, searches and purchases.
    milliseconds: [Vec<f64>; 3],
    _server: throng_faults::daemons::Postgres,
}

impl Realm {
    fn fill(folder: &std::path::Path, characters: i64) -> Result<Self> {
        let _server = throng_faults::daemons::Postgres::start(&folder.join(characters.to_string()))?;
        let store = Postgres::open_with(&_server.url(), Services::stock().all_tables())?;
        // Its own connection, since the store gives up on a statement after seconds.
        let fill = FILL.map(|sql| sql.replace("$1", &format!("{characters}::bigint")));
        let steps = ["SET session_replication_role = replica", "SET work_mem = '1GB'"].into_iter();
        let steps = steps.chain(fill.iter().map(String::as_str)).chain(["VACUUM ANALYZE", "CHECKPOINT"]);
        let mut psql = std::process::Command::new("psql");
        let status = psql
            .args(["-Xq", "-v", "ON_ERROR_STOP=1", &_server.url()])
            .args(steps.flat_map(|sql| ["-c", sql]))
            .status();
        anyhow::ensure!(status.context("psql")?.success(), "the database could not be filled");
        let (cache, milliseconds) = (Cache::new(0, Default::default()), Default::default());
        let mut realm = Self { store, cache, characters, instance: InstanceId(0), milliseconds, _server };
        realm.instance = realm.run(OpenInstance { map: "meadow".into() })?;
        Ok(realm)
    }

    /// In a transaction of its own, as an idle store service runs it.
    fn run<R: Request>(&mut self, request: R) -> Result<R::Outcome> {
        let mut db = Db::begin(&mut self.store as &mut dyn Store, &mut self.cache, Time::default(), false)
            .map_err(|it| it.1)?;
        let outcome = request.run(&mut db)?;
        db.commit().map_err(|it| it.1)?;
        Ok(outcome)
    }

    fn log_in(&mut self, number: i64) -> Result<Fence> {
        let character =
            self.run(FindAccount(AccountKey::Name(format!("p{number}"))))?.context("no account")?.current;
        self.run(LoadStanding(character))?;
        match self.run(Claim { character, instance: self.instance })? {
            Claimed::Granted { fence, holdings, .. } if holdings.len() == 11 => Ok(fence),
            other => bail!("{other:?}"),
        }
    }

    /// One player comes, searches a few kinds of item, buys the first that is found, and leaves.
    fn visit(&mut self, random: &mut Rng) -> Result<()> {
        let began = Instant::now();
        let fence = self.log_in(random.i64(1..=self.characters / 2) * 2)?;
        let (logged_in, first, me): (_, _, CharacterId) =
            (began.elapsed(), random.usize(100..100 + KINDS - 5), fence.character);
        let kinds = (first..first + 5).map(|kind| format!("kind{kind}")).collect();
        let found =
            self.run(FindListings { by: me, kinds, after: (random.i64(0..500), 0), max_price: i64::MAX })?;
        let (searched, listing) =
            (began.elapsed(), random.choice(&found.listings).context("nothing was found")?);
        let errand = Auctioning::Buy(Buy { listing: listing.id, gold: listing.buyout });
        let run = Run {
            key: format!("errand:{}", random.u64(..)),
            me,
            fence: Some(fence),
            terms: Default::default(),
            errand,
        };
        self.run(run)?.map_err(|denial| anyhow!("{}", denial.reason))?;
        self.run(ReadInbox(fence))?;
        let times = [logged_in, searched - logged_in, began.elapsed() - searched];
        self.milliseconds.iter_mut().zip(times).for_each(|(all, time)| all.push(time.as_secs_f64() * 1e3));
        self.run(Save { fence, revision: 1, saved: None, handled: Vec::new(), release: true }).map(drop)
    }
}

fn main() -> Result<()> {
    let (args, folder, mut random) = (Args::parse(), tempfile::tempdir()?, Rng::with_seed(1));
    let mut realms =
        [Realm::fill(folder.path(), args.characters / 100)?, Realm::fill(folder.path(), args.characters)?];
    for _ in 0..WARM_UP + usize::from(args.rounds) {
        realms.iter_mut().try_for_each(|realm| realm.visit(&mut random))?;
    }
    println!("ms, median and p99   {:>16} {:>16}  ratio of medians", args.characters / 100, args.characters);
    for (index, what) in ["login", "search", "purchase"].into_iter().enumerate() {
        let [small, large] = realms.each_mut().map(|realm| {
            let all = &mut realm.milliseconds[index][WARM_UP..];
            all.sort_by(f64::total_cmp);
            [all[all.len() / 2], all[all.len() * 99 / 100]]
        });
        println!(
            "{what:20} {:9.2} {:6.2} {:9.2} {:6.2}  {:.2}",
            small[0],
            small[1],
            large[0],
            large[1],
            large[0] / small[0]
        );
    }
    Ok(())
}
