/* The C interface to the client of Throng. docs/clients.md is its manual.
 * Generated from net/clients/c/src by `THRONG_BLESS=1 cargo test -p throng-c`.
 *
 * - Only throng_last_error and throng_destroy return no status. No call blocks, and none unwinds.
 * - Use a client from one thread at a time. Text is UTF-8 and ends with a NUL.
 * - A null pointer is THRONG_STATUS_INVALID, unless it is said to be allowed. Any other must be valid.
 * - What a call points you to belongs to the client. An event's lasts until the next throng_next_event,
 *   and anything else until the next call with that client. */

#ifndef THRONG_H
#define THRONG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The version of this interface. A library of another refuses to connect.
#define THRONG_ABI 1

// What became of a call. After any but the first two, `throng_last_error` gives the cause.
enum ThrongStatus
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // It was done.
    THRONG_STATUS_OK,
    // There is no such thing now: no event, entity, field, resource or way.
    THRONG_STATUS_ABSENT,
    // An argument is null, is not UTF-8, is out of range, or does not fit the schema.
    THRONG_STATUS_INVALID,
    // The client has no connection, or no map, for that now.
    THRONG_STATUS_NOT_READY,
    // Commands are being given faster than the server allows. This one was not sent.
    THRONG_STATUS_TOO_FAST,
    // The server's schema has nothing of that name and type.
    THRONG_STATUS_MISMATCH,
    // The system refused something, or terrain or content cannot be fetched. A later poll tries again.
    THRONG_STATUS_FAILED,
    // The library has a bug. The client can only be destroyed.
    THRONG_STATUS_PANICKED,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum ThrongStatus ThrongStatus;
#else
typedef uint32_t ThrongStatus;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What an event is about. Ignore a kind that you do not know.
enum ThrongEventKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The login was granted. `name` is the character's, and `text` a token to come back with, or empty.
    THRONG_EVENT_KIND_ACCEPTED,
    // The avatar `subject` is on the map `name`. Every entity from before is forgotten.
    THRONG_EVENT_KIND_ENTERED,
    // The schema's event `name`, with `key`, `payload`, `tick`, `subject` and `other`.
    THRONG_EVENT_KIND_GAME,
    // The content has come, or has changed.
    THRONG_EVENT_KIND_CONTENT,
    // The connection was lost, for the reason `name`, and another is being made.
    THRONG_EVENT_KIND_RECONNECTING,
    // The last event. `name` is the reason's, as in `banned`, and `text` is for the player.
    THRONG_EVENT_KIND_CLOSED,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum ThrongEventKind ThrongEventKind;
#else
typedef uint32_t ThrongEventKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How far a session is.
enum ThrongPhase
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // It has no avatar to move: it is connecting, queueing or reconnecting.
    THRONG_PHASE_WAITING,
    // It has an avatar.
    THRONG_PHASE_PLAYING,
    // It has ended.
    THRONG_PHASE_CLOSED,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum ThrongPhase ThrongPhase;
#else
typedef uint32_t ThrongPhase;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a step does besides going its way. One that cannot be done is ignored.
enum ThrongAction
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // Nothing.
    THRONG_ACTION_NONE,
    // Jumps; or rises in water, in flight and on a ladder; or in a fall, begins to fly.
    THRONG_ACTION_UP,
    // Sinks in water, in flight and on a ladder.
    THRONG_ACTION_DOWN,
    // Rolls along the way that the avatar goes.
    THRONG_ACTION_DODGE,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum ThrongAction ThrongAction;
#else
typedef uint32_t ThrongAction;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Who a client says it is.
enum ThrongCredentials
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // A new guest. The event of its acceptance has a token to keep.
    THRONG_CREDENTIALS_GUEST,
    // A guest who comes back, with the token as `secret`.
    THRONG_CREDENTIALS_TOKEN,
    // A new account, with `name`, and its password as `secret`.
    THRONG_CREDENTIALS_REGISTER,
    // An account, with `name`, and its password as `secret`.
    THRONG_CREDENTIALS_PASSWORD,
    // `secret` is a token that the studio's login service has signed.
    THRONG_CREDENTIALS_JWT,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum ThrongCredentials ThrongCredentials;
