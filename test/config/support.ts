import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { loadPlan } from '../../sidecar/config/plan';
import { loadHomeSettings } from '../../sidecar/config/settings';

/** A home and a repository folder for each test of the enclosing `describe`. */
export function scratch() {
  const at = {
    root: '',
    home: '',
    repo: '',
    write(name: string, content: string | Buffer) {
      const file = path.join(at.root, name);
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(file, content);
      return file;
    },
    submit(source, flags = {}) {
      return loadPlan({ source, ...flags }, loadHomeSettings(at.home), at.repo);
    },
    load(content: string | Buffer, flags = {}) {
      return at.submit({ kind: 'file', path: at.write('my.plan.yaml', content) }, flags);
    },
  };
  beforeEach(() => {
    at.root = fs.mkdtempSync(path.join(os.tmpdir(), 'belay-config-'));
    at.home = path.join(at.root, 'home');
    at.repo = path.join(at.root, 'repo');
  });
  afterEach(() => fs.rmSync(at.root, { recursive: true }));
  return at;
}

export function refuses(work: () => unknown, message: RegExp) {
  assert.throws(work, { code: 'bad-input', message });
}
