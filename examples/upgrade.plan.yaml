# belay run examples/upgrade.plan.yaml --arg package=zod
title: Upgrade ${{ args.package }} to ${{ args.version }}
args:
  package:
    description: The npm package to upgrade.
  version:
    default: latest
setup: [npm ci]
steps:
  - name: install
    run: npm install -- "$BELAY_ARG_PACKAGE@$BELAY_ARG_VERSION"
    repeatable: true
    timeout: 10m
  - name: adapt
    agent: |
      The package ${{ args.package }} was just upgraded. Read its changelog in node_modules,
      and adapt this project to whatever has changed. Change nothing else.
checks: [npm test]
apply: branch
