import assert from 'node:assert/strict';
import type { ApplyResult } from '../../sidecar/git/types';
import { sealSetup } from '../../sidecar/git/worktree';
import { sandboxed } from '../support/sandbox';
import { library, shell, startPlan } from './plan';

function reason(result: ApplyResult) {
  assert.equal(result.kind, 'blocked', JSON.stringify(result));
  return result.message;
}

const commandsIn = (result: ApplyResult) => /run `(git .*?)`/.exec(reason(result))[1];

describe('resolving a conflict in the worktree', () => {
  for (const newBranch of [null, 'proposal']) {
    it(
      `undoes nothing of the user's that checkpoints do not follow, on ${newBranch ?? 'the same branch'}`,
      sandboxed(async (box) => {
        const lib = library(box);
        shell(box, `git submodule -q add "${lib}" lib; echo old > lock; git add lock; git commit -qm lib`);
        const plan = await startPlan(box);
        plan.sh('echo new > lock; echo made > generated');
        await sealSetup(plan.ctx, plan.ws);
        await plan.step('echo plan > README.md');
        shell(box, `git -C lib commit -q --allow-empty -m two; git submodule -q add "${lib}" second`);
        const tip = box.commit({ 'README.md': 'user\n', lock: 'new\n', generated: 'made\n' });

        plan.sh('git add -A; git commit -qm plan; git merge main || echo both > README.md');
        assert.equal((await plan.apply({ newBranch })).kind, 'applied');
        assert.equal(box.git(['diff', '--name-only', tip, newBranch ?? 'main']), 'README.md');
      }),
    );
  }

  it(
    'works as typed without an identity, takes in no file that was left out, and commits no conflict marker',
    sandboxed(async (box) => {
      const plan = await startPlan(box, { maxFileBytes: 100 });
      await plan.step('echo plan > README.md; echo > new; seq 1000 > large; git init -q nested');
      const tip = box.commit({ 'README.md': 'user\n' });
      shell(box, 'git config --global --remove-section user; git config --global user.useConfigOnly true');

      plan.sh(`${commandsIn(await plan.apply())} || git add README.md`);
      assert.match(reason(await plan.apply()), /Conflict markers remain in README\.md/);
      plan.sh('echo both > README.md');
      assert.equal((await plan.apply()).kind, 'applied');
      assert.equal(box.git(['diff', '--name-only', tip, 'main']), 'README.md\nnew');
    }),
  );

  it(
    'is not suggested when the branch lacks what the plan builds on, since no merge would help',
    sandboxed(async (box) => {
      box.write({ 'README.md': 'draft\n' });
      const plan = await startPlan(box, { includeDirty: true });
      await plan.step('echo plan >> README.md');
      box.git(['stash']);
      assert.match(reason(await plan.apply()), /builds on changes to README\.md that main does not have/);
      shell(box, 'git stash pop; git commit -qam draft');
      assert.equal((await plan.apply()).kind, 'applied');
      assert.equal(box.read('README.md'), 'draft\nplan\n');
    }),
  );
});
