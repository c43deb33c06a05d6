class_name ThrongConnection
extends Node
## A player's connection to a Throng realm.
##
## It receives before other nodes process a frame, and sends after them. No call blocks. It follows redirects, and
## after a lost connection logs in again by itself. Make it an autoload to keep it across scenes.

## The login was granted. It comes again on each new connection. A guest comes back with [param token].
signal accepted(character_name: String, token: String)
## The avatar is on a map. Every entity from before has departed.
signal entered(map: String, avatar_id: int)
## An event of the game or of the realm. [param subject] and [param other] may be [constant NO_ENTITY].
signal event_received(event: String, value: Variant, subject: int, other: int)
## An entity has come into view, and its fields can be read.
signal entity_arrived(id: int)
## An entity is out of view, and its fields are gone.
signal entity_departed(id: int)
## A field of an entity in view has changed. [param value] is [code]null[/code] if it was removed.
signal field_changed(id: int, field: String, value: Variant)
## The content has come, or has changed.
signal content_changed
## Terrain, content or the locale could not be fetched. The first two are tried again each second.
signal fetch_failed(message: String)
## The connection was lost, and another is being made. [signal entered] or [signal closed] follows.
signal reconnecting(reason: String, message: String)
## The last signal of a login. [param reason] is a name such as [code]banned[/code], and [param message] is for the player.
signal closed(reason: String, message: String)
## This frame's signals have been emitted, and poses are this frame's.
signal polled

## Stands for no entity. Zero is an id.
const NO_ENTITY := -1
const _GROUP := &"throng_connections"

## [code]https://HOST[/code] or [code]http://HOST:PORT[/code], or several with commas between them.
@export var server := "http://127.0.0.1:8080"
## Logs in as a new guest when the node is ready.
@export var auto_login := false
## Which of the account's characters to play. One that does not exist is made.
@export var character := ""
## The class of a new character, such as [code]mage[/code]. If empty, the realm chooses.
@export var character_class := ""
## The map to ask for. If empty, the realm chooses.
@export var preferred_map := ""
## The language of [method translate], such as [code]de-AT[/code]. If empty, it is the game's locale at the login.
@export var language := ""
## How long to try to get back in after a lost connection. 0 is not at all.
@export_range(0, 600, 1, "or_greater", "suffix:s") var reconnect_seconds := 60.0
## Where terrain and content are kept. If empty, they are fetched at each login.
@export var cache_folder := "user://throng"

@export_group("Simulated Line")
## Added to the round trip.
@export_range(0, 1000, 1, "suffix:ms") var latency_ms := 0
## The most that is added to each packet at random.
@export_range(0, 500, 1, "suffix:ms") var jitter_ms := 0
## The share of packets that is dropped in each direction.
@export_range(0, 100, 0.1, "suffix:%") var loss_percent := 0.0

## The player's own entity, or [constant NO_ENTITY].
var avatar_id := NO_ENTITY
## The map that the avatar is on, or empty.
var map := ""

var _native: ThrongNativeClient
var _in_view: Dictionary[int, bool] = {}
## The real time since the poll before. Godot's delta is scaled, and is cut short after a slow frame.
var _frame_seconds := 0.0
var _polled_usec := 0


## The scene tree's only connection. The add-on's nodes take it when they have been given none.
static func find(node: Node) -> ThrongConnection:
	var all := node.get_tree().get_nodes_in_group(_GROUP)
	if all.size() == 1:
		return all[0]
	push_error("Throng: set `connection` on %s, since the tree has %d connections." % [node.name, all.size()])
	return null


# Not _ready and _process, which a script that extends this one would replace.
func _notification(what: int) -> void:
	if what == NOTIFICATION_ENTER_TREE:
		add_to_group(_GROUP)
		process_priority = -1000
		# The realm does not pause, and drops a client that falls silent.
		process_mode = Node.PROCESS_MODE_ALWAYS
	elif what == NOTIFICATION_READY:
		set_process(true)
		if auto_login:
			login_as_guest()
	elif what == NOTIFICATION_PROCESS and _native:
		_poll()


## Logs in as a new guest. Each of the five ways to log in first closes the login before it.
func login_as_guest() -> void:
	_open("guest", "", "")


## Comes back with the token of [signal accepted], or that of the event [code]session[/code].
func login_with_token(token: String) -> void:
	_open("token", "", token)


## Logs in to an account.
func login_with_password(account: String, password: String) -> void:
	_open("password", account, password)


## Logs in with a token that the studio's login service has signed.
func login_with_jwt(jwt: String) -> void:
	_open("jwt", "", jwt)


## Makes an account, and logs in to it.
func register(account: String, password: String) -> void:
	_open("register", account, password)


## Leaves the realm, and emits [signal closed] with the reason [code]left[/code]. Freeing the node also leaves.
func close() -> void:
	if _native:
		_native.flush()
		_end("left", "the client left")


## Whether there is an avatar that commands reach. There is none while it connects, queues or reconnects.
func is_playing() -> bool:
	return _native != null and _native.is_playing()


