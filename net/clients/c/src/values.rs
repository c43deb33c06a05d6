//! Fields, commands and content: as bytes for generated bindings, and as JSON for anything else.

use std::{ffi::c_char, sync::Arc};

use rustc_hash::FxHashMap;
use throng_client::{
    CommandError,
    binding::{Table, signature},
    value,
};
use throng_schema::{CommandId, EntityId, EventId, FieldId, Schema};

use crate::{
    ThrongClient,
    boundary::{ABSENT, Failure, Out, Outcome, ThrongStatus, c_text, invalid, optional_text, text, with},
};

/// One of the schema's three lists.
#[repr(u32)]
pub enum ThrongTable {
    /// The fields.
    Fields,
    /// The commands.
    Commands,
    /// The events.
    Events,
}

/// The keys of the server's schema.
#[derive(Default)]
pub(crate) struct Keys {
    schema: Option<Arc<Schema>>,
    /// For each table, the number of each key.
    numbers: [FxHashMap<u64, u16>; 3],
    events: Vec<u64>,
}

impl Keys {
    pub(crate) fn follow(&mut self, schema: Option<&Arc<Schema>>) {
        let Some(schema) =
            schema.filter(|&new| self.schema.as_ref().is_none_or(|old| !Arc::ptr_eq(old, new)))
        else {
            return;
        };
        let keys =
            |table: Table| table.entries(schema).into_iter().map(move |(name, ty)| table.key(name, ty));
        self.numbers = Table::ALL.map(|table| keys(table).zip(0..=u16::MAX).collect());
        (self.events, self.schema) = (keys(Table::Events).collect(), Some(schema.clone()));
    }

    pub(crate) fn event(&self, EventId(number): EventId) -> (u64, &str) {
        let name = self.schema.as_ref().and_then(|schema| schema.events.get(usize::from(number)));
        name.map_or((0, ""), |spec| (self.events[usize::from(number)], &spec.name))
    }

    fn schema(&self) -> Outcome<&Arc<Schema>> {
        let cause = || Failure(ThrongStatus::NotReady, "the server has not sent its schema yet".into());
        self.schema.as_ref().ok_or_else(cause)
    }

    fn number(&self, table: Table, key: u64) -> Outcome<u16> {
        self.schema()?;
        let cause = || {
            mismatch(format!("the server has no {table} of that name and type; run `throng codegen` again"))
        };
        self.numbers[table as usize].get(&key).copied().ok_or_else(cause)
    }
}

fn mismatch(cause: String) -> Failure {
    Failure(ThrongStatus::Mismatch, cause)
}

fn unknown(table: Table, name: &str) -> Failure {
    mismatch(format!("the server has no {table} `{name}`"))
}

impl From<CommandError> for Failure {
    fn from(error: CommandError) -> Self {
        let status = match error {
            CommandError::NotEntered => ThrongStatus::NotReady,
            CommandError::TooFast => ThrongStatus::TooFast,
            _ => ThrongStatus::Invalid,
        };
        Self(status, error.to_string())
    }
}

impl ThrongClient {
    pub(crate) fn keep(&mut self, text: &str) -> *const c_char {
        self.text = c_text(text);
        self.text.as_ptr()
    }

    fn field(&mut self, entity: u64, field: FieldId) -> Outcome<&[u8]> {
        let (stay, id) =
            (self.stage.session().and_then(|it| it.stay()).ok_or(ABSENT)?, EntityId::from_bits(entity));
        let public = || Some(stay.replica().entity(id)?.fields().find(|held| held.0 == field)?.1);
        if id == stay.avatar() { stay.replica().own_bytes(field) } else { public() }.ok_or(ABSENT)
    }

    fn field_json(&mut self, entity: u64, name: &str) -> Outcome<*const c_char> {
        let schema = self.keys.schema()?.clone();
        let field = schema.field(name).ok_or_else(|| unknown(Table::Fields, name))?;
        let value = value::decode(&schema.fields[usize::from(field.0)].ty, self.field(entity, field)?);
        Ok(self.keep(&value.map_err(invalid)?.to_string()))
    }

