class_name ThrongTerrain
extends Node3D
## Draws the map that the server walks on, with collision for a camera and for rays.
##
## It has the level's bare triangles, and a box for each door, lake, ladder and lift. A game with art of its own
## hides this node and keeps its collision, or does without it.

## The whole of a map has been built.
signal built

## The microseconds in each frame after which further pieces wait for the next.
const _BUDGET_USEC := 4000
const _SWITCH := "switch.state"
const _DECK_THICKNESS := 0.2
const _COLORS: Dictionary[String, Color] = {
	"door": Color("6b4526"),
	"water": Color(0.15, 0.4, 0.7, 0.6),
	"ladder": Color(0.6, 0.45, 0.2, 0.5),
	"deck": Color("a07a45"),
}

## If none is given, it is the tree's only connection.
@export var connection: ThrongConnection
## For what can be stood on. The mesh has no texture coordinates, so textures must be triplanar.
@export var ground_material: Material
## For all else.
@export var wall_material: Material
## The physics layers of the triangles. With none, no collision is built.
@export_flags_3d_physics var collision_layer := 1
## Draws a box for each door, lake, ladder and lift.
@export var draw_fixtures := true

var _hash := PackedByteArray()
var _pieces: ThrongTerrainPieces
var _level: Node3D
var _fixtures: Array[Dictionary] = []
var _boxes: Dictionary[int, Node3D] = {}


func _notification(what: int) -> void:
	if what != NOTIFICATION_READY:
		return
	top_level = true
	transform = Transform3D.IDENTITY
	physics_interpolation_mode = Node.PHYSICS_INTERPOLATION_MODE_OFF
	if not ground_material:
		ground_material = _plain(Color("5f8348"))
	if not wall_material:
		wall_material = _plain(Color("8a8478"))
	if not connection:
		connection = ThrongConnection.find(self)
	if connection:
		connection.entered.connect(_reset_fixtures.unbind(2))
		connection.closed.connect(_clear.unbind(2))
		connection.entity_arrived.connect(_read_switch)
		connection.field_changed.connect(_on_field_changed)
		connection.polled.connect(_on_polled)
		_reset_fixtures()
		connection.get_entities().map(_read_switch)


## Whether the whole of the present map has been built.
func is_built() -> bool:
	return _level != null and _pieces == null


## The map's fixtures as they are now, each as [code]{kind, resource, transform, size, is_open}[/code].
## The kind is [code]door[/code], [code]bridge[/code], [code]water[/code], [code]ladder[/code] or [code]deck[/code].
## The transform is that of the middle of the box's floor.
func get_fixtures() -> Array[Dictionary]:
	return _fixtures


func _clear() -> void:
	_replace_level(PackedByteArray())
	_reset_fixtures()


func _replace_level(terrain_hash: PackedByteArray) -> void:
	if _level:
		_level.queue_free()
	_hash = terrain_hash
	_level = null
	_pieces = connection._native.terrain_pieces() if _hash else null
	if _pieces:
		_level = Node3D.new()
		add_child(_level)


func _on_polled() -> void:
	var native := connection._native
	if not native:
		return
	if native.terrain_hash() != _hash:
		_replace_level(native.terrain_hash())
	for number in _fixtures.size():
		var fixture := _fixtures[number]
		var place: Variant = native.deck(number) if fixture.kind == "deck" else null
		if place != null:
			fixture.transform.origin = place
			if _boxes.has(number):
				_boxes[number].position = place
	var until := Time.get_ticks_usec() + _BUDGET_USEC
	while _pieces and Time.get_ticks_usec() < until:
		var piece := _pieces.next()
		if piece:
			_add_piece(piece)
			continue
		if _pieces.is_done():
			_pieces = null
			built.emit()
		break


func _add_piece(piece: Dictionary) -> void:
	var arrays := []
	arrays.resize(Mesh.ARRAY_MAX)
	arrays[Mesh.ARRAY_VERTEX] = piece.vertices
	arrays[Mesh.ARRAY_NORMAL] = piece.normals
	var mesh := ArrayMesh.new()
	mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
	var drawn := MeshInstance3D.new()
	drawn.mesh = mesh
	drawn.material_override = ground_material if piece.walkable else wall_material
	if collision_layer:
		var shape := ConcavePolygonShape3D.new()
		shape.backface_collision = true
		shape.data = piece.vertices
		var collision := CollisionShape3D.new()
		collision.shape = shape
		# A body for each piece, since adding a shape rebuilds all of a body's shapes.
		var body := StaticBody3D.new()
		body.collision_layer = collision_layer
		body.collision_mask = 0
		body.add_child(collision)
		drawn.add_child(body)
	_level.add_child(drawn)


func _reset_fixtures() -> void:
	for box: Node3D in _boxes.values():
		box.free()
	_boxes.clear()
	_fixtures = []
	if connection._native:
		_fixtures.assign(connection._native.fixtures())
	for number in _fixtures.size():
		if draw_fixtures and _COLORS.has(_fixtures[number].kind):
			_boxes[number] = _box(_fixtures[number])
			add_child(_boxes[number])


func _box(fixture: Dictionary) -> Node3D:
	var mesh := BoxMesh.new()
	mesh.size = fixture.size
	mesh.material = _plain(_COLORS[fixture.kind])
	var drawn := MeshInstance3D.new()
	drawn.mesh = mesh
	drawn.position.y = mesh.size.y / 2.0
	if fixture.kind == "deck":
		mesh.size.y = _DECK_THICKNESS
		drawn.position.y = -_DECK_THICKNESS / 2.0
	var box := Node3D.new()
	box.name = str(fixture.resource).validate_node_name()
	box.transform = fixture.transform
	box.visible = not fixture.is_open
	box.add_child(drawn)
	return box


func _on_field_changed(id: int, field: String, _value: Variant) -> void:
	if field == _SWITCH:
		_read_switch(id)


func _read_switch(id: int) -> void:
	# Not by get_field, to which a game without doors would be an error.
	var state: Variant = connection._native.field(id, _SWITCH) if connection._native and _fixtures else null
	if state is Dictionary and state.fixture < _fixtures.size():
		_fixtures[state.fixture].is_open = state.is_open
		if _boxes.has(state.fixture):
			_boxes[state.fixture].visible = not state.is_open


static func _plain(color: Color) -> Material:
	var material := StandardMaterial3D.new()
	material.albedo_color = color
	# A level's walls often have one side only.
	material.cull_mode = BaseMaterial3D.CULL_DISABLED
	if color.a < 1.0:
		material.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
	return material
