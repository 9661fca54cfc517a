// The calls of `interscript/ml`, with its defaults, on imf's engine.

import { zipById } from "./by-id.js";
import { indexFromEnvironment } from "./catalog.js";
import { joined } from "./chunks.js";
import { Connection } from "./connection.js";
import { sha256 } from "./digests.js";
import { InputError, IoError, UsageError } from "./errors.js";
import { host } from "./host.js";
import { Model, type TranslateOptions } from "./model.js";
import { checkOptions, type LoadOptions, type Source } from "./options.js";
import { counted, NEVER_OPENED, withZip, type Zip } from "./zips.js";

export { CacheFullError, ForeignZipError, ImfError, InputError, IoError, UsageError } from "./errors.js";

const DEFAULT_INDEX = "https://github.com/interscript/interscript-models/releases/download/index-v12/models-index.yaml";
const WINDOW_BYTES = 1400;
// The engine takes at most this many bytes at once.
const MOST_BYTES = 4096;

export type ResolveOptions = Pick<LoadOptions, "onProgress" | "signal" | "cache">;

export interface ResolvedZip {
  /** The zip, or as much of its start as this engine needs. */
  bytes: Uint8Array;
  /** This is never set, since the cache holds a zip in pieces. */
  path?: string;
  /** The same warnings as in `Model.warnings`. */
  warnings: string[];
}

export interface DecodeOptions {
  /** Gives the model the text untouched, and applies no loop guard. */
  raw?: boolean;
  /** Is called with each token id except the end token. `step` counts from 0 in each window. */
  onToken?: (id: number, step: number) => void;
  /** Is called for the same tokens as `onToken`, with the best logit minus the second best. */
  onConfidence?: (gap: number, step: number) => void;
}

function indexOr(given: string | undefined): string {
  return given ?? indexFromEnvironment() ?? DEFAULT_INDEX;
}

async function verifiedBytes(zip: Zip, options: ResolveOptions): Promise<Uint8Array> {
  const bytes = await joined(counted(zip, options), zip.size).catch((cause: unknown) => {
    if (!(cause instanceof RangeError)) throw cause;
    throw new IoError(`${zip.name}: out of memory; use IMFModel.load, which keeps no copy of the zip`, { cause });
  });
  const actual = await sha256(bytes);
  if (actual === zip.sha256) return bytes;
  throw new InputError(
    `${zip.name}: has sha256 ${actual}, but should have ${zip.sha256}; check the index, or publish the zip again`,
  );
}

/** Downloads and verifies any exporter's zip, or takes it from the cache. */
async function resolve(id: string, indexUrl?: string, options: ResolveOptions = {}): Promise<ResolvedZip> {
  checkOptions(options, ["onProgress", "signal", "cache"]);
  if (!crypto.subtle) throw new UsageError("resolve needs WebCrypto; serve the page over HTTPS, or use IMFModel.load");
  const index = host.locate(indexOr(indexUrl));
  const find = async (): Promise<Zip> => {
    const connection = await Connection.start(1, options.signal);
    return zipById(connection, id, index, options).finally(() => connection.end());
  };
  return withZip(find, async (zip) => [
    { bytes: await verifiedBytes(zip, options), warnings: zip.warnings ?? [] },
    zip.cached?.proof ?? NEVER_OPENED,
  ]);
}

async function loadKind(kind: Model["kind"], source: Source, options?: LoadOptions): Promise<Model> {
  const model = await Model.load(source, options);
  if (model.kind === kind) return model;
  await model.dispose();
  throw new InputError(
    `${model.id}: is a ${model.kind} model; open it with ${kind === "plane" ? "IMFModel" : "PlaneModel"}`,
  );
}

/** Interscript's encoder reads half of a surrogate pair as U+FFFD. */
function wellFormed(text: string): string {
  return text.replace(/\p{Cs}/gu, "\ufffd");
}

/** Takes off Arabic's vowel and Quranic marks, and spells out the ligatures of lam and alef. */
function bare(text: string): string {
  return text
    .replace(/[\u064b-\u065f\u0670\u06d6-\u06ed]/g, "")
    .replace(/[\ufef5-\ufefc]/g, (one) => one.normalize("NFKC"));
}

function sizeOf(text: string): number {
  return new TextEncoder().encode(text).length;
}

/** Splits a text that is too long into runs of words. Each word's size counts one space after it. */
function windowsOf(text: string): string[] {
  if (sizeOf(text) <= WINDOW_BYTES) return [text];
  const windows: string[][] = [];
  let room = 0;
  for (const word of text.match(/\S+/g) ?? []) {
    room -= sizeOf(word) + 1;
    if (room < 0) {
      windows.push([]);
      room = WINDOW_BYTES - sizeOf(word) - 1;
    }
    windows.at(-1)?.push(word);
  }
  return windows.length > 1 ? windows.map((words) => words.join(" ")) : [text];
}

/** Passes each value on with its place in its own window. */
function withSteps(listener: DecodeOptions["onToken"]): TranslateOptions["onToken"] {
  let [current, step] = [0, 0];
  return (
    listener &&
    ((value, window): void => {
      if (window !== current) [current, step] = [window, 0];
      listener(value, step++);
    })
  );
}

class IMFModel {
  readonly id: string;
  readonly warnings: readonly string[];
  readonly #model: Model;

  private constructor(model: Model) {
    this.id = model.id;
    this.warnings = model.warnings;
    this.#model = model;
  }

  /** Throws ForeignZipError for another exporter's zip, and leaves the bytes as they are. */
  static async fromZipBytes(bytes: Uint8Array): Promise<IMFModel> {
    return new IMFModel(await loadKind("seq2seq", bytes));
  }

  /** Streams the zip into the engine, and so takes half the memory of `resolve` and `fromZipBytes`. */
  static async load(source: Source, indexUrl?: string, options?: ResolveOptions): Promise<IMFModel> {
    return new IMFModel(await loadKind("seq2seq", source, { ...options, index: indexOr(indexUrl) }));
  }

  async translate(
    text: string,
    maxLen = 256,
    { raw = false, onToken, onConfidence }: DecodeOptions = {},
  ): Promise<string> {
    const windows = raw ? [wellFormed(text)] : windowsOf(bare(wellFormed(text)));
    const watching = { onToken: withSteps(onToken), onMargin: withSteps(onConfidence) };
    const window = windows.some((one) => sizeOf(one) > MOST_BYTES) ? MOST_BYTES : undefined;
    const options = { raw: true, maxLen, window, loopGuard: !raw, ...watching };
    return (await this.#model.translate(windows, options)).join(" ");
  }

  dispose(): Promise<void> {
    return this.#model.dispose();
  }
}

export type { IMFModel };
export const imf = { resolve, IMFModel };
export declare namespace imf {
  type IMFModel = Awaited<ReturnType<typeof IMFModel.load>>;
}

export class PlaneModel {
  readonly kind = "plane";
  readonly kPasses: number;
  readonly #model: Model;

  private constructor(model: Model) {
    this.kPasses = model.passes;
    this.#model = model;
  }

  /** Throws ForeignZipError for another exporter's zip, and leaves the bytes as they are. */
  static async fromZip(bytes: Uint8Array): Promise<PlaneModel> {
    return new PlaneModel(await loadKind("plane", bytes));
  }

  async transform(
    text: string,
    { preserveDiacritics = false }: { preserveDiacritics?: boolean } = {},
  ): Promise<string> {
    return this.#model.translate(wellFormed(text), { raw: true, window: WINDOW_BYTES, keepMarks: preserveDiacritics });
  }

  dispose(): Promise<void> {
    return this.#model.dispose();
  }
}
