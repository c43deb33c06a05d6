extends ThrongEntity
## Anything in view but the player: a model, with its name and its health above it.

const FRIEND := Color(0.75, 1.0, 0.75)
const FOE := Color(1.0, 0.7, 0.6)

## How far above its feet its name is.
@export var height := 2.1

var _label := Label3D.new()

@onready var _model: Node3D = $Model


## Swings a model's legs by the entity's speed, and lays it down while it is dead.
static func animate(entity: ThrongEntity, model: Node3D, delta: float) -> void:
	var is_dead: bool = entity.get_field("health.current", 1) == 0
	model.rotation.z = move_toward(model.rotation.z, PI / 2.0 if is_dead else 0.0, delta * 6.0)
	model.position.y = model.rotation.z * 0.12
	var swing := sin(Time.get_ticks_msec() * 0.012) * minf(entity.velocity.length() * 0.15, 0.6)
	for part: Node3D in model.get_children():
		if part.name.begins_with("Leg"):
			part.rotation.x = swing
			swing = -swing


## Has the number of a hit or of a healing rise from an entity.
static func show_event(entity: Node3D, above: float, event: String, value: Variant) -> void:
	if event not in ["damaged", "healed"]:
		return
	var number := Label3D.new()
	_style(number, 40)
	number.text = ("-%d" if event == "damaged" else "+%d") % value.amount
	number.modulate = Color.LIGHT_GREEN if event == "healed" else Color.RED if entity is ThrongAvatar else Color.GOLD
	number.position = Vector3(randf_range(-0.5, 0.5), above + 0.5, randf_range(-0.5, 0.5))
	entity.add_child(number)
	var rise := number.create_tween()
	rise.tween_property(number, "position:y", above + 1.5, 1.0)
	rise.tween_callback(number.queue_free)


static func _style(label: Label3D, size: int) -> void:
	label.billboard = BaseMaterial3D.BILLBOARD_ENABLED
	label.fixed_size = true
	label.pixel_size = 0.001
	label.font_size = size
	label.outline_size = 8
	label.vertical_alignment = VERTICAL_ALIGNMENT_BOTTOM
	label.visibility_range_end = 35.0


func _ready() -> void:
	_style(_label, 24)
	add_child(_label)
	field_changed.connect(_describe.unbind(2))
	connection.content_changed.connect(_describe)
	event_received.connect(func(event: String, value: Variant, _other: int) -> void:
		show_event(self, height, event, value))
	# The terrain draws these.
	_model.visible = kind.get_slice(".", 0) not in ["door", "lift"]
	_describe()


func _process(delta: float) -> void:
	animate(self, _model, delta)


## A player's own name, or else that of its kind.
func title() -> String:
	if kind.begins_with("avatar."):
		return get_field("identity.name", "")
	return connection.translate(connection.get_content(kind).get("name", ""))


func is_alive() -> bool:
	return get_field("health.current", 0) > 0


func is_foe() -> bool:
	var ours: String = connection.get_field(connection.avatar_id, "identity.faction", "")
	return get_field("health.max") != null and get_field("identity.faction", "") != ours


func _describe() -> void:
	var size: float = connection.get_content(kind).get("size", 1.0) if kind.begins_with("mob.") else 1.0
	_model.scale = Vector3.ONE * size
	_label.position.y = height * size
	_label.modulate = FOE if is_foe() else FRIEND
	_label.text = title()
	var health := [get_field("health.current", 0), get_field("health.max", 0)]
	if health[1] > 0 and get_field("loot.lootable", false):
		_label.text += "\nE: loot"
	elif health[0] < health[1]:
		_label.text += "\n%d / %d" % health
