extends ThrongAvatar
## Turns keys and clicks into the avatar's movement.

const Combat := preload("combat.gd")
const Figure := preload("figure.gd")

@onready var _camera: Camera3D = %Camera
@onready var _combat: Combat = %Combat


func _ready() -> void:
	event_received.connect(func(event: String, value: Variant, _other: int) -> void:
		Figure.show_event(self, 2.1, event, value))


func _process(delta: float) -> void:
	visible = id != ThrongConnection.NO_ENTITY
	var stick := Input.get_vector("left", "right", "forward", "back")
	steer(Vector3(stick.x, 0, stick.y).rotated(Vector3.UP, _camera.global_rotation.y))
	set_vertical(0.0 if get_mode() in [Mode.WALKING, Mode.FALLING] else Input.get_axis("sink", "jump"))
	Figure.animate(self, $Model, delta)


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed("jump"):
		jump()
	elif event.is_action_pressed("dodge"):
		dodge()
	elif event is InputEventMouseButton and event.pressed and event.button_index == MOUSE_BUTTON_LEFT:
		var clicked := _combat.entity_at(event.position)
		var ground: Variant = connection.pick_ground(_camera, event.position)
		if clicked:
			_combat.select(clicked)
		elif ground != null:
			walk_to(ground)
