/** Each error code, with the exit code that the command line gives it. */
export const EXIT_CODES = {
  /** Bad usage or input. Nothing was stored. */
  'bad-input': 2,
  'not-found': 3,
  /** The action does not apply to the plan's state. */
  'not-allowed': 4,
  /** The plan moved on after the user looked at it. */
  outdated: 4,
  'engine-unreachable': 1,
  /** Someone ran `belay engine stop`, and this client was told not to undo that. */
  'engine-stopped': 1,
  'unsupported-runtime': 1,
  /** The home folder or the database cannot be used. */
  storage: 1,
  failed: 1,
} as const;

export type ErrorCode = keyof typeof EXIT_CODES;

/** What a refused request lacked, for a client that can ask its user and send the request again. */
export type Lack = { kind: 'acceptance' } | { kind: 'argument'; name: string };

/** An error whose message is fit to show: it names the cause and the next step. */
export class BelayError extends Error {
  lacks?: Lack;

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  lacking(lacks: Lack | undefined): this {
    return Object.assign(this, { lacks });
  }
}

/** The JSON-RPC error code of every BelayError. Its `data` is `{ code, lacks }`. */
export const RPC_ERROR_CODE = -32000;

export function lackOf(error: unknown): Lack | undefined {
  return error instanceof BelayError ? error.lacks : undefined;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system or SQLite error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === 'string' ? code : undefined;
}
