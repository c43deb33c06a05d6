//! What operators and a web shop give to characters, whether those are online or not. Each order happens once for its key.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use throng_kernel::Game;
use throng_realm_core::store::{self, Db, Operation, Request, Tables, fingerprint, unique_id};
use throng_realm_core::{
    Address, CharacterId, HEARTBEAT, Module, Monitor, Routes, ServiceRegistry, clean_line, message,
    operator_amount, operator_reason, order_key, tell_all,
};
use throng_rules::{Economy, ForgetQuest, GiveExperience, ItemDef, Piece};

use crate::errand::{Books, Done, GOLD, Good, News, Outdated, Stop, check_goods, publish};
use crate::limits::GRANT_BATCH;
use crate::{denial, mail};

pub(crate) fn register(registry: &mut ServiceRegistry) {
    registry.tables(Tables::new("gifts").request::<Give>().request::<GrantToAll>());
    registry.grantable(assets);
    registry.order("grant_all", grant_all);
    registry.order("experience", async |realm: Monitor, ExperienceOrder { name, points, key }| {
        let points = operator_amount(&points).ok().and_then(|it| it.try_into().ok());
        let points = points.ok_or("`points` is a whole number above 0")?;
        if !realm.game().has_message("give_experience") {
            return Err("this game has no experience".into());
        }
        give(&realm, key, Gift::Experience(name.clone(), points)).await?;
        Ok(format!("{name} gets {points} experience, at once or at the next login"))
    });
    registry.order("reset_quest", async |realm: Monitor, QuestOrder { name, quest, key }| {
        if !realm.game().content().contains("quest", &quest) {
            return Err("the game has no such quest".into());
        }
        give(&realm, key, Gift::FreshStart(name.clone(), quest.clone())).await?;
        Ok(format!("{name} can do {quest} afresh"))
    });
}

pub(crate) fn register_mail(registry: &mut ServiceRegistry) {
    registry.order("mail", send_mail);
    registry.attach("balancer", |_| Ok(|| Postman));
}

fn assets(game: &Game) -> Vec<String> {
    let kinds =
        [("item", "item"), ("currency", "currency"), ("profession", "skill"), ("leaderboard", "score")];
    let named = |(kind, prefix)| {
        game.content().names_of(kind).into_iter().map(move |name| format!("{prefix}.{name}"))
    };
    [GOLD.to_owned()].into_iter().chain(kinds.into_iter().flat_map(named)).collect()
}

