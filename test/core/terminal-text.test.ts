import assert from 'node:assert/strict';
import fc from 'fast-check';
import { colourFilter, plainText } from '../../sidecar/protocol/terminal-text';

describe('text for a terminal', () => {
  it('keeps the colours of output and drops other escapes, wherever it is split', () => {
    const output = '\x1b[31mred\x1b[0m\x1b]0;title\x07\x1b]52;c;aGk=\x1b\\\x1b[2J\x1b[3A\r\x1b[Kend\x9b\n';
    const split = fc.property(fc.nat(output.length), fc.nat(output.length), (a, b) => {
      const [first, second] = [a, b].sort((x, y) => x - y);
      const pieces = [output.slice(0, first), output.slice(first, second), output.slice(second)];
      assert.equal(pieces.map(colourFilter()).join(''), '\x1b[31mred\x1b[0m\r\x1b[Kend\n');
    });
    fc.assert(split, { seed: 1, numRuns: 1000 });
  });

  it('shows the control characters of a title', () => {
    assert.equal(plainText('a\x1b[2J\rb\u202e\tc\n'), 'a␛[2J␍b\ufffd\tc\n');
  });
});
