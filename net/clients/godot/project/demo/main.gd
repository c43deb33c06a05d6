extends Node3D
## Logs in as a guest. After `--` it takes --server=URL, --class=NAME, --map=NAME, --auto and --screenshot=FILE.

const Hunter := preload("hunter.gd")

var _token := ""

@onready var _connection: ThrongConnection = %Connection


func _ready() -> void:
	var options: Dictionary[String, String] = {}
	for argument in OS.get_cmdline_user_args():
		options[argument.get_slice("=", 0)] = argument.substr(argument.find("=") + 1)
	_connection.server = options.get("--server", _connection.server)
	_connection.character_class = options.get("--class", _connection.character_class)
	_connection.preferred_map = options.get("--map", _connection.preferred_map)
	_connection.accepted.connect(_on_accepted)
	_connection.closed.connect(_on_closed)
	# The stock game then sends the cooldowns, the bags and the quests.
	_connection.entered.connect(_connection.send.bind("refresh").unbind(2))
	$Hud.setup(_connection, %Player, %Combat)
	$Hud.retry_pressed.connect(_log_in)
	if options.has("--auto"):
		# From the side, so that the avatar does not hide the dog.
		%Orbit.rotation.y += 1.0
		add_child(Hunter.new(%Player, %Combat, options.get("--screenshot", "")))
	_log_in()


func _log_in() -> void:
	if _token:
		_connection.login_with_token(_token)
	else:
		_connection.login_as_guest()


func _on_accepted(_character: String, token: String) -> void:
	if token:
		_token = token


func _on_closed(reason: String, _message: String) -> void:
	if reason == "bad_credentials":
		_token = ""
