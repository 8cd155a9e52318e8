const OLDEST_NODE = 20;

if (parseInt(process.versions.node, 10) < OLDEST_NODE) {
  const message = `Belay needs Node.js ${OLDEST_NODE} or later, and this is ${process.versions.node}. Install a newer one.`;
  if (process.argv.includes('--json')) console.log(JSON.stringify({ error: { code: 'unsupported-runtime', message } }));
  else console.error(`belay: ${message}`);
  process.exit(1);
}

export {};