## Gives a command, as in [code]send("cast", {"spell": "strike", "target": id})[/code].
## [br]It returns [constant ERR_UNAVAILABLE] without a map or a connection for it, and [constant ERR_BUSY] if commands
## come too fast. A wrong name or value is also pushed as an error. The connection is never harmed.
func send(command: String, value: Variant = {}) -> Error:
	if not _native:
		return ERR_UNAVAILABLE
	var refusal := _native.send(command, value)
	if refusal.is_empty():
		return OK
	match refusal[0]:
		"unavailable":
			return ERR_UNAVAILABLE
		"busy":
			return ERR_BUSY
		"unknown":
			_report_unknown("command", command)
			return ERR_DOES_NOT_EXIST
	push_error("Throng: `%s` was not sent: %s" % [command, refusal[1]])
	return ERR_INVALID_PARAMETER


## The ids of the entities in view, the avatar among them.
func get_entities() -> Array[int]:
	return _in_view.keys()


## Whether that entity is in view.
func has_entity(id: int) -> bool:
	return _in_view.has(id)


## A field such as [code]health.current[/code], or [param default] if the entity is not in view or has none.
## A name that the server does not know is pushed as an error.
func get_field(id: int, field: String, default: Variant = null) -> Variant:
	if not _native:
		return default
	var value: Variant = _native.field(id, field)
	if value == null and _native.is_unknown_field(field):
		_report_unknown("field", field)
	return default if value == null else value


## The [Transform3D] at which to draw an entity in this frame, or [code]null[/code]. Its +z is the entity's front.
func get_pose(id: int) -> Variant:
	return _native.pose(id) if _native else null


## The public fields of a resource such as [code]spell.strike[/code], which is also the form of an entity's kind.
## It is empty until [signal content_changed], and if there is no such resource. A field at its default is absent.
func get_content(resource: String) -> Dictionary:
	var dot := resource.find(".")
	var found: Variant = _native.content(resource.left(dot), resource.substr(dot + 1)) if _native else null
	return found if found is Dictionary else {}


## Every resource of a kind such as [code]spell[/code], by name.
func get_all_content(kind: String) -> Dictionary:
	return _native.all_content(kind) if _native else {}


## The type of each name in the server's list of [code]"field"[/code], [code]"command"[/code] or [code]"event"[/code].
func get_schema(list: String) -> Dictionary:
	if list not in ["field", "command", "event"]:
		push_error("Throng: the schema's lists are `field`, `command` and `event`, and not `%s`." % list)
	return _native.signatures(list) if _native else {}


## A text of the realm's in [member language], or else that text. Give it no player's words.
func translate(text: String) -> String:
	return _native.translate(text) if _native else text


## The server's tick, with its fraction. Cooldowns and cast bars are given in ticks.
func get_tick() -> float:
	return _native.tick() if _native else 0.0


## The seconds until that tick, which are negative once it has passed.
func seconds_until(tick: float) -> float:
	var rate := _native.tick_rate() if _native else 0.0
	return (tick - get_tick()) / rate if rate > 0.0 else 0.0


## The recent round trip in seconds, or 0 until it is known.
func get_round_trip() -> float:
	return _native.round_trip() if _native else 0.0


## The [Vector3] at which a segment first meets the map's triangles, or [code]null[/code]. It needs no physics.
func cast_ray(from: Vector3, to: Vector3) -> Variant:
	return _native.cast_ray(from, to) if _native else null


## The same for a point of the screen, as for a click.
func pick_ground(camera: Camera3D, screen_point: Vector2) -> Variant:
	var from := camera.project_ray_origin(screen_point)
	return cast_ray(from, from + camera.project_ray_normal(screen_point) * camera.far)


func _open(credentials: String, account: String, secret: String) -> void:
	close()
	_native = ThrongNativeClient.open({
		"server": server,
		"credentials": credentials,
		"name": account,
		"secret": secret,
		"character": character,
		"class": character_class,
		"map": preferred_map,
		"language": language if language else TranslationServer.get_locale().replace("_", "-"),
		"cache": ProjectSettings.globalize_path(cache_folder),
		"reconnect_seconds": reconnect_seconds,
		"latency_ms": latency_ms,
		"jitter_ms": jitter_ms,
		"loss_percent": loss_percent,
	})


func _poll() -> void:
	var now := Time.get_ticks_usec()
	_frame_seconds = (now - _polled_usec) / 1e6
	_polled_usec = now
	# By its id: a reference would put off the leaving, if a handler closes.
	var login := _native.get_instance_id()
	for arguments in _native.poll():
		match arguments[0]:
			&"entity_arrived":
				_in_view[arguments[1]] = true
			&"entity_departed":
				_in_view.erase(arguments[1])
			&"fetch_failed":
				push_warning("Throng: %s" % arguments[1])
			&"entered":
				_forget_entities()
				if not is_instance_id_valid(login):
					return
				map = arguments[1]
				avatar_id = arguments[2]
			&"closed":
				_end(str(arguments[1]), str(arguments[2]))
				return
		emit_signal.callv(arguments)
		if not is_instance_id_valid(login):
			return
	polled.emit()
	_flush.call_deferred()


func _flush() -> void:
	if _native:
		_native.flush()


func _end(reason: String, message: String) -> void:
	_native = null
	avatar_id = NO_ENTITY
	map = ""
	_forget_entities()
	closed.emit(reason, message)


func _forget_entities() -> void:
	for id in get_entities():
		if _in_view.erase(id):
			entity_departed.emit(id)


func _report_unknown(list: String, wrong: String) -> void:
	var hint := ""
	var best := 0.5
	for known: String in _native.signatures(list):
		if known.similarity(wrong) > best:
			best = known.similarity(wrong)
			hint = " Did you mean `%s`?" % known
	push_error("Throng: the server has no %s `%s`.%s" % [list, wrong, hint])
