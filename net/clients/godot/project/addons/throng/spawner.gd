class_name ThrongSpawner
extends Node3D
## Keeps a child for each entity in view, and moves it in every frame.
##
## A scene whose root is a [ThrongEntity] is used as it is. Any other, such as an imported model, is put below one.

## An entity's node is in the tree, at its place.
signal spawned(entity: ThrongEntity)
## An entity's node is about to be freed.
signal despawning(entity: ThrongEntity)

## If none is given, it is the tree's only connection.
@export var connection: ThrongConnection
## The scene for a kind such as [code]mob.dog[/code], or for all of a sort such as [code]mob[/code].
@export var scenes: Dictionary[String, PackedScene] = {}
## The scene for any other kind. Without one, those entities get no node.
@export var default_scene: PackedScene
## Also makes a node for the player's own entity, for a game with no [ThrongAvatar].
@export var spawn_avatar := false
## The field that holds an entity's kind. In a game that has none, leave it empty.
@export var kind_field := "identity.kind"
## The time in each frame after which further arrivals wait for the next, so that a crowd does not stall the game.
@export_range(0.1, 100, 0.1, "suffix:ms") var spawn_budget_ms := 4.0

var _entities: Dictionary[int, ThrongEntity] = {}
## A set, in the order of arrival.
var _waiting: Dictionary[int, bool] = {}
var _spent_usec := 0


func _notification(what: int) -> void:
	if what != NOTIFICATION_READY:
		return
	if not connection:
		connection = ThrongConnection.find(self)
	if connection:
		connection.entity_arrived.connect(_on_entity_arrived)
		connection.entity_departed.connect(_despawn)
		connection.field_changed.connect(_on_field_changed)
		connection.event_received.connect(_on_event_received)
		connection.polled.connect(_on_polled)
		for id in connection.get_entities():
			_waiting[id] = true


## The node of an entity, or [code]null[/code].
func get_entity(id: int) -> ThrongEntity:
	return _entities.get(id)


## All of its nodes.
func get_entities() -> Array[ThrongEntity]:
	return _entities.values()


## Chooses the scene for an entity, or none. Override it to choose by other fields.
func _scene_for(_id: int, kind: String) -> PackedScene:
	return scenes.get(kind, scenes.get(kind.get_slice(".", 0), default_scene))


func _on_entity_arrived(id: int) -> void:
	if _has_time():
		_spawn(id)
	else:
		_waiting[id] = true


func _has_time() -> bool:
	return _spent_usec <= spawn_budget_ms * 1000.0


func _spawn(id: int) -> void:
	if id == connection.avatar_id and not spawn_avatar:
		return
	var began := Time.get_ticks_usec()
	var kind := str(connection.get_field(id, kind_field, "")) if kind_field else ""
	var scene := _scene_for(id, kind)
	if not scene:
		return
	var root := scene.instantiate()
	var entity := root as ThrongEntity
	if not entity:
		entity = ThrongEntity.new()
		entity.add_child(root)
	entity.name = str(id)
	entity.connection = connection
	entity.id = id
	entity.kind = kind
	entity._follow()
	entity._freeing.connect(_forget)
	_entities[id] = entity
	add_child(entity)
	spawned.emit(entity)
	_spent_usec += Time.get_ticks_usec() - began


func _despawn(id: int) -> void:
	_waiting.erase(id)
	var entity := get_entity(id)
	if entity:
		_entities.erase(id)
		despawning.emit(entity)
		entity.queue_free()


# A game may free a node itself, as when a corpse has faded.
func _forget(entity: ThrongEntity) -> void:
	if get_entity(entity.id) == entity:
		_entities.erase(entity.id)


func _on_field_changed(id: int, field: String, value: Variant) -> void:
	if field == kind_field:
		_despawn(id)
		_on_entity_arrived(id)
	elif _entities.has(id):
		_entities[id].field_changed.emit(field, value)


func _on_event_received(event: String, value: Variant, subject: int, other: int) -> void:
	if _entities.has(subject):
		_entities[subject].event_received.emit(event, value, other)


func _on_polled() -> void:
	for id in _entities:
		_entities[id]._follow()
	for id: int in _waiting.keys():
		if _has_time() and _waiting.erase(id):
			_spawn(id)
	_spent_usec = 0
