extends Node
## The target, and the stock game's commands for it.

const Figure := preload("figure.gd")
## How near to an entity's middle a click must be.
const CLICK_PIXELS := 45.0
const TAB_METRES := 40.0
const USE_METRES := 4.0

var target: Figure

@onready var _connection: ThrongConnection = %Connection
@onready var _player: ThrongAvatar = %Player
@onready var _spawner: ThrongSpawner = %Spawner
@onready var _camera: Camera3D = %Camera
@onready var _ring: Node3D = %TargetRing


func _ready() -> void:
	_spawner.despawning.connect(func(entity: ThrongEntity) -> void:
		if entity == target:
			target = null)


func _process(_delta: float) -> void:
	_ring.visible = target != null
	if target:
		_ring.position = target.position + Vector3(0, 0.05, 0)


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed("next_target"):
		var foes := nearest(TAB_METRES, func(it: Figure) -> bool: return it.is_foe() and it.is_alive())
		if foes:
			select(foes[(foes.find(target) + 1) % foes.size()])
	elif event.is_action_pressed("clear_target"):
		select(null)
	elif event.is_action_pressed("use"):
		_use()
	elif event is InputEventKey:
		var known := spells()
		for slot in known.size():
			if event.is_action_pressed("spell_%d" % (slot + 1)):
				cast(known[slot])


## The spells of the player's class, as far as there are keys for them.
func spells() -> Array:
	return _connection.get_content(_player.get_field("identity.kind", "")).get("spells", []).slice(0, 9)


## The entities within a distance that pass a test, the nearest first.
func nearest(metres: float, passes: Callable) -> Array[ThrongEntity]:
	var away := func(it: ThrongEntity) -> float: return it.position.distance_to(_player.position)
	var found := _spawner.get_entities().filter(func(it: ThrongEntity) -> bool:
		return away.call(it) <= metres and passes.call(it))
	found.sort_custom(func(a: ThrongEntity, b: ThrongEntity) -> bool: return away.call(a) < away.call(b))
	return found


func entity_at(screen_point: Vector2) -> Figure:
	var best: Figure = null
	var pixels := CLICK_PIXELS
	for entity: Figure in _spawner.get_entities():
		var middle := entity.position + Vector3(0, entity.height / 2.0, 0)
		if _camera.is_position_behind(middle):
			continue
		var off := _camera.unproject_position(middle).distance_to(screen_point)
		if off < pixels and _connection.cast_ray(_camera.global_position, middle) == null:
			best = entity
			pixels = off
	return best


func select(entity: Figure) -> void:
	target = entity
	_connection.send("select", {"target": target.id if target else ThrongConnection.NO_ENTITY})


func cast(spell: String) -> void:
	var aim: String = _connection.get_content("spell." + spell).get("target", "enemy")
	if aim in ["ground", "direction"]:
		var at := target.position if target else _player.position + _player.basis.z * 5.0
		_connection.send("cast_at", {"spell": spell, "at": at, "seen": int(_connection.get_tick()) & 0xffffffff})
		return
	var at_target := target != null and aim != "self" and not (aim == "friend" and target.is_foe())
	if at_target and _player.velocity.length() < 0.1:
		_player.face(target.position)
	_connection.send("cast", {"spell": spell, "target": target.id if at_target else ThrongConnection.NO_ENTITY})


func _use() -> void:
	for entity in nearest(USE_METRES, func(_it: Figure) -> bool: return true):
		var sort := entity.kind.get_slice(".", 0)
		if sort == "portal":
			_connection.send("travel", {"portal": entity.id})
		elif sort == "object" or entity.get_field("loot.lootable", false):
			_connection.send("loot", {"target": entity.id})
		elif sort in ["door", "device"]:
			_connection.send("interact", {"target": entity.id})
		else:
			continue
		return