#else
typedef uint32_t ThrongCredentials;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// One of the schema's three lists.
enum ThrongTable
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The fields.
    THRONG_TABLE_FIELDS,
    // The commands.
    THRONG_TABLE_COMMANDS,
    // The events.
    THRONG_TABLE_EVENTS,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum ThrongTable ThrongTable;
#else
typedef uint32_t ThrongTable;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// One player's session with a realm.
typedef struct ThrongClient ThrongClient;

// How to connect. Zero it and set `server`: that is a guest, with every default.
typedef struct ThrongOptions {
    // The realm's address, as in `https://play.example.com`, or several with commas between them.
    const char *server;
    // The account's name, if the credentials have one.
    const char *name;
    // The password or the token, if the credentials have one.
    const char *secret;
    // Which of the account's characters to play, or null. One that does not exist is made.
    const char *character;
    // The class of a new character, or null.
    const char *avatar;
    // The map to ask for, or null.
    const char *map;
    // Where terrain and content are kept: null for the user's cache folder, and empty for nowhere.
    const char *cache;
    // A `ThrongCredentials`.
    uint32_t credentials;
    // How long to try to get back in after a lost connection: 0 for a minute, and negative for never.
    int32_t reconnect_seconds;
    // For tests: milliseconds added to the round trip.
    uint16_t latency_ms;
    // For tests: the most milliseconds added to each packet at random.
    uint16_t jitter_ms;
    // For tests: the share of packets dropped in each direction, from 0 to 1.
    float loss;
} ThrongOptions;

// Something that a game should know of. What its kind does not use is zero or empty.
typedef struct ThrongEvent {
    // The key that generated bindings have for it.
    uint64_t key;
    // When an owner's event happened, and when any other was heard of. It is 0 off a map.
    uint64_t tick;
    // The entity that it happened to.
    uint64_t subject;
    // The other party, if `has_other`.
    uint64_t other;
    // Never null.
    const char *name;
    // Never null.
    const char *text;
    // Its encoded value.
    const uint8_t *payload;
    // The bytes of `payload`.
    size_t length;
    // What it is about.
    ThrongEventKind kind;
    // Whether there is another party, and for an event that everyone sees, whether it is in view.
    bool has_other;
} ThrongEvent;

// A session as of the last poll. Before the first map, all but the phase is zero.
typedef struct ThrongState {
    // The player's own entity.
    uint64_t avatar;
    // The server's tick, with its fraction. Cooldowns and cast bars are given in ticks.
    double tick;
    // How far it is.
    ThrongPhase phase;
    // The server's ticks a second.
    uint32_t tick_hz;
    // The entities in view, the avatar among them.
    uint32_t in_view;
    // The recent round trip, or 0 until it is known.
    float round_trip_ms;
    // The metres by which the last state packet corrected the avatar.
    float correction;
    // The terrain has come, so the avatar's movement is predicted and `throng_walk_to` finds ways.
    bool predicting;
} ThrongState;

// Where to draw an entity in this frame: the avatar as predicted, and any other smoothed.
typedef struct ThrongEntity {
    // It is never used again on its map.
    uint64_t id;
    // In metres. The axes are right-handed, with y up.
    float x;
    // The height of its feet.
    float y;
    // In metres.
    float z;
    // In radians, from +z towards +x.
    float facing;
} ThrongEntity;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The cause of this thread's last failure. It is never null, and lasts until the thread's next failure.
const char *throng_last_error(void);

// Begins to connect. `abi` is `THRONG_ABI`. How it goes is told by events, and so is a realm that cannot
// be found. After a failure, `*client` is null.
ThrongStatus throng_connect(uint32_t abi, const struct ThrongOptions *options, struct ThrongClient **client);

