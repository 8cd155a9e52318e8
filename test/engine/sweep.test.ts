import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { MARKER_VARIABLE } from '../../sidecar/system/environment';
import { sweep } from '../../sidecar/system/sweep';
import { sandboxed } from '../support/sandbox';

/** Each has left its session and lost its parent, so only the marker gives it away. A sweep must hit the moment. */
const STARTING_DAEMONS = {
  'goes from one exec to the next': { tries: 200, daemon: `${'env '.repeat(100)} sleep 600` },
  'goes from one fork to the next': {
    tries: 20,
    daemon: `sh -c 'hop() { if [ $1 = 0 ]; then exec sleep 600; fi; hop $(($1 - 1)) & }; hop 50'`,
  },
};

describe('a sweep', () => {
  for (const [does, { tries, daemon }] of Object.entries(STARTING_DAEMONS)) {
    it(
      `finds a daemon that still ${does}`,
      sandboxed(async (box, test) => {
        if (process.platform !== 'linux') test.skip(); // It needs the setsid and flock programs.
        // The daemon inherits a lock, which shows it to be alive whatever /proc says.
        const lock = 'exec 9> "$OUT/lock"; flock -n 9';
        const env = { ...box.env, LANG: 'C', [MARKER_VARIABLE]: box.root };
        for (let tried = 0; tried < tries; tried++) {
          const parent = spawn('/bin/sh', ['-c', `${lock} && { setsid ${daemon} & }`], { env, stdio: 'ignore' });
          assert.deepEqual(await once(parent, 'exit'), [0, null]);
          assert.deepEqual(await sweep({ token: box.root, leaders: [] }), []);
          assert.equal(spawnSync('/bin/sh', ['-c', lock], { env }).status, 0, `daemon ${tried} has escaped`);
        }
      }),
    );
  }
});
