// Turns what V8 recorded in every process of a test run into one report. The minimum is in .c8rc.json.
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { node, root } from './tools.mjs';

const dist = path.join(root, 'build', 'test', 'dist');
const OURS = [dist, path.join(root, 'sidecar')].map((folder) => `${pathToFileURL(folder)}/`);
const isOurs = (url) => OURS.some((prefix) => url.startsWith(prefix));

function readRecord(file) {
  try {
    return JSON.parse(fs.readFileSync(file, 'utf8'));
  } catch (error) {
    // A process that was killed while it wrote its record leaves half of one, and counts as having run nothing.
    if (error instanceof SyntaxError) return { result: [] };
    throw error;
  }
}

/** Thousands of processes each record Node's own modules too, and some are not Belay's at all. */
function keepOnlyOurs(file) {
  const record = readRecord(file);
  const result = record.result.filter(({ url }) => isOurs(url));
  const maps = Object.entries(record['source-map-cache'] ?? {}).filter(([url]) => isOurs(url));
  if (result.length === 0) fs.rmSync(file);
  else fs.writeFileSync(file, JSON.stringify({ result, 'source-map-cache': Object.fromEntries(maps) }));
}

export function reportCoverage(folder) {
  for (const name of fs.readdirSync(folder)) keepOnlyOurs(path.join(folder, name));
  // The bundles name their maps only now. Otherwise every process would have copied them into its record.
  for (const name of fs.readdirSync(dist).filter((file) => file.endsWith('.js'))) {
    fs.appendFileSync(path.join(dist, name), `\n//# sourceMappingURL=${name}.map\n`);
  }
  node(['node_modules/c8/bin/c8.js', 'report', '--temp-directory', folder]);
}
