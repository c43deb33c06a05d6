extends "case.gd"


func _key(key: Key, pressed: bool) -> void:
	var event := InputEventKey.new()
	event.physical_keycode = key
	event.pressed = pressed
	Input.parse_input_event(event)
	Input.flush_buffered_events()


func _tap(key: Key) -> void:
	_key(key, true)
	_key(key, false)


func _click(camera: Camera3D, place: Vector3) -> void:
	var event := InputEventMouseButton.new()
	event.button_index = MOUSE_BUTTON_LEFT
	event.position = camera.unproject_position(place)
	for pressed: bool in [true, false]:
		event.pressed = pressed
		get_viewport().push_input(event, true)


func _demo(map: String, character_class: String) -> Node:
	var demo: Node = load("res://demo/main.tscn").instantiate()
	var connection: ThrongConnection = demo.get_node("Connection")
	connection.server = server
	connection.cache_folder = ""
	connection.preferred_map = map
	connection.character_class = character_class
	add_child(demo)
	await until("the game", func() -> bool: return demo.get_node("Terrain").is_built() and not demo.get_node("Combat").spells().is_empty())
	return demo


func test_a_rogue_takes_the_portal_from_the_highlands_and_throws_a_knife() -> void:
	var demo := await _demo("highlands", "rogue")
	var player: ThrongAvatar = demo.get_node("Player")
	var portal := Vector3(-16, 0, -14)
	player.walk_to(portal)
	await until("the portal", func() -> bool: return player.get_field("movement.footing").position.distance_to(portal) < 1.0)
	_tap(KEY_E)
	await until("the meadow", func() -> bool: return "The Meadow" in demo.get_node("Hud/Place").text and player.id >= 0)
	demo.get_node("Combat").cast("knife")
	same((await next_event(player.connection, "cast")).spell, "knife")


func test_a_person_plays_the_demo_with_keys_and_clicks() -> void:
	var demo := await _demo("meadow", "")
	var connection: ThrongConnection = demo.get_node("Connection")
	var player: ThrongAvatar = demo.get_node("Player")
	var combat := demo.get_node("Combat")
	var camera: Camera3D = demo.get_node("%Camera")
	await get_tree().process_frame
	check("200 / 200" in demo.get_node("Hud/Health/Label").text, "the health is shown")

	_key(KEY_W, true)
	await until("a run away from the camera", func() -> bool: return player.position.z > 4.0)
	_key(KEY_W, false)
	await ticks(connection, 10)
	var goal := Vector3(0, 0, player.position.z - 1.0)
	_click(camera, goal)
	await until("a walk to the click", func() -> bool: return player.position.distance_to(goal) < 0.5)

	_tap(KEY_TAB)
	same(combat.target.kind, "mob.dog")
	var dog: ThrongEntity = combat.target
	_tap(KEY_ESCAPE)
	same(combat.target, null)
	_click(camera, dog.position + Vector3(0, 0.65, 0))
	same(combat.target, dog)
	var story: Label = demo.get_node("Hud/Log")
	while dog.get_field("health.current") > 0 and not failures:
		check(player.get_field("health.current") > 0, "the player lives")
		_tap(KEY_2)
		await ticks(connection, 20)
	await until("the kill in the log", func() -> bool: return "You killed Dog" in story.text)
	player.walk_to(dog.position)
	await until("the corpse", func() -> bool: return player.get_field("movement.footing").position.distance_to(dog.position) < 1.0)
	_tap(KEY_E)
	await until("the loot in the log", func() -> bool: return "Fang" in story.text)
