extends Control
## Health, the target, the spells and a log.

signal retry_pressed

const Combat := preload("combat.gd")
const LOG_LINES := 6

var _connection: ThrongConnection
var _player: ThrongAvatar
var _combat: Combat
var _lines := PackedStringArray()
var _spells := []
var _cooldowns := {}


func setup(connection: ThrongConnection, player: ThrongAvatar, combat: Combat) -> void:
	_connection = connection
	_player = player
	_combat = combat
	connection.entered.connect(_set_status.bind("").unbind(2))
	connection.reconnecting.connect(_set_status.bind("The connection was lost. Trying again...").unbind(2))
	connection.closed.connect(func(_reason: String, message: String) -> void: _set_status(message, true))
	connection.event_received.connect(_on_event_received)
	$Retry.pressed.connect(func() -> void:
		_set_status("Connecting...")
		retry_pressed.emit())


func _process(_delta: float) -> void:
	var tick := _connection.get_tick()
	_show_health($Health, _player, _player.get_field("identity.name", ""))
	_show_health($Target, _combat.target, _combat.target.title() if _combat.target else "")
	var mana: Dictionary = _player.get_field("mana.pool", {"value": 0, "max": 0, "rate": 0, "since": 0})
	var points := minf(mana.max, mana.value + mana.rate * maxf(tick - mana.since, 0.0)) / 1000.0
	_show_bar($Mana, points, mana.max / 1000.0, "%d / %d" % [points, mana.max / 1000.0])
	var bar: Dictionary = _player.get_field("casting.bar", {"spell": "", "start": 0, "end": 0})
	_show_bar($Casting, tick - bar.start, bar.end - bar.start, _name_of("spell." + bar.spell))
	$Place.text = ""
	if _connection.map:
		$Place.text = "%s   %d ms" % [_name_of("map." + _connection.map), _connection.get_round_trip() * 1000.0]
	_show_spells()


func _show_health(bar: ProgressBar, entity: ThrongEntity, title: String) -> void:
	var health := [entity.get_field("health.current", 0), entity.get_field("health.max", 0)] if entity else [0, 0]
	_show_bar(bar, health[0], health[1], "%s   %d / %d" % [title, health[0], health[1]])


func _show_bar(bar: ProgressBar, value: float, most: float, text: String) -> void:
	bar.visible = most > 0.0
	bar.max_value = maxf(most, 1.0)
	bar.value = value
	bar.get_node("Label").text = text


func _show_spells() -> void:
	var known := _combat.spells()
	if _spells != known:
		_spells = known
		for old in $Spells.get_children():
			old.free()
		for spell: String in _spells:
			var button := Button.new()
			button.custom_minimum_size.x = 110
			button.focus_mode = Control.FOCUS_NONE
			button.tooltip_text = _connection.translate(_connection.get_content("spell." + spell).get("description", ""))
			button.pressed.connect(_combat.cast.bind(spell))
			$Spells.add_child(button)
	for slot in _spells.size():
		var button: Button = $Spells.get_child(slot)
		var left := _connection.seconds_until(_cooldowns.get(_spells[slot], 0))
		button.disabled = left > 0.0
		button.text = "%s\n%s" % [_name_of("spell." + _spells[slot]), "%.1f s" % left if left > 0.0 else "[%d]" % (slot + 1)]


func _set_status(text: String, may_retry := false) -> void:
	$Status.text = text.left(1).to_upper() + text.substr(1)
	$Retry.visible = may_retry


func _on_event_received(event: String, value: Variant, subject: int, other: int) -> void:
	match event:
		"queue":
			_set_status("You are number %d in the queue." % value.position)
		"cooldowns":
			_cooldowns.clear()
			for cooldown: Dictionary in value.spells:
				_cooldowns[cooldown.spell] = cooldown.until
		"refused", "cast_refused", "denied":
			_log(_connection.translate(value.reason))
		"damaged" when other == _player.id:
			_log("You hit %s for %d." % [_name_of(_connection.get_field(subject, "identity.kind", "")), value.amount])
		"died" when subject == _player.id:
			_log("You died. You will be back in a moment.")
		"killed":
			_log("You killed %s: %d experience, %d gold." % [_name_of(value.kind), value.experience, value.gold])
		"looted":
			for stack: Dictionary in value.items:
				_log("You took %d x %s." % [stack.count, _name_of("item." + stack.item)])


func _log(line: String) -> void:
	_lines.append(line.left(1).to_upper() + line.substr(1))
	_lines = _lines.slice(-LOG_LINES)
	$Log.text = "\n".join(_lines)


func _name_of(resource: String) -> String:
	return _connection.translate(_connection.get_content(resource).get("name", resource))
