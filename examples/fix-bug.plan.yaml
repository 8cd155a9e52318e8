# belay run examples/fix-bug.plan.yaml --arg bug="An empty cart shows NaN as its total."
title: Fix a bug, test first
args:
  bug:
    description: What goes wrong, and how to make it happen.
steps:
  - name: reproduce
    agent: |
      Write a test that fails because of this bug. Do not fix the bug yet.

      ${{ args.bug }}
  - name: fix
    agent: Now fix the cause, with the smallest change that makes the new test pass.
checks: [npm test]
done: A new test covers the bug, and no existing test was weakened or removed.
maxFixes: 3
