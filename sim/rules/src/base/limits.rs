//! The limits of the stock rules. Content past one is refused when it loads.

/// The longest time that content may ask for, in seconds: a week.
pub(crate) const LONGEST: f32 = 7.0 * 24.0 * 3600.0;
/// Bytes in a faction's name, so that an avatar's fields fit with the longest names.
pub(crate) const FACTION_BYTES: usize = 24;
/// Bytes in what a mob says, which is a public event.
pub(crate) const SPEECH_BYTES: usize = 120;
/// Bytes in a greeting, which goes to one player.
pub(crate) const TEXT_BYTES: usize = 1000;
/// Spells of one avatar or mob, and lines of its priority list.
pub(crate) const SPELLS: usize = 64;
/// Effects in one list, with those nested in it.
pub(crate) const EFFECTS: usize = 12;
/// Targets of one area spell. With the most effects it stays under a rule's outputs.
pub(crate) const AREA_TARGETS: u32 = 128;
/// Mobs from one effect.
pub(crate) const SUMMONS: u32 = 16;
/// Casts that wait for their turn. A further one is refused.
pub(crate) const REQUESTS: usize = 2;
/// Buffs on one entity. A further one replaces the one that ends soonest.
pub(crate) const BUFFS: usize = 32;
/// Procs of one buff.
pub(crate) const PROCS: usize = 4;
/// Bytes of buffs that clients see of one entity. Those past it still work.
pub(crate) const SHOWN_BUFF_BYTES: usize = 88;
/// Entries of a threat list. A further one replaces the least, if it brings more threat.
pub(crate) const FOES: usize = 256;
/// Party members who share one kill.
pub(crate) const SHARERS: usize = 40;
/// Bag slots, so that the bags fit in one event.
pub(crate) const BAG_SLOTS: u32 = 96;
/// Items worn at once. A further one is refused.
pub(crate) const WORN: usize = 12;
/// Different items in a loot table, a reward or a vendor's stock.
pub(crate) const WARES: usize = 48;
/// Bytes in the name of a unique piece, with its id and all its state, so that the bags fit in one event.
pub(crate) const PIECE_BYTES: usize = 72;
/// Affixes of one piece, and its upgrades.
pub(crate) const AFFIXES: u32 = 4;
pub(crate) const UPGRADES: usize = 20;
/// Currencies in a game, and again professions, and mobs with a lockout.
pub(crate) const WALLET: usize = 48;
/// Sales that can be bought back. A further one replaces the oldest.
pub(crate) const BUY_BACKS: usize = 12;
/// How often one command makes a recipe. More are refused.
pub(crate) const CRAFTS: u32 = 100;
/// Players in a dungeon's group, and in both teams of an arena.
pub(crate) const GROUP: u32 = 40;
/// Items in one stack.
pub(crate) const STACK: u32 = 1_000_000;
/// An avatar's ledger operations that wait for the store. A further command is refused.
pub(crate) const PENDING: usize = 32;
/// Quests in the log, past which a further one is refused; and quests that one mob offers at once.
pub(crate) const QUESTS: usize = 20;
/// Objectives of one quest.
pub(crate) const OBJECTIVES: usize = 8;
/// Operations in one call of a script. The call fails past this.
pub(crate) const SCRIPT_OPERATIONS: u64 = 10_000;
/// Actions from one call of a script, and numbers that it remembers. The call fails past this.
pub(crate) const SCRIPT_ACTIONS: usize = 16;
/// Levels of a script's functions that call each other. The call fails past this.
pub(crate) const SCRIPT_CALLS: usize = 8;
/// Variables in one function of a script. The call fails past this.
pub(crate) const SCRIPT_VARIABLES: usize = 256;
/// Bytes in a script's text. The call fails past this.
pub(crate) const SCRIPT_TEXT_BYTES: usize = 1024;
/// Elements of a script's array. The call fails past this.
pub(crate) const SCRIPT_ARRAY: usize = 256;
/// Entries of a script's map. The call fails past this.
pub(crate) const SCRIPT_MAP: usize = 64;
/// Levels of blocks and expressions in a script. A deeper one is refused.
pub(crate) const SCRIPT_NESTING: usize = 32;
/// Mistakes in one script that come with a suggestion. Later ones are reported without.
pub(crate) const SCRIPT_SUGGESTIONS: usize = 100;
/// Resistances of an avatar that its client is told.
pub(crate) const SHOWN_RESISTANCES: usize = 64;
/// Seconds by which an aimed spell can be judged in the past. A client that lags more must lead its target.
pub(crate) const REWIND_SECONDS: f32 = 0.3;
/// Seconds that the server waits, in one jump or fall, for steps that are late. It then takes them itself.
pub(crate) const LATE_STEP_SECONDS: f32 = 0.3;
/// Pools of one class, such as rage.
pub(crate) const POOLS: usize = 4;
/// Bytes in a pool's name, so that an avatar's fields fit.
pub(crate) const POOL_BYTES: usize = 16;
/// Attributes in a game, and talents of one class, so that they fit in one event.
pub(crate) const ATTRIBUTES: usize = 64;
pub(crate) const TALENTS: usize = 100;
/// Phases that a character is in. It does not enter a further one, and the log says so.
pub(crate) const PHASES: usize = 16;
/// Variables of one character that are not zero. A further one is not set, and the log says so.
pub(crate) const VARIABLES: usize = 256;
/// Timers of one entity's scripts. A further one is dropped, and the log says so.
pub(crate) const TIMERS: usize = 16;
/// The nearest living entities that a script knows of.
pub(crate) const SCRIPT_NEIGHBOURS: usize = 64;
/// Choices in one step of a dialogue.
pub(crate) const CHOICES: usize = 12;
/// Bytes in one of those.
pub(crate) const CHOICE_BYTES: usize = 200;
/// The nearest links that a mob looks for a way over.
pub(crate) const LINKS: usize = 16;
/// Zones that act on one player at once. Of more, the smallest do.
pub(crate) const ZONES: usize = 16;
/// Stops of a lift or a boat.
pub(crate) const STOPS: usize = 64;

const _: () = assert!(AREA_TARGETS as usize * (EFFECTS + 4) <= throng_kernel::limits::OUTPUTS as usize);
