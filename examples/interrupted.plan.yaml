# The plan that `npm start` runs. Its second step takes a few seconds and is not marked as repeatable, so a worker
# that is killed during it leaves the plan stuck until a person decides. It needs Node.js, but no agent and no API key.
title: Write a packing list
steps:
  - name: heading
    run: |-
      node -e "fs.writeFileSync('packing.md', '# Packing list' + os.EOL); console.log('Wrote the heading')"
  - name: items
    run: |-
      node -e "['rope', 'harness', 'helmet', 'shoes', 'chalk'].forEach((item, n) => setTimeout(function () { fs.appendFileSync('packing.md', '- ' + item + os.EOL); console.log('Added', item) }, n * 1000))"
checks:
  - |-
    node -e "assert.equal(fs.readFileSync('packing.md', 'utf8').match(/^- /gm).length, 5); console.log('Five items, none twice')"
