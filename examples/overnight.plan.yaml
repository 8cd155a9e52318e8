# belay run examples/overnight.plan.yaml --detach
# The planner writes the steps. Codex takes over the work if Claude Code fails or reaches a usage limit.
title: Document the public API
goal: |
  Give every exported function a doc comment that says what it is for and what it throws.
  Leave the behaviour as it is.
done: Every exported function has a doc comment, and only comments have changed.
profile: trusted
crew:
  reader: claude/haiku
  planner: claude/opus
  worker: [claude/sonnet, codex]
  checker: claude/sonnet
timeout: 2h
