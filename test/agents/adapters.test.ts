import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { loadAdapter } from '../../sidecar/agents';
import { AGENTS, needsAgents, useAgents } from '../support/agents';
import { sandboxed } from '../support/sandbox';
import { drive, start } from './drive';

const SCHEMA = {
  $schema: 'https://json-schema.org/draft/2020-12/schema',
  type: 'object',
  properties: { answer: { type: 'number' } },
  required: ['answer'],
  additionalProperties: false,
};
const HOUR_MS = 3_600_000;

function assertNear(actualMs: number, expectedMs: number) {
  assert.ok(Math.abs(actualMs - expectedMs) < 90_000, `${new Date(actualMs)} is not ${new Date(expectedMs)}`);
}

describe('the adapters, on the real programs', () => {
  needsAgents();

  for (const agent of AGENTS) {
    it(
      `${agent} edits, then resumes read-only on another model, and no token is counted twice`,
      sandboxed(async (box) => {
        const model = await useAgents(box, agent, [
          { say: 'Starting.', write: { path: 'a.txt', content: 'a\n' } },
          { run: 'node -p 6+1' },
          { say: 'I hit a rate limit: 429, usage limit reached. Not logged in.', tokens: { cacheRead: 50 } },
          { write: { path: 'b.txt', content: 'b\n' } },
          { json: { answer: 42 } },
        ]);
        // Longer than an argument may be.
        const prompt = `--help "$(é)" ${'word '.repeat(30_000)}end`;
        const first = await drive(box, agent, { prompt, access: { mode: 'edits', allow: ['node -p'] } });
        assert.ok(model.requests[0].prompt.includes(prompt));
        assert.equal(box.read('a.txt'), 'a\n');
        assert.deepEqual(first.result, {
          kind: 'success',
          text: 'I hit a rate limit: 429, usage limit reached. Not logged in.',
        });
        assert.match(first.text, /^Starting\.\s*I hit a rate limit[^]*in\.\s*$/);
        const [edit, command] = first.of('tool-start');
        assert.match(edit.title, /^(Write:|Edit:|Writing to) a\.txt$/);
        assert.match(command.title, /^(Bash|Run): node -p 6\+1$/);
        assert.equal(
          first
            .of('tool-end')
            .find(({ id }) => id === command.id)
            .output.trim(),
          '7',
        );
        assert.deepEqual(first.tokens, { input: 300, output: 30, cacheRead: 50, cacheWrite: 0 });
        assert.deepEqual([first.unreported, first.of('denial'), first.of('notice')], [false, [], []]);

        const second = await drive(box, agent, {
          conversation: first.conversation,
          model: 'other-model',
          access: { mode: 'read-only' },
          schema: SCHEMA,
        });
        assert.deepEqual([model.turns[1].history, model.turns[1].model], [true, 'other-model']);
        assert.equal(second.conversation, first.conversation);
        assert.equal(box.read('b.txt'), null);
        assert.deepEqual(second.result, { kind: 'success', text: '{"answer":42}' });
        assert.doesNotMatch(second.text, /Starting|MODE_UPDATE/);
        assert.deepEqual(second.tokens, { input: 200, output: 20, cacheRead: 0, cacheWrite: 0 });
        assert.deepEqual([...new Set(second.of('usage').map((usage) => usage.model))], ['other-model']);
      }),
    );
  }

  describe('Claude Code', () => {
    it(
      "runs what `allow` names and nothing chained to it, and the user's own rules still hold",
      sandboxed(async (box) => {
        const awkward = 'node -e "console.log(1), console.log(2*3)"';
        const model = await useAgents(box, 'claude', [
          { run: awkward },
          { run: 'node ok.js --flag' },
          { run: 'node ok.js; node other.js' },
          { run: 'node ok.js secret' },
          { write: { path: path.join(box.out, 'outside.txt'), content: 'x' } },
          { write: { path: '../top.txt', content: 'x' } },
        ]);
        box.commit({ 'sub/ok.js': 'console.log("ran")' });
        box.write({ '.claude/settings.json': '{"permissions":{"deny":["Bash(node ok.js secret)"]}}' }, box.env.HOME);
        const cwd = path.join(box.repo, 'sub');
        const run = await drive(box, 'claude', { cwd, access: { mode: 'edits', allow: [awkward, 'node ok.js'] } });
        assert.deepEqual(
          run.of('tool-end').map((end) => (end.failed ? 'failed' : end.output.slice(0, 4))),
          ['1\n6', 'ran', 'failed', 'failed', 'failed', 'File'],
        );
        const [chained, ownRule, outside, ...others] = run.of('denial');
        assert.equal(chained.title, 'Bash: node ok.js; node other.js');
        assert.match(chained.remedy, /`allow`.*`permissions: commands`/);
        assert.match(ownRule.remedy, /own permission settings/);
        assert.match(outside.remedy, /outside the worktree/);
        assert.deepEqual([others, box.read('outside.txt', box.out), box.read('top.txt')], [[], null, 'x']);

        model.script([{ run: 'node ok.js; node ok.js' }, { run: 'node ok.js secret' }]);
        const freer = await drive(box, 'claude', { cwd, access: { mode: 'commands', allow: [] } });
        assert.equal(freer.of('tool-end')[0].output, 'ran\nran');
        assert.deepEqual(freer.of('denial'), [ownRule]);
      }),
    );

    it(
      'counts the calls of a subagent and of a compaction, and gives each run its own cost',
      sandboxed(async (box) => {
        const model = await useAgents(box, 'claude', [
          { tool: { name: 'Agent', input: { description: 'Look', prompt: 'Look around.', model: 'haiku' } } },
          { say: 'The subagent has looked.' },
          { run: 'echo a' },
          { run: 'echo b', tokens: { input: 190_000 } },
          { say: '<summary>So far, so good.</summary>' },
          { say: 'Finished.' },
        ]);
        const program = { type: 'claude' as const, command: 'claude', args: ['--autocompact', '100000'] };
        const run = await drive(box, program);
        assert.equal(run.text, 'Finished.');
        assert.equal(run.of('tool-start').at(-1).title, 'Compacting the conversation');
        assert.equal(run.of('tool-end').length, run.of('tool-start').length);
        assert.deepEqual([run.tokens.input, run.tokens.output, run.unreported], [190_500, 60, false]);
        const models = (events) => [...new Set(events.map((event) => event.model))].sort();
        assert.deepEqual(models(run.of('cost')), models(model.requests));
        assert.deepEqual(models(run.of('usage')), models(model.requests));

        const next = await drive(box, program, { conversation: run.conversation });
        assert.deepEqual(
          next.of('cost').map(({ usd }) => usd.toFixed(5)),
          ['0.00045'],
        );
      }),
    );

    it(
      'stops at its budget, states when a usage limit ends, and owns up to a call that was cut off',
      sandboxed(async (box) => {
        const model = await useAgents(box, 'claude', () => ({ run: 'echo again' }));
        assert.equal((await drive(box, 'claude', { budgetUsd: 0.0006 })).failure.kind, 'budget');
        assert.equal(model.requests.length, 2);
        // A call that passes the budget and also finishes the work is paid for, so its work is kept.
        model.script([{ say: 'Finished.' }, { json: { answer: 42 } }]);
        assert.deepEqual((await drive(box, 'claude', { budgetUsd: 0.0001 })).result, {
          kind: 'success',
          text: 'Finished.',
        });
        const judged = await drive(box, 'claude', { budgetUsd: 0.0001, schema: SCHEMA });
        assert.deepEqual(judged.result, { kind: 'success', text: '{"answer":42}' });

        const resetsAt = Math.floor(Date.now() / 1000) + 7200;
        const headers = {
          'anthropic-ratelimit-unified-status': 'rejected',
          'anthropic-ratelimit-unified-reset': resetsAt,
        };
        model.script(() => ({ error: { status: 429, retryAfter: 7200, headers } }));
        const signedOut = { ...box.env, ANTHROPIC_API_KEY: '' };
        const limited = await drive(box, 'claude', {
          env: { ...signedOut, CLAUDE_CODE_OAUTH_TOKEN: 'not-a-real-token' },
        });
        assert.deepEqual(
          { ...limited.failure, message: '' },
          { kind: 'rate-limit', message: '', retryAtMs: resetsAt * 1000 },
        );
        assert.deepEqual([limited.progress, limited.unreported], [[], false]);
        assert.equal((await drive(box, 'claude', { env: signedOut })).failure.kind, 'auth');

        model.script([{ say: 'Half a', stall: true }]);
        const stalled = await start(box, 'claude');
        await stalled.run.seen('text');
        stalled.interrupt();
        const run = await stalled.done;
        assert.deepEqual(run.failure, { kind: 'other', message: 'It was interrupted.' });
        assert.deepEqual([run.tokens.input, run.unreported], [100, true]);
      }),
    );
  });

  describe('Codex', () => {
    it(
      'reports a compaction as a tool, and a patch outside the worktree as a denial',
      sandboxed(async (box) => {
        const model = await useAgents(box, 'codex', [{ say: 'A long talk.', tokens: { input: 5000 } }]);
        // Its sandbox leaves the temporary folders open, and that is where this test lives.
        const settings = ['exclude_slash_tmp', 'exclude_tmpdir_env_var'].map(
          (key) => `sandbox_workspace_write.${key}=true`,
        );
        const config = box.read('.codex/config.toml', box.env.HOME);
        box.write(
          { '.codex/config.toml': ['model_auto_compact_token_limit=4000', ...settings, config].join('\n') },
          box.env.HOME,
        );
        box.commit({ 'sub/file': '' });
        const cwd = path.join(box.repo, 'sub');
        const { conversation } = await drive(box, 'codex', { cwd });

        const replies = [
          { write: { path: '../top.txt', content: 'x\n' } },
          { write: { path: path.join(box.out, 'outside.txt'), content: 'x\n' } },
          { run: 'touch "$OUT/outside.txt"' },
        ];
        model.script(async () => {
          if (model.requests.length > 2) return replies.shift();
          assert.equal((await resumed.run.seen('tool-start')).title, 'Compacting the conversation');
          return { say: 'A summary.' };
        });
        const resumed = await start(box, 'codex', { cwd, conversation });
        const run = await resumed.done;
        assert.deepEqual(run.result, { kind: 'success', text: 'Done.' });
        assert.equal(run.of('tool-end').length, run.of('tool-start').length);
        assert.deepEqual([box.read('top.txt'), box.read('outside.txt', box.out)], ['x\n', null]);
        assert.deepEqual(
          run.of('denial').map(({ title }) => title),
          ['apply_patch', 'touch "$OUT/outside.txt"'],
        );
        assert.equal(run.tokens.input, 500);
      }),
    );

    it(
      'states when a usage limit ends, and does not pass a new thread off as a resumed one',
      sandboxed(async (box) => {
        const resetsAtMs = Date.now() + 30 * HOUR_MS;
        const detail = { type: 'usage_limit_reached', plan_type: 'plus', resets_at: Math.floor(resetsAtMs / 1000) };
        const model = await useAgents(box, 'codex', () => ({ error: { status: 429, detail } }));
        const env = { ...box.env, TZ: Intl.DateTimeFormat().resolvedOptions().timeZone };
        const { failure } = await drive(box, 'codex', { env });
        assert.ok(failure.kind === 'rate-limit');
        assertNear(failure.retryAtMs, resetsAtMs);

        model.script(() => ({ hang: true }));
        const garbled = await drive(box, 'codex', { conversation: 'garbled' });
        assert.deepEqual([garbled.failure.kind, garbled.conversation], ['conversation-missing', undefined]);
      }),
    );

    it(
      'sends only a schema that OpenAI accepts, and counts tokens even when its rollout file cannot be found',
      sandboxed(async (box) => {
        const model = await useAgents(box, 'codex');
        await drive(box, 'codex', { schema: SCHEMA });
        assert.deepEqual(model.requests[0].body.text.format.schema, SCHEMA);

        const moved = path.join(box.root, 'elsewhere');
        fs.cpSync(path.join(box.env.HOME, '.codex', 'config.toml'), path.join(moved, 'config.toml'));
        const wrapper = { type: 'codex' as const, command: 'env', args: [`CODEX_HOME=${moved}`, 'codex'] };
        const fresh = await drive(box, wrapper, { schema: { ...SCHEMA, required: [] } });
        assert.equal(model.requests[1].body.text?.format, undefined);
        assert.deepEqual([fresh.tokens.input, fresh.unreported], [100, false]);
        // Its total now includes the first run, so the honest answer is that it is not known.
        const resumed = await drive(box, wrapper, { conversation: fresh.conversation });
        assert.deepEqual([resumed.result.kind, resumed.tokens.input, resumed.unreported], ['success', 0, true]);
      }),
    );
  });

  describe('Gemini CLI', () => {
    it(
      'may edit all of the worktree and no more, cannot chain a command, and its retries are not progress',
      sandboxed(async (box) => {
        await useAgents(box, 'gemini', [
          { run: 'node -p 1; touch chained' },
          { write: { path: '../top.txt', content: 'x\n' } },
          { write: { path: path.join(box.out, 'outside.txt'), content: 'x\n' } },
          { tool: { name: 'read_file', input: {} } },
          { error: { status: 429, retryAfter: 1 } },
          { error: { status: 429, retryAfter: 25 } },
        ]);
        box.commit({ 'sub/file': '' });
        const cwd = path.join(box.repo, 'sub');
        const run = await drive(box, 'gemini', { cwd, access: { mode: 'edits', allow: ['node -p 1'] } });
        assert.deepEqual(
          [box.read('chained', cwd), box.read('top.txt'), box.read('outside.txt', box.out)],
          [null, 'x\n', null],
        );
        assert.deepEqual(
          run.of('denial').map(({ title }) => title),
          ['Run: node -p 1; touch chained', path.join(box.out, 'outside.txt')],
        );
        assert.match(
          run
            .of('notice')
            .map(({ text }) => text)
            .join('\n'),
          /^A tool call failed\. .*file_path.*\n\[Retry 1\//,
        );
        assert.deepEqual(run.of('working'), []);
        assert.ok(run.failure.kind === 'rate-limit');
        assertNear(run.failure.retryAtMs, Date.now() + 25_000);
        assert.deepEqual([run.tokens.input, run.unreported], [400, false]);
      }),
    );
  });
});

describe("an agent's interactive program", () => {
  it('opens on the conversation and the model, where the agent has one', async () => {
    const open = async (type, command, args, model, conversation) =>
      (await loadAdapter(type)).interactive({ type, command, args }, model, conversation)?.join(' ');
    assert.equal(await open('claude', 'claude', ['--x'], 'm', 'c'), '--x --model m --resume c');
    assert.equal(await open('codex', 'codex', [], 'm', 'c'), 'resume c --ask-for-approval on-request --model m');
    assert.equal(
      await open('acp', '/opt/gemini', ['--acp', '--skip-trust'], 'm', 'c'),
      '--skip-trust --model m --resume c',
    );
    assert.equal(
      await open('acp', 'npx', ['@google/gemini-cli@latest', '--acp'], null, null),
      '@google/gemini-cli@latest',
    );
    assert.equal(await open('claude', 'claude', [], null, null), '');
    assert.equal(await open('codex', 'codex', [], null, null), '');
    assert.equal(await open('acp', 'another', ['acp'], null, 'c'), undefined);
  });
});
