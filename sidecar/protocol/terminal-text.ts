/* eslint-disable no-control-regex -- control characters are what this file is about */

const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Makes control characters visible, so that a title or a message cannot drive a terminal. Keeps tabs and newlines. */
export function plainText(text: string): string {
  return text.replace(/\r\n/g, '\n').replace(CONTROLS, (char) => {
    const code = char.charCodeAt(0);
    return code < 0x20 ? String.fromCharCode(0x2400 + code) : '\ufffd';
  });
}

const SEQUENCE =
  /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])|[\x00-\x07\x0b\x0c\x0e-\x1f\x7f-\x9f]/g;
const HARMLESS = /^\x1b\[(?:[0-9;:]*m|[012]?K)$/;
const UNFINISHED = /\x1b(?:\[[0-?]{0,64}|\][^\x07\x1b\n]{0,256}\x1b?)?$/;

/**
 * Returns a filter for a stream of command output. Colours and line erasing pass; whatever else a program could
 * do to a terminal (titles, the clipboard, cursor moves) is dropped, also when split across chunks.
 */
export function colourFilter(): (chunk: string) => string {
  let held = '';
  return (chunk) => {
    const text = held + chunk;
    held = UNFINISHED.exec(text.slice(-300))?.[0] ?? '';
    return text.slice(0, text.length - held.length).replace(SEQUENCE, (found) => (HARMLESS.test(found) ? found : ''));
  };
}
