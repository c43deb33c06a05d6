//! Talking to a mob, which answers with its greeting or a dialogue, its quests and its wares.

use serde::{Deserialize, Serialize};
use throng_kernel::{Fault, Key, Registry, Turn};
use throng_schema::{Audience, Delivery, EntityId, record};

use crate::{
    base::{
        conduct::{self, Chore},
        limits::QUESTS,
    },
    definitions::mob::MobDef,
    items::partner::partner,
    quests::{
        conversation::{REST_SECONDS, Speaker},
        definition::{Goal, QuestDef},
        log::QuesterItem,
    },
};

record! {
    #[derive(Deserialize)]
    struct Talk { target: EntityId }
}

record! {
    #[derive(Serialize)]
    struct Dialog { text: String, offers: Vec<String>, completes: Vec<String>, sells: Vec<String> }
}

fn converse(
    turn: &mut Turn<'_>,
    quester: &mut QuesterItem<'_, '_>,
    key: Key<MobDef>,
    mob: &MobDef,
) -> Result<Dialog, Fault> {
    let content = turn.map().content();
    quester.advance(turn, Goal::Talk(key));
    quester.begin_escort(turn, key)?;
    let (mut offers, mut completes) = (Vec::new(), Vec::new());
    for (quest, def) in content.all::<QuestDef>() {
        if def.giver == key && offers.len() <= QUESTS && quester.may_accept(turn, quest, def)?.is_ok() {
            offers.extend(content.name(quest).map(str::to_owned));
        } else if def.receiver() == key
            && completes.len() < QUESTS
            && quester.is_fulfilled(content, quest, def)
        {
            completes.extend(content.name(quest).map(str::to_owned));
        }
    }
    // Loading refuses this where it is certain. It may also depend on the player.
    if offers.len() > QUESTS {
        offers.truncate(QUESTS);
        let mob = content.name(key).unwrap_or_default();
        turn.warn(&format!(
            "mob.{mob} has more than {QUESTS} quests to offer at once; the rest show as those are taken"
        ));
    }
    let sells = mob.sells.iter().filter_map(|&item| content.name(item).map(str::to_owned)).collect();
    Ok(Dialog { text: mob.greeting.clone(), offers, completes, sells })
}

pub(crate) fn register(registry: &mut Registry) {
    registry.command::<Talk>("talk", Delivery::Stream);
    registry.event::<Dialog>("dialog", Audience::Owner);

    registry.on_command::<Talk, Speaker>("talk", |turn, Talk { target }, mut speaker| {
        let (quester, allowed) = (&speaker.quester, speaker.conduct.allows(turn, Chore::Talk));
        let (key, mob) = match allowed.and_then(|()| partner(turn, quester.trader.health, quester.me, target))
        {
            Ok(partner) => partner,
            Err(reason) => return conduct::answer(turn, "talk", Err(reason)),
        };
        speaker.conduct.rest(turn, Chore::Talk, REST_SECONDS);
        let dialog = converse(turn, &mut speaker.quester, key, mob)?;
        match speaker.opening(turn.map().content(), key) {
            Some((step, def)) => {
                turn.emit(&Dialog { text: def.text.clone(), ..dialog }, Some(target));
                speaker.show(turn, target, Some(step));
            }
            None => turn.emit(&dialog, Some(target)),
        }
        Ok(())
    });
}
