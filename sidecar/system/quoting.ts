/** A word as this system's shell needs it written, to pass it on unchanged. */
export function shellWord(word: string): string {
  if (/^[\w@+=:,./-]+$/.test(word)) return word;
  return process.platform === 'win32' ? `"${word.replaceAll('"', '""')}"` : `'${word.replaceAll("'", "'\\''")}'`;
}

/** The editor that is always there. */
export const FALLBACK_EDITOR = process.platform === 'win32' ? 'notepad' : 'vi';
