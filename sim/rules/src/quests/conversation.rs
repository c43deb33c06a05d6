//! A player's way through a dialogue. The server keeps the step, so a client cannot skip to a later one.

use bevy_ecs::{component::Component, query::QueryData};
use serde::{Deserialize, Serialize};
use throng_kernel::{Content, Key, OpId, Outcome, Registry, Settled, Turn};
use throng_schema::{Audience, Delivery, EntityId, record};

use crate::{
    base::{
        conduct::{self, Chore, Conduct},
        refusal::{self, Refusal},
    },
    combat::{
        creature::Origin,
        effects::{Blow, Cause, Potency},
        variables::Variables,
    },
    definitions::{
        item::{Changes, GOLD, ItemDef, asset},
        mob::MobDef,
    },
    items::{holdings::Purpose, partner::partner},
    quests::{
        dialogue::{Choice, Condition, DialogueDef},
        log::Quester,
    },
};

/// Each talk looks through all quests. It is also longer than a choice's effects take, so none is made twice.
pub(super) const REST_SECONDS: f32 = 0.2;

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
struct Conversation {
    mob: EntityId,
    step: Key<DialogueDef>,
}

/// A choice that waits for the store.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
struct Paying(OpId, Conversation, u8);

/// The message to itself "go on to this step", which arrives with the effects of the choice that led there.
#[derive(Serialize, Deserialize)]
struct Continue(EntityId, Option<Key<DialogueDef>>);

record! {
    #[derive(Deserialize)]
    struct Choose { choice: u8 }
}

record! {
    #[derive(Serialize)]
    struct Offered { choice: u8, text: String }
}

record! {
    /// Its other party is the mob. It has no text when the conversation has ended.
    #[derive(Serialize)]
    struct Step { text: String, choices: Vec<Offered> }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Speaker {
    pub(super) quester: Quester,
    pub(super) conduct: &'static mut Conduct,
    variables: &'static Variables,
    conversation: Option<&'static Conversation>,
    paying: Option<&'static Paying>,
}

fn item_asset(content: &Content, item: Key<ItemDef>) -> String {
    asset(content.name(item).unwrap_or_default())
}

fn changes(content: &Content, choice: &Choice) -> Changes {
    let items = [(&choice.takes, -1), (&choice.gives, 1)].into_iter().flat_map(|(items, sign)| {
        items.iter().map(move |(&item, &count)| (item_asset(content, item), sign * i64::from(count)))
    });
    items.chain((choice.price > 0).then(|| (GOLD.to_owned(), -i64::from(choice.price)))).collect()
}

fn carry_out(turn: &mut Turn<'_>, mob: EntityId, choice: &Choice) -> Outcome {
    turn.send(turn.id(), &Continue(mob, choice.next));
    Blow::new(Potency::plain(turn.id()), Cause::Other, turn.id()).land(turn, &choice.effects)
}

impl SpeakerItem<'_, '_> {
    fn meets(&self, content: &Content, it: &Condition) -> bool {
        let (quester, trader) = (&self.quester, &self.quester.trader);
        trader.body.level() >= it.level
            && it.class.is_none_or(|class| matches!(trader.body.origin, Origin::Avatar(own) if own == class))
            && it
                .holds
                .iter()
                .all(|(&item, &count)| trader.holdings.balance(&item_asset(content, item)) >= count.into())
            && it.doing.is_none_or(|quest| quester.is_active(quest))
            && it.done.is_none_or(|quest| quester.has_done(content, quest))
            && it.phase.is_none_or(|phase| self.variables.phases.contains(&phase))
            && it.variables.iter().all(|(name, &least)| self.variables.get(name) >= least)
    }

    fn is_allowed(&self, content: &Content, when: Option<&Condition>, unless: Option<&Condition>) -> bool {
        when.is_none_or(|it| self.meets(content, it)) && !unless.is_some_and(|it| self.meets(content, it))
    }

    fn can_say(&self, content: &Content, choice: &Choice) -> bool {
        self.is_allowed(content, choice.when.as_ref(), choice.unless.as_ref())
    }

