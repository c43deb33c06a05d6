class_name ThrongAvatar
extends ThrongEntity
## The player's own entity. It moves at once, and the server corrects it.
##
## Put one in your scene, with a model and a camera below it. It stands for the avatar on every map.

## It stands for a new entity, whose fields can be read: after a login, a portal or a reconnection.
signal spawned

## How it moves.
enum Mode { WALKING, FALLING, STANDING, SWIMMING, FLYING, CLIMBING, RIDING, DODGING }
enum _Action { NONE, UP, DOWN, DODGE }

var _steering := false


func _notification(what: int) -> void:
	if what != NOTIFICATION_READY:
		return
	if not connection:
		connection = ThrongConnection.find(self)
	if connection:
		connection.entity_arrived.connect(_on_entity_arrived)
		connection.entity_departed.connect(_on_entity_departed)
		connection.field_changed.connect(_on_field_changed)
		connection.event_received.connect(_on_event_received)
		connection.polled.connect(_follow)
		# Deferred, so that a parent's _ready can still connect to `spawned`.
		_on_entity_arrived.call_deferred(connection.avatar_id)


## Moves along a direction of the map until told otherwise. A length of 1 is full speed, and y is ignored.
## A zero ends the steering but not a [method walk_to], so a stick's direction can be given in every frame.
func steer(direction: Vector3) -> void:
	var way := Vector2(direction.x, direction.z)
	if not way.is_finite():
		push_error("Throng: the direction %s is not finite." % direction)
	elif way.is_zero_approx():
		if _steering:
			stop()
	elif _native():
		_steering = true
		_native().steer(way, minf(way.length(), 1.0))


## Walks there, around walls. Returns [code]false[/code] if there is no way, or before [method is_predicting].
func walk_to(goal: Vector3) -> bool:
	if not (_native() and _native().walk_to(goal)):
		return false
	_steering = false
	return true


## Stops, and turns towards a point.
func face(point: Vector3) -> void:
	_steering = false
	if _native():
		_native().steer(Vector2(point.x - position.x, point.z - position.z), 0.0)


## Ends the steering or the walk.
func stop() -> void:
	_steering = false
	if _native():
		_native().stop()


## Jumps. In a fall it begins to fly, if it can.
func jump() -> void:
	if _native():
		_native().press(_Action.UP)


## Rolls along the way that it goes, if it [method can_dodge].
func dodge() -> void:
	if _native():
		_native().press(_Action.DODGE)


## In water, in flight and on a ladder, goes on rising if [param way] is positive and sinking if it is negative.
## On the ground, rising is jumping again and again.
func set_vertical(way: float) -> void:
	if _native():
		_native().hold(_Action.UP if way > 0.0 else _Action.DOWN if way < 0.0 else _Action.NONE)


## Whether a dodge that is asked for now will be allowed.
func can_dodge() -> bool:
	return _native() != null and _native().can_dodge()


## How it moves, as predicted.
func get_mode() -> Mode:
	return _native().mode() as Mode if _native() else Mode.WALKING


## Whether the map's terrain has come. Until then it moves only as the server says.
func is_predicting() -> bool:
	return _native() != null and _native().is_predicting()


func _native() -> ThrongNativeClient:
	return connection._native if connection else null


func _on_entity_arrived(arrived: int) -> void:
	if arrived == connection.avatar_id and arrived != id and connection.has_entity(arrived):
		id = arrived
		_placed = false
		_follow()
		spawned.emit()


func _on_entity_departed(departed: int) -> void:
	if departed == id:
		id = ThrongConnection.NO_ENTITY
		velocity = Vector3.ZERO


func _on_field_changed(changed: int, field: String, value: Variant) -> void:
	if changed == id:
		field_changed.emit(field, value)


func _on_event_received(event: String, value: Variant, subject: int, other: int) -> void:
	if subject == connection.avatar_id and subject != ThrongConnection.NO_ENTITY:
		event_received.emit(event, value, other)
