extends "case.gd"


func _scene(root: Node, title: String) -> PackedScene:
	var scene := PackedScene.new()
	root.set_meta("title", title)
	scene.pack(root)
	root.free()
	return scene


func _footing(avatar: ThrongAvatar) -> Vector3:
	return avatar.get_field("movement.footing").position


func _teleport(avatar: ThrongAvatar, map: String, to: Vector3) -> void:
	order(["teleport", avatar.get_field("identity.name"), map, "--at=%f,%f,%f" % [to.x, to.y, to.z]])
	await until("the teleport", func() -> bool:
		return avatar.connection.map == map and avatar.id >= 0 and avatar.is_predicting() and avatar.position.distance_to(to) < 1.0)


func test_a_late_spawner_chooses_scenes_by_kind_and_a_new_map_replaces_its_nodes() -> void:
	var avatar := await enter()
	var dog := await find_kind(avatar.connection, "mob.dog")
	var elder := await find_kind(avatar.connection, "mob.elder")
	var portal := await find_kind(avatar.connection, "portal.to_the_plaza")
	var spawner: ThrongSpawner = add(ThrongSpawner.new(), {"spawn_budget_ms": 0.0})
	spawner.scenes = {"mob.dog": _scene(ThrongEntity.new(), "dog"), "mob": _scene(Node3D.new(), "any mob")}
	spawner.scenes["avatar"] = spawner.scenes["mob"]
	await avatar.connection.polled
	same(spawner.get_entities().size(), 1)
	await until("the nodes", func() -> bool: return spawner.get_entity(dog) and spawner.get_entity(elder))
	same(spawner.get_entity(dog).get_meta("title"), "dog")
	same(spawner.get_entity(dog).get_field("health.max"), 60)
	same(spawner.get_entity(elder).get_child(0).get_meta("title"), "any mob")
	same(spawner.get_entity(portal), null)
	same(spawner.get_entity(avatar.id), null)
	spawner.get_entity(elder).free()
	same(spawner.get_entity(elder), null)
	var old := spawner.get_entity(dog)
	await _teleport(avatar, "highlands", Vector3(-9, 0, -12))
	await get_tree().process_frame
	check(not is_instance_valid(old), "the dog's node is freed")


func test_another_player_is_drawn_moving_faces_its_way_and_is_heard() -> void:
	var watcher := await enter({"preferred_map": "plaza"})
	var runner := await enter({"preferred_map": "plaza"})
	await _teleport(runner, "plaza", _footing(watcher))
	var spawner: ThrongSpawner = add(ThrongSpawner.new(), {
		"connection": watcher.connection, "default_scene": _scene(Node3D.new(), "any"), "position": Vector3(50, 0, 0)})
	await until("the runner", func() -> bool: return spawner.get_entity(runner.id) != null)
	var seen := spawner.get_entity(runner.id)
	var from := runner.position
	runner.steer(Vector3.RIGHT)
	await until("the run", func() -> bool: return seen.global_position.x > from.x + 3.0 and seen.velocity.x > 1.0)
	check(seen.global_basis.z.dot(Vector3.RIGHT) > 0.99, "its +z is its way")
	runner.steer(Vector3.ZERO)
	await until("the rest", func() -> bool: return seen.global_position.distance_to(runner.position) < 0.05)
	var events := record(seen.event_received)
	runner.connection.send("cast", {"spell": "blast"})
	await until("its cast", events.any.bind(func(it: Array) -> bool: return it[0] == "cast" and it[1].spell == "blast"))


func test_the_avatar_moves_before_the_server_has_heard_and_ends_where_the_server_says() -> void:
	var avatar := await enter({"preferred_map": "plaza", "latency_ms": 600, "loss_percent": 3.0})
	var from := _footing(avatar)
	avatar.steer(Vector3.BACK)
	await until("a step", func() -> bool: return avatar.position.z > from.z + 0.1)
	same(_footing(avatar), from)
	await until("a run", func() -> bool: return avatar.position.z > from.z + 2.0)
	avatar.stop()
	await until("the server", func() -> bool: return _footing(avatar).distance_to(avatar.position) < 0.01)
	check(_footing(avatar).z > from.z + 1.9, "the server has moved it too")


