import { listSome } from '../protocol/format';

/** The number of slips between two words: a letter added, dropped or changed, or two swapped. */
function distance(a: string, b: string): number {
  let older: number[] = [];
  let previous = Array.from({ length: b.length + 1 }, (_, index) => index);
  const cell = (row: number[], index: number): number => row[index] ?? Infinity;
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const swapped = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? cell(older, j - 2) + 1 : Infinity;
      const changed = cell(previous, j - 1) + (a[i - 1] === b[j - 1] ? 0 : 1);
      row.push(Math.min(cell(previous, j) + 1, cell(row, j - 1) + 1, changed, swapped));
    }
    [older, previous] = [previous, row];
  }
  return cell(previous, b.length);
}

/** Words from other tools, which no spelling distance would lead to ours. */
const SYNONYMS = new Map([
  ['command', 'run'],
  ['cmd', 'run'],
  ['script', 'run'],
  ['shell', 'run'],
  ['prompt', 'agent'],
  ['name', 'title'],
  ['title', 'name'],
  ['inputs', 'args'],
  ['cap', 'planCap'],
]);

function closest(word: string, known: readonly string[]): string | undefined {
  const bare = (text: string): string => text.slice(0, 60).toLowerCase().replace(/[-_ ]/g, '');
  const most = Math.max(1, Math.floor(bare(word).length / 3));
  const [best] = known
    .map((candidate) => ({ candidate, slips: distance(bare(word), bare(candidate)) }))
    .filter(({ slips }) => slips <= most)
    .sort((a, b) => a.slips - b.slips);
  return best?.candidate ?? known.find((candidate) => candidate === SYNONYMS.get(word));
}

/** A sentence that names the likely word, or else all that are known. */
export function suggest(word: string, known: readonly string[]): string {
  const likely = closest(word, known);
  return likely === undefined ? `Use one of: ${listSome(known, 40)}.` : `Did you mean "${likely}"?`;
}