/// Of a piece there is only one, so it cannot go to all.
fn check_asset(game: &Game, asset: &str, takes_piece: bool) -> Result<(), String> {
    let is_piece =
        takes_piece && unique_id(asset).and(asset.strip_prefix("item.")).and_then(Piece::of).is_some();
    let kind = if is_piece { Piece::item_of(asset) } else { asset };
    if assets(game).iter().any(|it| it == kind) {
        Ok(())
    } else {
        Err(format!("the game has no asset {asset:?}"))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ExperienceOrder {
    name: String,
    points: Value,
    key: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct QuestOrder {
    name: String,
    quest: String,
    key: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MailOrder {
    name: Option<String>,
    #[serde(default)]
    all: bool,
    text: String,
    #[serde(default)]
    goods: BTreeMap<String, Value>,
    key: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct GrantOrder {
    asset: String,
    amount: Value,
    reason: Option<String>,
    key: Option<String>,
}

async fn send_mail(
    realm: Monitor,
    MailOrder { name, all, text, goods, key }: MailOrder,
) -> Result<String, String> {
    if all == name.is_some() {
        return Err("give either `name`, or `all`".into());
    }
    let good = |(asset, amount): (String, Value)| {
        check_asset(&realm.game(), &asset, !all)?;
        Ok(Good { asset, amount: operator_amount(&amount)? })
    };
    let goods = goods.into_iter().map(good).collect::<Result<Vec<_>, String>>()?;
    if !goods.is_empty() {
        check_goods(&goods).map_err(|denial| denial.reason)?;
    }
    let news = give(&realm, key, Gift::Letter(name.clone(), clean_line(&text)?, goods)).await?;
    // Only a hint: the letter is there when they next look.
    let _ = realm.call(Address::BALANCER, Knock((!all).then_some(news)), HEARTBEAT).await;
    Ok(format!("sent a letter to {}", name.as_deref().unwrap_or("every character")))
}

/// Tells some, or with `None` everyone, that they have mail.
#[derive(Serialize, Deserialize)]
struct Knock(Option<News>);
message!("mail.knock": Knock => ());

struct Postman;

impl Module for Postman {
    fn routes(routes: &mut Routes<Self>) {
        routes.serve(|_, cx, caller, Knock(news)| {
            match news {
                Some(news) => publish(cx, news),
                None => tell_all(cx, &Outdated { topic: mail::MAIL.into() }),
            }
            cx.answer(caller, ());
        });
    }
}

async fn give(realm: &Monitor, key: Option<String>, gift: Gift) -> Result<News, String> {
    let terms = Economy::of(realm.game().content()).clone();
    realm.ask(Give { key: order_key(key)?, terms, gift }).await?
}

/// Each with a character's name.
#[derive(Serialize, Deserialize)]
pub enum Gift {
    /// With no name, it is for all.
    Letter(Option<String>, String, Vec<Good>),
    Experience(String, u64),
    FreshStart(String, String),
}

#[derive(Serialize, Deserialize)]
pub struct Give {
    pub key: String,
    pub terms: Economy,
    pub gift: Gift,
}
message!("store.give": Give => store::Result<Result<News, String>>);

#[derive(Serialize, Deserialize)]
struct ExperienceMessage(GiveExperience);
message!("give_experience": ExperienceMessage);

#[derive(Serialize, Deserialize)]
struct QuestMessage(ForgetQuest);
message!("forget_quest": QuestMessage);

impl Gift {
    fn deliver(&self, books: &mut Books<'_, '_>) -> Done {
        let mut named = |name| Ok::<_, Stop>(books.db.character_named(name)?.ok_or(denial::NO_SUCH_NAME)?.0);
        let is_sent = match self {
            Self::Letter(None, text, goods) => return mail::circulate(books, text, goods),
            Self::Letter(Some(name), text, goods) => {
                let to = named(name)?;
                return mail::deliver_gift(books, to, text, goods);
            }
            Self::Experience(name, points) => {
                let to = named(name)?;
                books.db.send(to, &ExperienceMessage(GiveExperience(*points)))?
            }
            Self::FreshStart(name, quest) => {
                let to = named(name)?;
                for flag in [format!("quest.{quest}"), format!("daily.{quest}")] {
                    if let held @ 1.. = books.db.balance(to, &flag)? {
                        books.apply("grant: a quest was reset", |it| it.add(to, flag, -held))?;
                    }
                }
                books.db.send(to, &QuestMessage(ForgetQuest(quest.clone())))?
            }
        };
        if is_sent {
            Ok(())
        } else {
            Err(denial::TOO_MANY_ERRANDS.saying("too much waits for that character".into()).into())
        }
    }
}

impl Request for Give {
    type Outcome = Result<News, String>;

    fn run(&self, db: &mut Db) -> store::Result<Self::Outcome> {
        let what = format!("order: gift {}", fingerprint(&serde_json::json!(self.gift).to_string()));
        let mut news = News::new();
        let verdict = db.once(&self.key, &what, |db| {
            let mut books = Books::new(db, &self.key, &self.terms);
            match self.gift.deliver(&mut books) {
                Ok(()) => news = books.receipt.news,
                Err(Stop::Denied(denial)) => return Ok(Err(denial.reason.into())),
                Err(Stop::Failed(error)) => return Err(error),
            }
            Ok(Ok(()))
        })?;
        Ok(verdict.map(|()| news))
    }
}

async fn grant_all(
    realm: Monitor,
    GrantOrder { asset, amount, reason, key }: GrantOrder,
) -> Result<String, String> {
    check_asset(&realm.game(), &asset, false)?;
    let (key, amount, reason) =
        (order_key(key)?, operator_amount(&amount)?, format!("grant: {}", operator_reason(reason)?));
    let game = realm.game();
    let is_unique = |(key, def): (_, &ItemDef)| {
        def.is_unique() && game.content().name(key) == asset.strip_prefix("item.")
    };
    if amount < 0 && game.content().all().any(is_unique) {
        return Err(format!("each piece of {asset} has its own name, by which `grant` takes it"));
    }
    let (mut batch, mut count) = (GrantToAll { key, asset, amount, reason, after: CharacterId(0) }, 0);
    loop {
        let resume = |error| {
            format!("{error}; to go on, give it again with the key {}", batch.key["order ".len()..].trim())
        };
        let done = realm.ask(batch.clone()).await.map_err(resume)??;
        let Some(&last) = done.last() else {
            return Ok(format!("granted {amount} {} to {count} characters", batch.asset));
        };
        (batch.after, count) = (last, count + done.len());
    }
}

/// Answers the characters of this batch.
#[derive(Clone, Serialize, Deserialize)]
struct GrantToAll {
    key: String,
    asset: String,
    amount: i64,
    reason: String,
    after: CharacterId,
}
message!("store.grant_to_all": GrantToAll => store::Result<Result<Vec<CharacterId>, String>>);

impl Request for GrantToAll {
    type Outcome = Result<Vec<CharacterId>, String>;

    fn run(&self, db: &mut Db) -> store::Result<Self::Outcome> {
        let Self { key, asset, amount, reason, after } = self;
        if let Err(refusal) = db.once(key, &format!("order: grant_all {amount} {asset}"), |_| Ok(Ok(())))? {
            return Ok(Err(refusal));
        }
        let next = "SELECT id FROM characters WHERE id > $1 AND deleted_at IS NULL ORDER BY id LIMIT $2";
        let characters: Vec<CharacterId> = db.all(next, &[after, &GRANT_BATCH])?;
        for &character in &characters {
            let held = db.balance(character, asset)?;
            // One with no change still uses its key, or a repeat would take what has been earned since.
            let (change, none) = (
                (*amount).clamp(-held, i64::MAX - held),
                Operation::new(format!("{key}{}", character.0), reason),
            );
            db.apply(&if change == 0 { none } else { none.add(character, asset, change) })?;
        }
        Ok(Ok(characters))
    }
}
