//! Why the rules refuse a command. `docs/game.md` lists the codes.

/// A code for clients to act on, which never changes, and words for the player, which may.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Refusal {
    pub(crate) code: &'static str,
    pub(crate) reason: &'static str,
}

/// The code of whatever the store refuses. It gives its own reason.
pub(crate) const STORE_REFUSED: &str = "store_refused";

macro_rules! refusals {
    ($($name:ident $code:literal $reason:literal,)*) => {
        $(pub(crate) const $name: Refusal = Refusal { code: $code, reason: $reason };)*

        #[test]
        fn the_manual_lists_every_code() {
            let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/game.md")).unwrap();
            for code in [STORE_REFUSED, $($code,)*] {
                assert!(manual.contains(&format!("`{code}`")), "{code}");
            }
        }
    };
}

refusals! {
    DEAD "dead" "dead",
    STUNNED "stunned" "stunned",
    NOT_READY "not_ready" "not ready",
    LEVEL_TOO_LOW "level_too_low" "your level is too low",
    IN_A_FIGHT "in_a_fight" "you are in a fight",

    NO_SUCH_TARGET "no_such_target" "no such target",
    OUT_OF_RANGE "out_of_range" "out of range",
    NOT_IN_SIGHT "not_in_sight" "not in sight",
    NOT_AN_ENEMY "wrong_target" "not a living enemy",
    NOT_A_FRIEND "wrong_target" "not a living friend",
    NO_PORTAL "wrong_target" "that is no portal",
    WILL_NOT_TALK "wrong_target" "they will not talk",
    TARGET_DEAD "target_dead" "the target is dead",

    UNKNOWN_SPELL "unknown_spell" "unknown spell",
    NOT_ENOUGH_MANA "not_enough_mana" "not enough mana",
    MOVED "moved" "moved",
    NOT_ENOUGH_POINTS "not_enough_points" "not enough points",
    NEEDS_BUFF "needs_buff" "that needs a buff which you lack",
    NOT_FALLEN "wrong_target" "not a fallen friend",
    NEEDS_AIM "no_such_target" "it needs a place or a target",

    UNKNOWN_TALENT "unknown_talent" "your class has no such talent",
    TALENT_LOCKED "talent_locked" "you cannot learn that now",
    NO_PET "no_pet" "you have no pet",
    UNKNOWN_ORDER "unknown_order" "a pet knows no such order",
    CANNOT_DUEL "cannot_duel" "you cannot duel them now",
    LOCKED "locked" "it is locked",
    NO_DEVICE "wrong_target" "that cannot be worked",
    NO_SUCH_CHOICE "no_such_choice" "you cannot say that now",

    UNKNOWN_ITEM "unknown_item" "there is no such item",
    NOT_HELD "not_held" "you do not have that in your bags",
    BAGS_FULL "bags_full" "your bags are full",
    NOT_ENOUGH_GOLD "not_enough_gold" "not enough gold",
    PURSE_FULL "too_much_gold" "you cannot hold that much gold",
    TOO_MUCH_GOLD "too_much_gold" "that is more gold than there is",
    STORE_BUSY "store_busy" "the store is busy",
    NOT_USABLE "not_usable" "that cannot be used",
    NO_EFFECT "no_effect" "that would do nothing for you now",
    NOT_WEARABLE "not_wearable" "that cannot be worn",
    WEARS_TOO_MUCH "wears_too_much" "you cannot wear any more",
    NOT_WORN "not_worn" "you do not wear that",
    NOT_DEALT_IN "not_dealt_in" "they do not deal in that",
    WORTHLESS "not_dealt_in" "nobody will buy that",
    SOLD_OUT "sold_out" "they have not that many left",
    NOT_ENOUGH_CURRENCY "not_enough_currency" "you cannot pay that",
    WALLET_FULL "too_much_currency" "you cannot hold that much",
    BOUND "bound" "that is bound to you",
    NO_SERVICE "no_service" "nobody here does that",
    NO_SUCH_SLOT "no_such_slot" "there is nothing to move there",
    NO_UPGRADE "no_upgrade" "that cannot be made any better",
    NOTHING_TO_REPAIR "no_effect" "nothing needs repair",
    UNKNOWN_RECIPE "unknown_recipe" "there is no such recipe",
    SKILL_TOO_LOW "skill_too_low" "your skill is too low",
    NEEDS_TOOL "needs_tool" "that needs a tool which you lack",
    NO_SUCH_ROLL "no_such_choice" "a roll is need, greed or pass",
    NO_LOOT "no_loot" "there is nothing to take",
    NOT_YOURS "not_yours" "that is not yours to take",
    TAKEN "taken" "someone else was quicker",

    UNKNOWN_QUEST "unknown_quest" "they know of no such quest",
    QUEST_TAKEN "quest_taken" "you have that quest, or have done it",
    QUEST_LOCKED "quest_locked" "you are not ready for that quest",
    QUEST_LOG_FULL "quest_log_full" "your quest log is full",
    QUEST_NOT_DONE "quest_not_done" "that quest is not done",
    QUEST_NOT_TAKEN "quest_not_taken" "you do not have that quest",
}
