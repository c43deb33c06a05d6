extends SceneTree
## Runs the tests against the realm that .ci/godot has started. A word after `--` chooses those that have it in their name.

const Case := preload("case.gd")


class Errors extends Logger:
	var all: Array[String] = []

	func _log_error(_function: String, _file: String, _line: int, code: String, rationale: String, _notify: bool,
			_type: int, _backtraces: Array[ScriptBacktrace]) -> void:
		all.append(code + rationale)


func _initialize() -> void:
	Engine.max_fps = 60
	_run.call_deferred()


func _run() -> void:
	var errors := Errors.new()
	OS.add_logger(errors)
	var word := "".join(OS.get_cmdline_user_args())
	var ran := 0
	var failed := 0
	for file in DirAccess.get_files_at("res://tests"):
		if not file.ends_with("_test.gd"):
			continue
		var script: GDScript = load("res://tests/" + file)
		if not script or not script.can_instantiate():
			failed += 1
			continue
		for method in script.get_script_method_list():
			var test: String = method.name
			if not test.begins_with("test_") or (word and word not in file + test):
				continue
			var case: Case = script.new()
			case.errors = errors.all
			root.add_child(case)
			await case.call(test)
			var failures := case.failures
			case.queue_free()
			await process_frame
			await process_frame
			failures.append_array(errors.all)
			errors.all.clear()
			print("%s %s" % ["FAILED" if failures else "ok", test])
			for failure in failures:
				print("    " + failure)
			ran += 1
			failed += int(not failures.is_empty())
	print("%d tests ran, and %d failed" % [ran, failed])
	OS.remove_logger(errors)
	quit(1 if failed or not ran else 0)
