extends SpringArm3D
## A third-person camera. The terrain's collision keeps it in front of walls.

const RADIANS_A_PIXEL := 0.005
const EYES := Vector3(0, 1.7, 0)

@onready var _player: ThrongAvatar = %Player


func _process(_delta: float) -> void:
	position = _player.position + EYES


func _unhandled_input(event: InputEvent) -> void:
	if event is InputEventMouseMotion and event.button_mask & MOUSE_BUTTON_MASK_RIGHT:
		rotation.y -= event.screen_relative.x * RADIANS_A_PIXEL
		rotation.x = clampf(rotation.x - event.screen_relative.y * RADIANS_A_PIXEL, -1.4, 0.5)
	elif event is InputEventMouseButton:
		match event.button_index:
			MOUSE_BUTTON_RIGHT:
				Input.mouse_mode = Input.MOUSE_MODE_CAPTURED if event.pressed else Input.MOUSE_MODE_VISIBLE
			MOUSE_BUTTON_WHEEL_UP:
				spring_length = maxf(spring_length - 0.5, 2.0)
			MOUSE_BUTTON_WHEEL_DOWN:
				spring_length = minf(spring_length + 0.5, 25.0)
