//! The members of `this`: what each takes, and the hooks in which it means something.

use Parameter::{Amount, Asset, Memory, Number, Resource, Speech};

use super::Hook::{self, Accept, CanAccept, Complete, Death, Effect, Fight, Reset, Think};
use crate::base::limits::{SPEECH_BYTES, SUMMONS};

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

const MOB: &[Hook] = &[Fight, Think, Reset, Death];
const ACTING: &[Hook] = &[Effect, Fight, Think, Reset, Death, Accept, Complete];
const POINTS: Parameter = Amount("points", u32::MAX);

pub(super) static MEMBERS: [Member; 17] = [
    field("health", &Hook::ALL),
    field("target_health", &Hook::ALL),
    field("power", &Hook::ALL),
    field("level", &[Fight, Think, Reset, Death, CanAccept, Accept, Complete]),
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
    action("cast", &[Resource("spell")], &[Fight, Think, Reset]),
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
