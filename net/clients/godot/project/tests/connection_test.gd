extends "case.gd"


func test_a_guest_is_accepted_enters_and_comes_back_with_its_token() -> void:
	var connection := new_connection({"auto_login": true, "character_class": "mage", "preferred_map": "plaza"})
	var accepted := record(connection.accepted)
	var entered := record(connection.entered)
	var closed := record(connection.closed)
	same(connection.send("refresh"), ERR_UNAVAILABLE)
	await until("the avatar", func() -> bool: return connection.has_entity(connection.avatar_id))
	same(entered, [["plaza", connection.avatar_id]])
	same(connection.get_field(connection.avatar_id, "identity.kind"), "avatar.mage")
	same(connection.get_field(connection.avatar_id, "identity.name"), accepted[0][0])
	connection.login_with_token(accepted[0][1])
	same(closed, [["left", "the client left"]])
	same(connection.get_entities(), [])
	await until("the second login", connection.is_playing)
	same(accepted[1][0], accepted[0][0])


func test_an_account_is_registered_and_a_wrong_password_is_told() -> void:
	var connection := new_connection()
	var closed := record(connection.closed)
	var account := "Godot" + String.chr(97 + randi() % 26) + String.chr(97 + randi() % 26)
	connection.register(account, "a long password, ü")
	await until("the first login", connection.is_playing)
	connection.login_with_password(account, "another password")
	await until("the refusal", func() -> bool: return closed.size() == 2)
	same(closed[1][0], "bad_credentials")
	connection.login_with_password(account, "a long password, ü")
	await until("the last login", connection.is_playing)


func test_a_kick_is_told_with_its_reason_after_every_entity_has_departed() -> void:
	var avatar := await enter()
	var connection := avatar.connection
	var in_view := []
	connection.closed.connect(func(_reason: String, _message: String) -> void: in_view.append(connection.get_entities()))
	var closed := record(connection.closed)
	order(["kick", avatar.get_field("identity.name"), "--reason", "for a test"])
	await until("the end", func() -> bool: return not closed.is_empty())
	same(closed[0][0], "kicked")
	check("for a test" in closed[0][1], "the message has the operator's reason")
	same(in_view, [[]])
	same(avatar.id, ThrongConnection.NO_ENTITY)


func test_frames_go_on_while_a_server_does_not_answer() -> void:
	var silent := TCPServer.new()
	silent.listen(0, "127.0.0.1")
	var connection := new_connection({"server": "http://127.0.0.1:%d" % silent.get_local_port()})
	var closed := record(connection.closed)
	connection.login_as_guest()
	await until("the request", silent.is_connection_available)
	for frame in 5:
		await connection.polled
	same(closed, [])
	silent.stop()
	await until("the end", func() -> bool: return not closed.is_empty())
	same(closed[0][0], "unavailable")
	check("127.0.0.1" in closed[0][1], "the message names the address: %s" % closed[0][1])


func test_a_lost_connection_is_made_again_to_the_same_character() -> void:
	var avatar := await enter()
	var character: String = avatar.get_field("identity.name")
	var reconnecting := record(avatar.connection.reconnecting)
	var spawned := record(avatar.spawned)
	# The realm falls silent, as behind a broken line.
	var realm := OS.get_environment("THRONG_TEST_PID")
	OS.execute("bash", ["-c", "kill -STOP " + realm])
	await until("the loss", func() -> bool: return not reconnecting.is_empty())
	OS.execute("bash", ["-c", "kill -CONT " + realm])
	same(avatar.connection.send("refresh"), ERR_UNAVAILABLE)
	await until("the return", func() -> bool: return not spawned.is_empty())
	same(avatar.get_field("identity.name"), character)
	same(avatar.connection.send("refresh"), OK)


func test_a_handler_may_close_and_nothing_follows() -> void:
	var connection := new_connection({"auto_login": true})
	var arrived := record(connection.entity_arrived)
	var departed := record(connection.entity_departed)
	var closed := record(connection.closed)
	connection.entity_arrived.connect(connection.close.unbind(1))
	await until("the end", func() -> bool: return not closed.is_empty())
	await get_tree().process_frame
	same(arrived.size(), 1)
	same(departed, arrived)
	same(closed.size(), 1)


func test_it_goes_on_while_the_tree_is_paused() -> void:
	var avatar := await enter()
	get_tree().paused = true
	avatar.connection.send("refresh")
	await next_event(avatar.connection, "bags")
	get_tree().paused = false


func test_a_node_without_a_connection_says_so() -> void:
	add(ThrongSpawner.new(), {"name": "Lonely"})
	expect_error("set `connection` on Lonely, since the tree has 0 connections")