// Leaves the realm and frees the client. Null is allowed.
void throng_destroy(struct ThrongClient *client);

// Begins a frame: takes in what has arrived, and takes the avatar's steps that are due.
ThrongStatus throng_poll(struct ThrongClient *client);

// Ends a frame: sends its steps and its commands.
ThrongStatus throng_flush(struct ThrongClient *client);

// Takes the oldest event, or gives `THRONG_STATUS_ABSENT`. Take them all in every frame.
ThrongStatus throng_next_event(struct ThrongClient *client, struct ThrongEvent *event);

// The value of the last event taken, as JSON, if its kind is `THRONG_EVENT_KIND_GAME`.
ThrongStatus throng_event_json(struct ThrongClient *client, const char **json);

// Begins to fetch the realm's locale that best fits the player's languages, such as `de-AT,en`.
ThrongStatus throng_request_locale(struct ThrongClient *client, const char *languages);

// The translation of a text that the realm has sent, or else that text. `THRONG_STATUS_NOT_READY` while
// a locale is being fetched, and `THRONG_STATUS_FAILED` once if that has failed.
ThrongStatus throng_translate(struct ThrongClient *client, const char *source, const char **translation);

// The encoded value of an entity's field, by its key in generated bindings. The avatar's owner-only
// fields are among them. `THRONG_STATUS_ABSENT` if the entity is not in view, or has no such field.
ThrongStatus throng_field(struct ThrongClient *client,
                          uint64_t entity,
                          uint64_t key,
                          const uint8_t **bytes,
                          size_t *length);

// The same by the field's name, as JSON.
ThrongStatus throng_field_json(struct ThrongClient *client,
                               uint64_t entity,
                               const char *name,
                               const char **json);

// Gives a command, by its key in generated bindings. `payload` may be null if `length` is 0.
ThrongStatus throng_command(struct ThrongClient *client, uint64_t key, const uint8_t *payload, size_t length);

// The same by the command's name, with its value as JSON.
ThrongStatus throng_command_json(struct ThrongClient *client, const char *name, const char *json);

// Whether the server's `ThrongTable` has this name with this type, written as in
// `{spell: text, target: option entity}`. If not, `THRONG_STATUS_MISMATCH`, and the error gives both types.
ThrongStatus throng_compare(struct ThrongClient *client,
                            uint32_t table,
                            const char *name,
                            const char *signature);

// The public fields of the resource `kind.name` as JSON, or all the content if both are null.
ThrongStatus throng_content(struct ThrongClient *client,
                            const char *kind,
                            const char *name,
                            const char **json);

// Describes the session.
ThrongStatus throng_state(struct ThrongClient *client, struct ThrongState *state);

// Writes up to `capacity` of the entities in view, in no order, and how many it wrote. `in_view` of the
// state is room for all. `entities` may be null if `capacity` is 0.
ThrongStatus throng_entities(struct ThrongClient *client,
                             struct ThrongEntity *entities,
                             size_t capacity,
                             size_t *count);

// One entity, if it is in view.
ThrongStatus throng_entity(struct ThrongClient *client, uint64_t id, struct ThrongEntity *entity);

// Moves the avatar along (x, z) until it is told otherwise. A length of 1 or more is full speed, and
// (0, 0) stops it, also on a walk.
ThrongStatus throng_steer(struct ThrongClient *client, float x, float z);

// Walks the avatar there, around walls. `THRONG_STATUS_ABSENT` if there is no way, or no terrain yet.
ThrongStatus throng_walk_to(struct ThrongClient *client, float x, float y, float z);

// Has the next step do a `ThrongAction`, such as a jump.
ThrongStatus throng_press(struct ThrongClient *client, uint32_t action);

// Has every step do a `ThrongAction`, until `THRONG_ACTION_NONE` is held.
ThrongStatus throng_hold(struct ThrongClient *client, uint32_t action);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* THRONG_H */
