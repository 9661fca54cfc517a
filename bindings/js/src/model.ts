import type { Connection, Watching } from "./connection.js";
import { InputError, UsageError } from "./errors.js";
import { type Loaded, load } from "./load.js";
import {
  checkOptions,
  DECODING_OPTIONS,
  type DecodingOptions,
  type LoadOptions,
  requestJson,
  type Source,
} from "./options.js";

export interface TranslateOptions extends DecodingOptions {
  /** Is called with each token once it is final. Byte b is token b + 3, and `text` is the text's index, from 0. */
  onToken?: (token: number, text: number) => void;
  /** Is called with how far each token's logit lay above the next best. It needs greedy decoding with `raw`. */
  onMargin?: (margin: number, text: number) => void;
  /** Stops the call, which then rejects with the signal's reason. The model stays usable. */
  signal?: AbortSignal;
}

export interface Span {
  text: string;
  source: "model" | "lexicon" | "copy";
  confidence: number;
}

export interface Hypothesis {
  output: string;
  logProb: number;
  score: number;
  truncated: boolean;
}

export interface Answer {
  output: string;
  /** The lowest confidence of any span, from 0 to 1. */
  confidence: number;
  /** The parts of the output. Joined in order, their texts are the output. */
  spans: Span[];
  /** The ranked outputs, best first. The list is empty unless the option `nBest` is 2 or more. */
  nBest: Hypothesis[];
  /** The length cap cut the output. */
  truncated: boolean;
  /** The model repeated itself, and the loop was cut from the output. */
  loops: boolean;
}

/** The reply of `imf_infer` for a list of texts. */
interface Inferred {
  output: string[];
  confidence?: number[];
  spans?: Span[][];
  n_best?: (Omit<Hypothesis, "logProb"> & { log_prob: number })[][];
  truncated?: boolean[];
  loops?: boolean[];
}

function checkTexts(texts: unknown): void {
  const isList = Array.isArray(texts);
  for (const [index, text] of (isList ? texts : [texts]).entries()) {
    const which = isList ? `the text at index ${index}` : "the text";
    if (typeof text !== "string") throw new UsageError(`${which} is not a string; pass one, or an array of them`);
    if (/\p{Cs}/u.test(text))
      throw new InputError(`${which} has half of a surrogate pair; mend it with toWellFormed()`);
  }
}

// The garbage collector cannot see a model's memory, but a collected model must not leave its worker behind.
const forgotten = new FinalizationRegistry<Connection>((connection) => void connection.finish());

/** A loaded, verified model. Its calls run one after another, off the caller's thread. */
export class Model {
  readonly id: string;
  readonly kind: "seq2seq" | "plane";
  readonly task: string;
  readonly sourceScript: string;
  readonly target: string;
  /** The SHA-256 of the model's metadata, which holds the digests of everything else that affects answers. */
  readonly digest: string;
  /** How many forward passes a plane model makes over a text. It is 0 for any other kind. */
  readonly passes: number;
  /** "portable" for plain SIMD, or a name that starts with "relaxed SIMD". */
  readonly instructionSet: string;
  readonly threads: number;
  /** Warnings from loading, such as that the model is withdrawn, or that the cache stood in for its server. */
  readonly warnings: readonly string[];
  readonly #connection: Connection;

  private constructor({ connection, description, warnings }: Loaded) {
    this.id = description.id;
    this.kind = description.kind;
    this.task = description.task;
    this.sourceScript = description.source_script;
    this.target = description.target;
    this.digest = description.digest;
    this.passes = description.passes;
    this.instructionSet = description.instruction_set;
    this.threads = connection.threads;
    this.warnings = warnings;
    this.#connection = connection;
    forgotten.register(this, connection);
  }

  static async load(source: Source, options: LoadOptions = {}): Promise<Model> {
    return new Model(await load(source, options));
  }

  /** Translates a text or an array. An array is decoded as a batch, which is faster than a call for each text. */
  translate(text: string, options?: TranslateOptions): Promise<string>;
  translate(texts: readonly string[], options?: TranslateOptions): Promise<string[]>;
  translate(texts: string | readonly string[], options?: TranslateOptions): Promise<string | string[]>;
  async translate(
    texts: string | readonly string[],
    options: TranslateOptions = {},
  ): Promise<string | string[] | undefined> {
    const { output } = await this.#infer(texts, options, false);
    return typeof texts === "string" ? output[0] : output;
  }

  /** Like `translate`, but also says how sure the model was, and whether anything was cut. */
  answer(text: string, options?: TranslateOptions): Promise<Answer>;
  answer(texts: readonly string[], options?: TranslateOptions): Promise<Answer[]>;
  answer(texts: string | readonly string[], options?: TranslateOptions): Promise<Answer | Answer[]>;
  async answer(
    texts: string | readonly string[],
    options: TranslateOptions = {},
  ): Promise<Answer | Answer[] | undefined> {
    const all = await this.#infer(texts, options, true);
    const answers = all.output.map(
      (output, index): Answer => ({
        output,
        confidence: all.confidence?.[index] ?? 1,
        spans: all.spans?.[index] ?? [],
        nBest: (all.n_best?.[index] ?? []).map(({ log_prob, ...rest }) => ({ ...rest, logProb: log_prob })),
        truncated: all.truncated?.[index] ?? false,
        loops: all.loops?.[index] ?? false,
      }),
    );
    return typeof texts === "string" ? answers[0] : answers;
  }

  /** Frees the model's memory, once the calls that have been made are done. */
  dispose(): Promise<void> {
    return this.#connection.finish();
  }

  async #infer(texts: string | readonly string[], options: TranslateOptions, confidence: boolean): Promise<Inferred> {
    checkOptions(options, [...DECODING_OPTIONS, "onToken", "onMargin", "signal"]);
    checkTexts(texts);
    const { onToken, onMargin, signal } = options;
    const watching: Watching = {
      signal,
      hear: (what, text, value) => (what === "token" ? onToken : onMargin)?.(value, text),
    };
    const json = requestJson(options, { input: texts, confidence });
    const call = { name: "infer", json, hearsTokens: Boolean(onToken), hearsMargins: Boolean(onMargin) } as const;
    const reply = await this.#connection.call<Inferred>(call, watching);
    if (typeof texts !== "string") return reply;
    return Object.fromEntries(Object.entries(reply).map(([key, value]) => [key, [value]])) as unknown as Inferred;
  }
}
