def pytest_terminal_summary(terminalreporter):
    left_out = terminalreporter.stats.get("deselected", ())
    if not terminalreporter.config.option.keyword and any(
        test.path.name == "test_real_agents.py" for test in left_out
    ):
        terminalreporter.write_line(
            "Skipped the tests with the real coding agents (Claude Code, Codex, Gemini CLI, OpenCode). "
            "To run them: .ci/install-agents && uv run pytest -m slow tests/launch"
        )
