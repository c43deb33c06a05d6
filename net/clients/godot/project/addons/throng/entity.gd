class_name ThrongEntity
extends Node3D
## One replicated entity. Make it the root of a scene that a [ThrongSpawner] instances.
##
## Its transform is set in every frame, with +z as the entity's front. Scale a child, and not this node.

## One of its fields has changed. [param value] is [code]null[/code] if it was removed.
signal field_changed(field: String, value: Variant)
## An event has happened to it. [param other] may be [constant ThrongConnection.NO_ENTITY].
signal event_received(event: String, value: Variant, other: int)
signal _freeing(entity: ThrongEntity)

## A spawner sets it. An avatar that is given none takes the tree's only connection.
@export var connection: ThrongConnection

## Its id on this map. A spawner sets it before [method Node._ready].
var id := ThrongConnection.NO_ENTITY
## Its resource, such as [code]mob.dog[/code], if a spawner made it.
var kind := ""
## The metres a second at which it is drawn moving, for animation.
var velocity := Vector3.ZERO

var _placed := false


func _notification(what: int) -> void:
	if what == NOTIFICATION_PARENTED:
		# Poses are in the map's coordinates, and are smooth already.
		top_level = true
		physics_interpolation_mode = Node.PHYSICS_INTERPOLATION_MODE_OFF
	elif what == NOTIFICATION_PREDELETE:
		_freeing.emit(self)


## A field such as [code]health.current[/code], or [param default] if it has none.
func get_field(field: String, default: Variant = null) -> Variant:
	return connection.get_field(id, field, default) if connection else default


func _follow() -> void:
	var pose: Variant = connection.get_pose(id)
	if pose == null:
		return
	var before := position
	var delta := connection._frame_seconds
	transform = pose
	velocity = (position - before) / delta if _placed and delta > 0.0 else Vector3.ZERO
	_placed = true
