//! The members of `this`: what each takes, and the hooks in which it means something.

use Parameter::{Amount, Asset, Memory, Number, Resource, Speech};

use super::Hook::{self, Accept, CanAccept, Complete, Death, Effect, Fight, Reset, Think, Timer};
use crate::base::limits::{LONGEST, SPEECH_BYTES, STACK, SUMMONS};

#[derive(Clone, Copy)]
pub(super) enum Parameter {
    /// The name of a resource of this kind.
    Resource(&'static str),
    Asset,
    /// The name of a remembered number.
    Memory,
    Speech,
    Number(&'static str),
    /// A number from zero to this.
    Amount(&'static str, u32),
}

impl Parameter {
    pub(super) fn name(self) -> &'static str {
        match self {
            Resource(name) | Number(name) | Amount(name, _) => name,
            Asset => "asset",
            Memory => "name",
            Speech => "text",
        }
    }
}

pub(super) struct Member {
    pub(super) name: &'static str,
    /// `None` for one that is read without brackets.
    pub(super) parameters: Option<&'static [Parameter]>,
    /// Otherwise it gives nothing.
    pub(super) gives_number: bool,
    pub(super) hooks: &'static [Hook],
}

const fn field(name: &'static str, hooks: &'static [Hook]) -> Member {
    Member { name, parameters: None, gives_number: true, hooks }
}

const fn query(name: &'static str, parameters: &'static [Parameter], hooks: &'static [Hook]) -> Member {
    Member { name, parameters: Some(parameters), gives_number: true, hooks }
}

const fn action(name: &'static str, parameters: &'static [Parameter], hooks: &'static [Hook]) -> Member {
    Member { name, parameters: Some(parameters), gives_number: false, hooks }
}

const MOB: &[Hook] = &[Fight, Think, Reset, Death, Timer];
const ACTING: &[Hook] = &[Effect, Fight, Think, Reset, Death, Accept, Complete, Timer];
const POINTS: Parameter = Amount("points", u32::MAX);
const METRES: Parameter = Amount("metres", 1000);

pub(super) static MEMBERS: [Member; 50] = [
    field("health", &Hook::ALL),
    field("target_health", &Hook::ALL),
    field("power", &Hook::ALL),
    field("level", &[Fight, Think, Reset, Death, CanAccept, Accept, Complete, Timer]),
    field("seconds", MOB),
    query("holds", &[Asset], &[CanAccept, Accept, Complete]),
    query("random", &[Number("least"), Number("most")], &Hook::ALL),
    query("recall", &[Memory], MOB),
    action("remember", &[Memory, Number("number")], MOB),
    action("damage", &[Resource("school"), POINTS], ACTING),
    action("heal", &[POINTS], ACTING),
    action("heal_self", &[POINTS], ACTING),
    action("buff", &[Resource("buff")], ACTING),
    action("buff_self", &[Resource("buff")], ACTING),
    action("summon", &[Resource("mob"), Amount("count", SUMMONS)], ACTING),
    action("say", &[Speech], ACTING),
    action("cast", &[Resource("spell")], &[Fight, Think, Reset, Timer]),
    field("timer", &[Timer]),
    field("x", &Hook::ALL),
    field("y", &Hook::ALL),
    field("z", &Hook::ALL),
    field("target_x", &Hook::ALL),
    field("target_y", &Hook::ALL),
    field("target_z", &Hook::ALL),
    field("target_distance", &Hook::ALL),
    field("target_is_player", &Hook::ALL),
    query("enemies", &[METRES], &Hook::ALL),
    query("friends", &[METRES], &Hook::ALL),
    query("mobs", &[Resource("mob"), METRES], &Hook::ALL),
    query("stacks", &[Resource("buff")], &Hook::ALL),
    query("target_stacks", &[Resource("buff")], &Hook::ALL),
    query("variable", &[Memory], &Hook::ALL),
    query("in_phase", &[Resource("phase")], &Hook::ALL),
    query("is_open", &[Resource("door")], &Hook::ALL),
    action("aim", &[Amount("rank", u32::MAX)], ACTING),
    action("after", &[Amount("seconds", LONGEST as u32), Number("number")], ACTING),
    action("unbuff", &[Resource("buff")], ACTING),
    action("unbuff_self", &[Resource("buff")], ACTING),
    action("hazard", &[Resource("hazard")], ACTING),
    action("teleport", &[Resource("place")], ACTING),
    action("teleport_self", &[Resource("place")], ACTING),
    action("spawn_at", &[Resource("mob"), Resource("place")], ACTING),
    action("open_door", &[Resource("door")], ACTING),
    action("close_door", &[Resource("door")], ACTING),
    action("enter_phase", &[Resource("phase")], ACTING),
    action("leave_phase", &[Resource("phase")], ACTING),
    action("give_item", &[Resource("item"), Amount("count", STACK)], ACTING),
    action("take_item", &[Resource("item"), Amount("count", STACK)], ACTING),
    action("set_variable", &[Memory, Number("number")], ACTING),
    action("add_variable", &[Memory, Number("number")], ACTING),
];

impl Member {
    pub(super) fn named(name: &str) -> Option<&'static Self> {
        MEMBERS.iter().find(|member| member.name == name)
    }

    pub(super) fn takes(&self, arguments: usize) -> bool {
        self.parameters.is_some_and(|parameters| parameters.len() == arguments)
    }

    /// Such as `this.summon(mob, count)`.
    pub(super) fn usage(&self) -> String {
        let list =
            |all: &[Parameter]| format!("({})", Vec::from_iter(all.iter().map(|it| it.name())).join(", "));
        format!("this.{}{}", self.name, self.parameters.map(list).unwrap_or_default())
    }
}

pub(crate) fn points(amount: i64) -> u32 {
    amount.clamp(0, u32::MAX.into()) as u32
}

pub(super) fn cut_speech(bytes: usize) -> String {
    format!("a text of {bytes} bytes is cut, since the limit of speech is {SPEECH_BYTES}; say it in parts")
}
