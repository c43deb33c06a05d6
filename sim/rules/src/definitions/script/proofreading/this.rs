//! Checks a use of a member of `this` against its description.

use rhai::{ImmutableString, Position};
use throng_kernel::limits::NAME_BYTES;

use super::{Binding, calls::arguments, value::Value, walk::Walk};
use crate::{
    base::limits::SPEECH_BYTES,
    definitions::{
        item::GOLD,
        script::members::{self, MEMBERS, Member, Parameter},
    },
};

impl Walk<'_, '_, '_> {
    pub(super) fn no_member(&self, name: &str) -> String {
        let mut hint = self.suggest(name, Vec::new());
        if hint.is_empty() {
            hint = format!("; choose from {}", Vec::from_iter(MEMBERS.iter().map(|it| it.name)).join(", "));
        }
        format!("`this` has no `{name}`{hint}")
    }

    /// The member, if the owner has it. An unknown owner is taken for `this`, since nothing else has members.
    fn member(&mut self, owner: &Value, name: &str, at: Position) -> Option<&'static Member> {
        let cause = match (Member::named(name), owner) {
            (Some(member), Value::This | Value::Unknown) => {
                let lack = match (owner, self.visit.binding) {
                    (Value::This, Binding::Game(Some(hook))) if !member.hooks.contains(&hook) => {
                        Some((member, hook))
                    }
                    _ => None,
                };
                let known = self.reader.uses.entry((at, member.name)).or_insert(lack);
                *known = lack.and(*known);
                return Some(member);
            }
            (Some(_), Value::Element) => format!(
                "here `this` is an element of the array, and has no `{name}`; write `let me = this;` before, or use `for`"
            ),
            (Some(member), _) => format!("{} has no `{name}`; write `{}`", owner.describe(), member.usage()),
            (None, _) if self.reader.by_name.contains_key(name) => {
                format!("`{name}` is a function; write `this.{name}()`")
            }
            (None, _) => self.no_member(name),
        };
        self.fail(at, cause);
        None
    }

    pub(super) fn property_of_this(
        &mut self,
        owner: &Value,
        name: &str,
        is_assigned: bool,
        at: Position,
    ) -> Value {
        if is_assigned {
            let fix = match name {
                "health" => "use `this.heal_self(points)`".to_owned(),
                "target_health" => "use `this.heal(points)` or `this.damage(school, points)`".to_owned(),
                "power" => "use `this.buff_self(buff)`".to_owned(),
                _ if Member::named(name).is_some() => "keep the value in a variable".to_owned(),
                _ => format!("a mob keeps a number with `this.remember(\"{name}\", number)`"),
            };
            return self.fail(at, format!("`this.{name}` cannot be set; {fix}"));
        }
        match self.member(owner, name, at) {
            Some(member) if member.parameters.is_some() => {
                self.fail(at, format!("`this.{name}` is a function; write `{}`", member.usage()))
            }
            Some(_) => Value::number(),
            None => Value::Unknown,
        }
    }

    pub(super) fn method_of_this(
        &mut self,
        owner: &Value,
        name: &str,
        given: &[Value],
        at: Position,
    ) -> Value {
        let Some(member) = self.member(owner, name, at) else { return Value::Unknown };
        let Some(parameters) = member.parameters else {
            return self.fail(at, format!("`this.{name}` is a number, and takes no brackets"));
        };
        if parameters.len() != given.len() {
            let wanted = arguments(parameters.len());
            return self.fail(at, format!("`this.{name}` takes {wanted}; write `{}`", member.usage()));
        }
        for (&parameter, value) in parameters.iter().zip(given) {
            let subject = format!("the {} of `{}`", parameter.name(), member.usage());
            if let Some(cause) = wrong_type(parameter, value) {
                self.fail(at, format!("{subject} {cause}"));
            } else if let Some(cause) = self.wrong_value(parameter, value, &subject) {
                // No `catch` can mend these.
                self.reader.fail(at, cause);
            }
        }
        if let ("random", [Some(least), Some(most)]) =
            (name, &Vec::from_iter(given.iter().map(Value::exact_number))[..])
            && !(0..=i128::from(u32::MAX)).contains(&(i128::from(*most) - i128::from(*least)))
        {
            let span = u32::MAX;
            self.reader.fail(
                at,
                format!(
                    "`this.random({least}, {most})` needs the least first, and the most within {span} of it"
                ),
            );
        }
        if member.gives_number { Value::number() } else { Value::NOTHING }
    }

    fn wrong_value(&mut self, parameter: Parameter, value: &Value, subject: &str) -> Option<String> {
        if self.reader.is_surveying {
            return None;
        }
        let bytes = value.as_text().map_or(0, |text| text.len());
        match parameter {
            Parameter::Resource(kind) => self.reader.check.absence(kind, &value.exact_text()?),
            Parameter::Asset => self.wrong_asset(&value.exact_text()?),
            Parameter::Memory => (bytes > NAME_BYTES)
                .then(|| format!("{subject} has {bytes} bytes, and the limit is {NAME_BYTES}")),
            Parameter::Speech => (bytes > SPEECH_BYTES).then(|| members::cut_speech(bytes)),
            Parameter::Amount(_, most) => {
                let amount = value.exact_number().filter(|amount| !(0..=most.into()).contains(amount))?;
                Some(format!("{subject} is {amount}, and must be from 0 to {most}"))
            }
            Parameter::Number(_) => None,
        }
    }

    /// A studio's rules may have assets of their own, so only what resembles a stock one is refused.
    fn wrong_asset(&mut self, asset: &str) -> Option<String> {
        const KINDS: [&str; 2] = ["item", "quest"];
        let content = self.reader.check.content();
        let meant = match asset.split_once('.') {
            Some((kind, name)) if KINDS.contains(&kind) => return self.reader.check.absence(kind, name),
            Some((kind, name)) => throng_text::closest(kind, KINDS.into_iter())
                .filter(|kind| content.contains(kind, name))
                .map(|kind| format!("{kind}.{name}")),
            None if asset == GOLD => None,
            None if asset.eq_ignore_ascii_case(GOLD) => Some(GOLD.to_owned()),
            None => KINDS
                .into_iter()
                .find(|kind| content.contains(kind, asset))
                .map(|kind| format!("{kind}.{asset}")),
        };
        meant.map(|meant| format!("there is no asset called `{asset}`; did you mean `{meant}`?"))
    }
}

fn wrong_type(parameter: Parameter, value: &Value) -> Option<String> {
    let given = value.describe();
    match parameter {
        Parameter::Number(_) | Parameter::Amount(..) if value.may_be::<i64>() => None,
        Parameter::Number(_) | Parameter::Amount(..) => {
            let fix = if value.is::<ImmutableString>() { "; write it without quotes" } else { "" };
            Some(format!("is a number, not {given}{fix}"))
        }
        _ if value.may_be::<ImmutableString>() => None,
        _ => Some(format!("is text, not {given}; write it in double quotes, or as `${{value}}`")),
    }
}