func test_the_avatar_walks_a_path_turns_jumps_and_dodges() -> void:
	var avatar := await enter()
	var goal := Vector3(4, 0, 4)
	same(avatar.walk_to(Vector3(0, 500, 0)), false)
	same(avatar.walk_to(goal), true)
	await until("the goal", func() -> bool:
		avatar.steer(Vector3.ZERO)
		return ((_footing(avatar) - goal) * Vector3(1, 0, 1)).length() < 0.3)
	await ticks(avatar.connection, 10)
	avatar.face(avatar.position + Vector3.LEFT)
	await until("the turn", func() -> bool: return avatar.basis.z.dot(Vector3.LEFT) > 0.99)
	var from := _footing(avatar)
	var modes := record(avatar.field_changed)
	avatar.jump()
	await until("the jump", func() -> bool: return avatar.get_mode() == ThrongAvatar.Mode.FALLING)
	await until("the landing", modes.has.bind(["movement.aloft", null]))
	same(avatar.get_mode(), ThrongAvatar.Mode.WALKING)
	same(avatar.can_dodge(), true)
	avatar.dodge()
	await until("the dodge", func() -> bool: return _footing(avatar).x < from.x - 3.0)
	avatar.steer(Vector3(NAN, 0, 0))
	expect_error("is not finite")


func test_the_terrain_is_under_the_avatar_for_physics_and_for_rays_on_each_map() -> void:
	var avatar := await enter()
	var terrain: ThrongTerrain = add(ThrongTerrain.new(), {"collision_layer": 4})
	var built := record(terrain.built)
	for count: int in [1, 2]:
		await until("the terrain", func() -> bool: return built.size() == count)
		await get_tree().physics_frame
		await get_tree().physics_frame
		var feet := _footing(avatar)
		var ray := PhysicsRayQueryParameters3D.create(feet + Vector3.UP, feet + Vector3.DOWN, 4)
		ray.hit_back_faces = false
		var hit := terrain.get_world_3d().direct_space_state.intersect_ray(ray)
		check(hit.position.distance_to(feet) < 0.05, "physics meets the ground's front")
		same(hit.collider.get_parent().material_override, terrain.ground_material)
		check(avatar.connection.cast_ray(ray.from, ray.to).distance_to(feet) < 0.05, "a ray meets the ground")
		same(avatar.connection.cast_ray(feet + Vector3.UP, feet + Vector3.UP * 2.0), null)
		await _teleport(avatar, "highlands", Vector3(-2, 8, 11))


func test_a_lift_moves_a_door_opens_and_the_avatar_dives() -> void:
	var avatar := await enter({"preferred_map": "highlands"})
	var terrain: ThrongTerrain = add(ThrongTerrain.new())
	var lift: Node3D = terrain.get_node("lift_cliff")
	await until("the lift", func() -> bool: return lift.position.y > 1.0 and lift.position.y < 7.0)
	await _teleport(avatar, "highlands", Vector3(3, 8, 7))
	var door: Node3D = terrain.get_node("door_gate")
	same(door.visible, true)
	avatar.connection.send("interact", {"target": await find_kind(avatar.connection, "device.gate_lever")})
	await until("the door", func() -> bool: return not door.visible)
	await _teleport(avatar, "highlands", Vector3(-1, 0, -20))
	avatar.steer(Vector3.RIGHT)
	await until("deep water", func() -> bool: return avatar.get_mode() == ThrongAvatar.Mode.SWIMMING and avatar.position.x > 10.0)
	avatar.stop()
	var surface := avatar.position.y
	avatar.set_vertical(-1.0)
	await until("the dive", func() -> bool: return _footing(avatar).y < surface - 0.5)