    fn command_json(&mut self, name: &str, json: &str) -> Outcome {
        let value =
            serde_json::from_str(json).map_err(|error| invalid(format!("`json` is not JSON: {error}")))?;
        self.keys.schema()?.command(name).ok_or_else(|| unknown(Table::Commands, name))?;
        Ok(self.stage.client()?.session().command_value(name, &value)?)
    }

    fn compare(&self, table: u32, name: &str, expected: &str) -> Outcome {
        let table = *Table::ALL.get(table as usize).ok_or_else(|| invalid(format!("{table} is no table")))?;
        let entries = table.entries(self.keys.schema()?);
        let found =
            signature(entries.iter().find(|entry| entry.0 == name).ok_or_else(|| unknown(table, name))?.1);
        if found == expected {
            return Ok(());
        }
        Err(mismatch(format!("the server's {table} `{name}` is {found}, and the bindings have {expected}")))
    }

    fn content(&mut self, kind: Option<&str>, name: Option<&str>) -> Outcome<*const c_char> {
        let content = self.stage.session().and_then(|session| session.content().cloned()).ok_or(ABSENT)?;
        Ok(match (kind, name) {
            (None, None) => self.keep(content.json()),
            (Some(kind), Some(name)) => self.keep(&content.get(kind, name).ok_or(ABSENT)?.to_string()),
            _ => return Err(invalid("give both a kind and a name, or neither")),
        })
    }
}

/// The encoded value of an entity's field, by its key in generated bindings. The avatar's owner-only
/// fields are among them. `THRONG_STATUS_ABSENT` if the entity is not in view, or has no such field.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn throng_field(
    client: *mut ThrongClient,
    entity: u64,
    key: u64,
    bytes: *mut *const u8,
    length: *mut usize,
) -> ThrongStatus {
    // SAFETY: the header's contract.
    unsafe {
        with(client, |client| {
            let (bytes, length) = (Out::new(bytes)?, Out::new(length)?);
            let field = FieldId(client.keys.number(Table::Fields, key)?);
            let value = client.field(entity, field)?;
            bytes.put(value.as_ptr()).and(length.put(value.len()))
        })
    }
}

/// The same by the field's name, as JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn throng_field_json(
    client: *mut ThrongClient,
    entity: u64,
    name: *const c_char,
    json: *mut *const c_char,
) -> ThrongStatus {
    // SAFETY: the header's contract.
    unsafe { with(client, |client| Out::new(json)?.put(client.field_json(entity, text(name, "name")?)?)) }
}

/// Gives a command, by its key in generated bindings. `payload` may be null if `length` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn throng_command(
    client: *mut ThrongClient,
    key: u64,
    payload: *const u8,
    length: usize,
) -> ThrongStatus {
    // SAFETY: the header's contract.
    unsafe {
        with(client, |client| {
            let payload = match length {
                0 => &[],
                _ if payload.is_null() => return Err(invalid("`payload` is null")),
                _ => std::slice::from_raw_parts(payload, length),
            };
            let command = CommandId(client.keys.number(Table::Commands, key)?);
            Ok(client.stage.client()?.session().encoded_command(command, payload)?)
        })
    }
}

/// The same by the command's name, with its value as JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn throng_command_json(
    client: *mut ThrongClient,
    name: *const c_char,
    json: *const c_char,
) -> ThrongStatus {
    // SAFETY: the header's contract.
    unsafe { with(client, |client| client.command_json(text(name, "name")?, text(json, "json")?)) }
}

/// Whether the server's `ThrongTable` has this name with this type, written as in
/// `{spell: text, target: option entity}`. If not, `THRONG_STATUS_MISMATCH`, and the error gives both types.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn throng_compare(
    client: *mut ThrongClient,
    table: u32,
    name: *const c_char,
    signature: *const c_char,
) -> ThrongStatus {
    // SAFETY: the header's contract.
    unsafe {
        with(client, |client| client.compare(table, text(name, "name")?, text(signature, "signature")?))
    }
}

/// The public fields of the resource `kind.name` as JSON, or all the content if both are null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn throng_content(
    client: *mut ThrongClient,
    kind: *const c_char,
    name: *const c_char,
    json: *mut *const c_char,
) -> ThrongStatus {
    // SAFETY: the header's contract.
    unsafe {
        with(client, |client| {
            Out::new(json)?.put(client.content(optional_text(kind, "kind")?, optional_text(name, "name")?)?)
        })
    }
}