    /// The step that a mob opens with.
    pub(super) fn opening<'a>(
        &self,
        content: &'a Content,
        mob: Key<MobDef>,
    ) -> Option<(Key<DialogueDef>, &'a DialogueDef)> {
        let own = content.all::<DialogueDef>().filter(|(_, def)| def.mob == Some(mob));
        own.filter(|(_, def)| self.is_allowed(content, def.when.as_ref(), def.unless.as_ref()))
            .min_by_key(|it| content.name(it.0))
    }

    pub(super) fn show(&self, turn: &mut Turn<'_>, mob: EntityId, step: Option<Key<DialogueDef>>) {
        let content = turn.map().content();
        let def = step.and_then(|step| content.get(step));
        let choices =
            (0..).zip(def.iter().flat_map(|def| &def.choices)).filter(|it| self.can_say(content, it.1));
        let choices = choices.map(|(choice, def)| Offered { choice, text: def.text.clone() }).collect();
        turn.emit(&Step { text: def.map(|def| def.text.clone()).unwrap_or_default(), choices }, Some(mob));
        step.into_iter().for_each(|step| turn.insert(Conversation { mob, step }));
    }

    /// Gives the choice if it can be carried out at once.
    fn choose<'a>(
        &mut self,
        turn: &mut Turn<'a>,
        number: u8,
    ) -> Result<Option<(EntityId, &'a Choice)>, Refusal> {
        self.conduct.allows(turn, Chore::Talk)?;
        let (content, conversation) =
            (turn.map().content(), *self.conversation.ok_or(refusal::NO_SUCH_CHOICE)?);
        partner(turn, self.quester.trader.health, self.quester.me, conversation.mob)?;
        let choice = content.get(conversation.step).and_then(|def| def.choices.get(usize::from(number)));
        let choice = choice
            .filter(|it| self.paying.is_none() && self.can_say(content, it))
            .ok_or(refusal::NO_SUCH_CHOICE)?;
        let (changes, trader) = (changes(content, choice), &mut self.quester.trader);
        let is_free = changes.is_empty();
        if !is_free {
            trader.admits(content, &changes)?;
            let reason = format!("dialogue.{}", content.name(conversation.step).unwrap_or_default());
            let op = trader.reserve(turn, Purpose::Other, changes, &reason);
            turn.insert(Paying(op, conversation, number));
        }
        self.conduct.rest(turn, Chore::Talk, REST_SECONDS);
        turn.remove::<Conversation>();
        Ok(is_free.then_some((conversation.mob, choice)))
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.content::<DialogueDef>();
    registry.component::<Conversation>("conversation");
    registry.component::<Paying>("paying");
    registry.message::<Continue>("continue_dialogue");
    registry.command::<Choose>("choose", Delivery::Stream);
    registry.event::<Step>("dialogue", Audience::Owner);

    registry.on_message::<Continue, Speaker>("continue_dialogue", |turn, _, Continue(mob, step), speaker| {
        speaker.show(turn, mob, step);
        Ok(())
    });
    registry.on_command::<Choose, Speaker>("choose", |turn, Choose { choice }, mut speaker| {
        match speaker.choose(turn, choice) {
            Ok(free) => free.map_or(Ok(()), |(mob, choice)| carry_out(turn, mob, choice)),
            Err(reason) => conduct::answer(turn, "choose", Err(reason)),
        }
    });
    registry.on_message::<Settled, (&Paying, &mut Conduct)>(
        "pay_for_choice",
        |turn, _, settled, (paying, mut conduct)| {
            let &Paying(op, Conversation { mob, step }, number) = paying;
            if settled.op != op {
                return Ok(());
            }
            turn.remove::<Paying>();
            conduct.rest(turn, Chore::Talk, REST_SECONDS);
            let choice = turn.map().content().get(step).and_then(|def| def.choices.get(usize::from(number)));
            choice.filter(|_| settled.outcome.is_ok()).map_or(Ok(()), |choice| carry_out(turn, mob, choice))
        },
    );
}
