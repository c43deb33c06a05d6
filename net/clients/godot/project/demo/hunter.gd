extends Timer
## Plays by itself: walks up to a dog and strikes it. It exits with 0 only once the server has said that it was killed.

const Combat := preload("combat.gd")
const Figure := preload("figure.gd")
const PATIENCE_SECONDS := 120.0

var _player: ThrongAvatar
var _combat: Combat
var _screenshot: String
var _strikes_at := 0


## [param screenshot] is a PNG or JPEG file for a picture of the fight, or empty.
func _init(player: ThrongAvatar, combat: Combat, screenshot: String) -> void:
	_player = player
	_combat = combat
	_screenshot = screenshot


func _ready() -> void:
	timeout.connect(_think)
	start(0.2)
	_player.event_received.connect(_on_event_received)
	_player.connection.closed.connect(func(_reason: String, message: String) -> void: _finish(1, message))
	get_tree().create_timer(PATIENCE_SECONDS).timeout.connect(_finish.bind(1, "no dog was killed in time"))


func _think() -> void:
	if not (_combat.target and _combat.target.is_alive()):
		var dogs := _combat.nearest(INF, func(it: Figure) -> bool: return it.kind == "mob.dog" and it.is_alive())
		if not dogs:
			return
		_combat.select(dogs[0])
	if _player.position.distance_to(_combat.target.position) > 2.5:
		_player.walk_to(_combat.target.position.move_toward(_player.position, 2.0))
	elif Time.get_ticks_msec() >= _strikes_at:
		_strikes_at = Time.get_ticks_msec() + 1100
		_player.stop()
		_combat.cast(_combat.spells()[0] if _combat.spells() else "strike")
	if _screenshot and _combat.target.get_field("health.current") * 2 <= _combat.target.get_field("health.max"):
		_photograph()


func _photograph() -> void:
	var image := get_viewport().get_texture().get_image()
	var error := image.save_png(_screenshot) if _screenshot.ends_with(".png") else image.save_jpg(_screenshot)
	if error:
		_finish(1, "%s could not be written: %s" % [_screenshot, error_string(error)])
	_screenshot = ""


func _on_event_received(event: String, value: Variant, _other: int) -> void:
	if event == "killed" and value.kind == "mob.dog":
		if _screenshot:
			_photograph()
		_finish(0, "killed the dog")


func _finish(status: int, words: String) -> void:
	if not is_stopped():
		stop()
		print(words)
		get_tree().quit(status)
