extends Node
## What the tests share. Each method named test_* of a script that extends this runs on a node of its own.

## How long anything may take, on a busy machine.
const PATIENCE_MSEC := 60_000

var server := OS.get_environment("THRONG_TEST_SERVER")
var failures := PackedStringArray()
## The errors that have been pushed. Any that is left at the end fails the test.
var errors: Array[String] = []


func check(holds: bool, what: String) -> void:
	if not holds:
		failures.append(what)


func same(found: Variant, expected: Variant) -> void:
	var line: int = get_stack()[1].line if get_stack() else 0
	var holds: bool = typeof(found) == typeof(expected) and found == expected
	check(holds, "line %d: expected %s, and found %s" % [line, var_to_str(expected), var_to_str(found)])


## Takes the oldest error, which must have these words.
func expect_error(words: String) -> void:
	var error: String = errors.pop_front() if errors else "none"
	check(words in error, "expected an error with `%s`, and found: %s" % [words, error])


func until(what: String, holds: Callable) -> void:
	var deadline := Time.get_ticks_msec() + PATIENCE_MSEC
	while not holds.call() and not failures:
		await get_tree().process_frame
		check(Time.get_ticks_msec() < deadline, "waited in vain for " + what)


## Waits for ticks of the server.
func ticks(connection: ThrongConnection, count: int) -> void:
	var then := connection.get_tick() + count
	await until("%d ticks" % count, func() -> bool: return connection.get_tick() >= then)


## The arguments of each emission from now on.
func record(source: Signal) -> Array[Array]:
	var heard: Array[Array] = []
	source.connect(func(...arguments: Array) -> void: heard.append(arguments))
	return heard


## The value of the next event of a name.
func next_event(connection: ThrongConnection, event: String) -> Variant:
	var heard := record(connection.event_received)
	var is_it := func(it: Array) -> bool: return it[0] == event
	await until("the event " + event, heard.any.bind(is_it))
	return heard.filter(is_it)[0][1]


func new_connection(properties := {}) -> ThrongConnection:
	return add(ThrongConnection.new(), properties.merged({"server": server, "cache_folder": ""}))


func add(node: Node, properties := {}) -> Node:
	for property: String in properties:
		node.set(property, properties[property])
	add_child(node)
	return node


## A guest with its terrain and its content.
func enter(properties := {}) -> ThrongAvatar:
	var connection := new_connection(properties)
	var avatar: ThrongAvatar = add(ThrongAvatar.new(), {"connection": connection})
	connection.login_as_guest()
	await until("the avatar", func() -> bool:
		return avatar.id >= 0 and avatar.is_predicting() and not connection.get_all_content("map").is_empty())
	return avatar


## The id of an entity of a kind, once one is in view.
func find_kind(connection: ThrongConnection, kind: String) -> int:
	var is_it := func(id: int) -> bool: return connection.get_field(id, "identity.kind") == kind
	await until(kind, func() -> bool: return connection.get_entities().any(is_it))
	return connection.get_entities().filter(is_it)[0]


## Gives an operator's order, as `throng admin` does.
func order(arguments: Array) -> void:
	var output := []
	var options := ["--server", server, "--token-file", OS.get_environment("THRONG_TEST_TOKEN")]
	var status := OS.execute(OS.get_environment("THRONG"), ["admin"] + options + arguments, output, true)
	check(status == 0, "`admin %s` failed: %s" % [" ".join(arguments), output])
