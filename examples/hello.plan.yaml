# A first plan. It needs Node.js, but no agent and no API key, and works in any git repository.
# It writes one file in a worktree of its own. Your checkout changes only if you apply it.
title: Say hello
steps:
  - name: write
    run: |-
      node -e "fs.writeFileSync('hello-belay.md', '# Hello from Belay' + os.EOL); console.log('Wrote hello-belay.md')"
    repeatable: true
  - name: count
    run: |-
      node -e "for (const n of [1, 2, 3]) setTimeout(console.log, n * 500, 'Counting:', n)"
    repeatable: true
  - name: sign
    run: |-
      node -e "fs.appendFileSync('hello-belay.md', os.EOL + 'Each step ended with a checkpoint.' + os.EOL); console.log('Signed it')"
    repeatable: true
checks:
  - |-
    node -e "assert.match(fs.readFileSync('hello-belay.md', 'utf8'), /Hello from Belay/); console.log('The greeting is there')"
