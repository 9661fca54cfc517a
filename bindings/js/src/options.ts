// The options of the C interface, under JavaScript's names.
import { UsageError } from "./errors.js";

/** Words with fixed answers, which take precedence over the model's. */
export type Lexicon = Readonly<Record<string, string>> | ReadonlyMap<string, string>;

/** A URL, a path in Node, the id of a model in an index, or the zip itself. */
export type Source = string | URL | Blob | ArrayBuffer | ArrayBufferView;

export interface LoadOptions {
  /** The URL or the path of the models.yaml that has the id. */
  index?: string | URL;
  /** Is called with the progress of reading the zip. If the size is unknown, the fraction stays 0 until the end. */
  onProgress?: (fraction: number, bytes: number) => void;
  signal?: AbortSignal;
  /** The thread count: 0 means all CPUs, and the default is up to 4. A page gets 1 unless cross-origin isolated. */
  threads?: number;
  /** Applies to each call that is not raw and has no lexicon of its own. */
  lexicon?: Lexicon;
  /** If false, the cache is neither read nor written. */
  cache?: boolean;
}

export interface DecodingOptions {
  /** Gives the model each text untouched, as the format's other runtimes do. */
  raw?: boolean;
  /** What the model is given at once. The default is what its profile says. */
  unit?: "auto" | "word" | "line" | "row";
  /** Replaces the lexicon that the model was loaded with. */
  lexicon?: Lexicon;
  /** The most bytes in a piece. Longer pieces are split at sentence or word boundaries. */
  window?: number;
  /** A tag to put before each piece, or a list with one for each text. */
  prefix?: string | readonly (string | null)[];
  /** Puts each text in this normal form first. */
  normalize?: "nfc" | "nfd" | "none";
  /** Treats the model as a diacritizer: the output is the input, with only marks added. */
  keepLetters?: boolean;
  /** A plane model keeps the input's marks even with `raw`. */
  keepMarks?: boolean;
  /** Writes only whole characters even with `raw`. */
  validUtf8?: boolean;
  /** Stops an output that repeats itself, as Interscript's runtime does. */
  loopGuard?: boolean;
  /** The cap on each piece's output tokens. By default it grows with the piece, or is 256 with `raw`. */
  maxLen?: number | "auto";
  /** How many ranked outputs `answer` gives. */
  nBest?: number;
  /** The beam's width. The default is greedy decoding. */
  beam?: number;
  /** How many pieces are decoded at once. By default, as many as fit in 64 MiB. */
  batchSize?: number;
  /** False turns speculative decoding off, which changes nothing but the speed. */
  draft?: boolean;
}

/** Each option's key in the C interface. */
const KEYS: Record<keyof DecodingOptions, string> = {
  raw: "raw",
  unit: "unit",
  lexicon: "lexicon",
  window: "window",
  prefix: "prefix",
  normalize: "normalize",
  keepLetters: "keep_letters",
  keepMarks: "keep_marks",
  validUtf8: "valid_utf8",
  loopGuard: "loop_guard",
  maxLen: "max_len",
  nBest: "n_best",
  beam: "beam",
  batchSize: "batch_size",
  draft: "draft",
};

export const DECODING_OPTIONS: readonly string[] = Object.keys(KEYS);

/** A misspelt option would otherwise change the answer in silence. */
export function checkOptions(options: object, known: readonly string[]): void {
  if (typeof options !== "object" || options === null) {
    throw new UsageError(`the options must be an object, with any of ${known.join(", ")}`);
  }
  for (const [name, value] of Object.entries(options)) {
    if (!known.includes(name)) throw new UsageError(`unknown option "${name}"; use any of ${known.join(", ")}`);
    if (value == null) continue;
    if (/^on[A-Z]/.test(name) && typeof value !== "function") throw new UsageError(`"${name}" must be a function`);
    if (name === "cache" && typeof value !== "boolean") throw new UsageError('"cache" must be true or false');
    if (name === "signal" && typeof value.aborted !== "boolean")
      throw new UsageError('"signal" must be an AbortSignal');
    // JSON would make it null, which means the default.
    if (typeof value === "number" && !Number.isFinite(value)) throw new UsageError(`"${name}" must be a whole number`);
  }
}

/** Returns the JSON of the decoding options in `options`, followed by `others`. */
export function requestJson(options: DecodingOptions, others: object): string {
  const entries = Object.entries(KEYS).map(([name, key]) => [key, options[name as keyof DecodingOptions]]);
  return JSON.stringify({ ...Object.fromEntries(entries), ...others }, (_key, value) =>
    value instanceof Map ? Object.fromEntries(value) : value,
  );
}

/** Rewrites a message of the C interface so that it uses JavaScript's option names. */
export function withOptionNames(message: string): string {
  return Object.entries(KEYS).reduce((text, [name, key]) => text.replaceAll(`"${key}"`, `"${name}"`), message);
}
