extends "case.gd"


func test_fields_have_the_types_of_the_schema() -> void:
	var avatar := await enter()
	same(avatar.get_field("health.max"), 200)
	same(avatar.get_field("movement.speed"), 5.0)
	check(avatar.get_field("movement.footing").position.distance_to(avatar.position) < 0.1, "a vec3 is a Vector3")
	same(avatar.get_field("movement.agility").flies, false)
	same(avatar.get_field("casting.target"), null)
	same(avatar.get_field("casting.target", 7), 7)
	var elder := await find_kind(avatar.connection, "mob.elder")
	same(avatar.connection.get_field(elder, "purse.gold"), null)
	same(avatar.connection.get_schema("command").cast, "{spell: text, target: option entity}")


func test_a_command_changes_a_field_and_no_entity_is_none() -> void:
	var avatar := await enter()
	var changes := record(avatar.field_changed)
	var elder := await find_kind(avatar.connection, "mob.elder")
	same(avatar.connection.send("select", {target = elder}), OK)
	await until("the target", changes.has.bind(["casting.target", elder]))
	same(avatar.connection.send("select", {"target": ThrongConnection.NO_ENTITY}), OK)
	await until("no target", changes.has.bind(["casting.target", null]))


func test_text_comes_back_whole() -> void:
	var connection := (await enter()).connection
	same(connection.send("chat", {"channel": &"say", "text": "Grüße, 世界 [b]"}), OK)
	same((await next_event(connection, "chat")).text, "Grüße, 世界 [b]")


func test_typed_and_packed_containers_and_whole_floats_are_taken() -> void:
	var connection := (await enter()).connection
	var typed: Dictionary[String, String] = {"spell": "blast"}
	same(connection.send("cast", typed), OK)
	same((await next_event(connection, "cast")).spell, "blast")
	var goods: Array[Dictionary] = [{"asset": "gold", "amount": 3.0}]
	same(connection.send("bank_deposit", {"goods": goods}), OK)
	same(connection.send("finder_join", {"activity": "none", "roles": PackedStringArray(["tank"])}), OK)
	same(connection.send("cast_at", {"spell": "blast", "at": Vector3.ONE, "seen": 0}), OK)


func test_a_wrong_command_or_value_is_named_and_does_no_harm() -> void:
	var avatar := await enter()
	var connection := avatar.connection
	same(connection.send("casts"), ERR_DOES_NOT_EXIST)
	expect_error("no command `casts`. Did you mean `cast`?")
	same(avatar.get_field("health.curent"), null)
	expect_error("no field `health.curent`. Did you mean `health.current`?")
	var endless := []
	endless.append(endless)
	for wrong: Array in [
		["cast", {"spell": 3}, "value.spell: expected text. It takes {spell: text, target: option entity}."],
		["cast", {}, "value.spell: expected text"],
		["cast", "strike", "`cast` was not sent: value: expected a Dictionary"],
		["cast", {"spell": "strike", "traget": 1}, "there is no member \"traget\""],
		["cast", {"spell": "strike", "target": self}, "value.target: expected an entity's id"],
		["cast", {"spell": "strike", "target": NAN}, "value.target: expected an entity's id"],
		["loot", {"target": ThrongConnection.NO_ENTITY}, "value.target: expected an entity's id"],
		["choose", {"choice": 256}, "from 0 to 255"],
		["choose", {"choice": 1.5}, "from 0 to 255"],
		["party_raid", {"raid": 1}, "value.raid: expected true or false"],
		["cast_at", {"spell": "knife", "at": Vector3.INF, "seen": 0}, "value.at: expected a finite Vector3"],
		["bank_deposit", {"goods": endless}, "value.goods[0]: expected"],
		["chat", {"channel": "say", "text": "x".repeat(100_000)}, "`chat` was not sent"],
	]:
		same(connection.send(wrong[0], wrong[1]), ERR_INVALID_PARAMETER)
		expect_error(wrong[2])
	endless.clear()
	connection.send("refresh")
	await next_event(connection, "bags")


func test_a_flood_is_held_back() -> void:
	var connection := (await enter()).connection
	var outcomes := range(2000).map(func(_count: int) -> Error: return connection.send("stop_casting"))
	check(OK in outcomes and ERR_BUSY in outcomes, "some are sent, and the rest are too fast")
	await until("room", func() -> bool: return connection.send("refresh") == OK)
	await next_event(connection, "bags")


func test_content_is_looked_up_and_translated() -> void:
	var connection := (await enter({"language": "de-AT"})).connection
	same(connection.get_content("spell.strike").damage.max, 18)
	same(connection.get_content("spell.blast").cooldown, 1.5)
	same(connection.get_content("spell.none"), {})
	same(connection.get_content(""), {})
	same(connection.get_all_content("mob").dog.name, "Dog")
	same(connection.translate("Dog"), "Hund")
