// A zip's bytes in order, from wherever it is, through the cache.
import type { Shelf } from "./cache.js";
import { storedChunks } from "./chunks.js";
import { ForeignZipError, InputError, UsageError } from "./errors.js";
import type { Download } from "./filling.js";
import type { LoadOptions } from "./options.js";

export interface Fetching {
  signal?: AbortSignal | undefined;
  cache?: boolean | undefined;
}

/** The proof of a zip whose digest was right, but that no engine has opened. */
export const NEVER_OPENED = "";

/** What is known of a cached zip that has been verified. */
export interface Note {
  version: string;
  size: number;
  /** What the code that verified the zip returned, which vouches for the same bytes later. */
  proof: string;
  /** The fingerprint of the URL that it last came from. */
  link?: string;
}

export interface Zip {
  /** For errors. */
  name: string;
  /** 0 when unknown. */
  size: number;
  /** The digest that the index gives for these bytes. */
  sha256?: string;
  warnings?: string[];
  /** Is called once the zip has been verified. */
  onVerified?(): Promise<void>;
  /** `onDownloaded` is called with the bytes downloaded so far, which may run ahead of the chunks. */
  read(onDownloaded: (bytes: number) => void): AsyncIterable<Uint8Array>;
  cached?: {
    /** Whether any of the chunks come from an earlier load. */
    isReused: boolean;
    proof: string | undefined;
    keep(proof: string): Promise<void>;
    discard(): Promise<void>;
  };
}

/** The warning for a load that goes on without its server. */
export function usingCache(error: unknown): string {
  return `${error instanceof Error ? error.message : error}. The copy in the cache is used.`;
}

export async function throughCache(
  zip: Omit<Zip, "read">,
  shelf: Shelf<Note>,
  { version, link }: Pick<Note, "version" | "link">,
  download: Download,
): Promise<Zip> {
  const note = await shelf.note();
  const known = note?.version === version ? note.proof : undefined;
  const cached = {
    isReused: await shelf.has(version),
    proof: known,
    keep: async (proof: string): Promise<void> => {
      if (proof !== known || link !== note?.link) await shelf.settle({ version, size: zip.size, proof, link }, version);
    },
    discard: (): Promise<void> => shelf.discard(version, known !== undefined),
  };
  return { ...zip, read: (onDownloaded) => shelf.read(version, download, onDownloaded), cached };
}

export function zipInMemory(source: unknown): Zip {
  if (source instanceof Blob) {
    const name = (source as File).name || "the zip";
    async function* chunks(blob: Blob): AsyncGenerator<Uint8Array> {
      try {
        yield* storedChunks(async () => blob.stream());
      } catch (cause) {
        throw new InputError(`${name}: cannot read it; choose a zip that has not changed or moved since`, { cause });
      }
    }
    return { name, size: source.size, read: () => chunks(source) };
  }
  // A test runner or a frame has an ArrayBuffer class of its own.
  const isBuffer = /ArrayBuffer]$/.test(Object.prototype.toString.call(source));
  if (!isBuffer && !ArrayBuffer.isView(source))
    throw new UsageError("the source must be a URL, a path, an id, bytes or a Blob");
  const bytes = ArrayBuffer.isView(source)
    ? new Uint8Array(source.buffer, source.byteOffset, source.byteLength)
    : new Uint8Array(source as ArrayBuffer);
  async function* chunks(): AsyncGenerator<Uint8Array> {
    for (let at = 0; at < bytes.length; at += 1 << 20) yield bytes.subarray(at, at + (1 << 20));
  }
  return { name: "the zip", size: bytes.length, read: chunks };
}

/** Yields the zip's chunks and reports progress, which never goes back and reaches 1 only at the end. */
export async function* counted(
  zip: Zip,
  { onProgress, signal }: Pick<LoadOptions, "onProgress" | "signal">,
): AsyncGenerator<Uint8Array> {
  let [bytes, told] = [0, 0];
  const tell = (count: number): void => {
    if (count <= told || (zip.size > 0 && count >= zip.size)) return;
    told = count;
    onProgress?.(zip.size && count / zip.size, count);
  };
  for await (const chunk of zip.read(tell)) {
    signal?.throwIfAborted();
    bytes += chunk.length;
    tell(bytes);
    yield chunk;
  }
  onProgress?.(1, bytes);
}

/**
 * Runs `use`, which verifies the zip and returns a proof of that. A zip that it refuses is removed from the cache. If
 * the fault may be the cache's, the zip is downloaded afresh.
 */
export async function withZip<T>(
  find: () => Promise<Zip>,
  use: (zip: Zip) => Promise<[result: T, proof: string]>,
): Promise<T> {
  for (let mayRetry = true; ; mayRetry = false) {
    const zip = await find();
    try {
      const [result, proof] = await use(zip);
      await zip.onVerified?.();
      await zip.cached?.keep(proof);
      return result;
    } catch (error) {
      const isSound = error instanceof ForeignZipError && zip.cached?.proof === NEVER_OPENED;
      if (isSound || !(error instanceof InputError)) throw error;
      await zip.cached?.discard();
      if (!mayRetry || !zip.cached?.isReused) throw error;
    }
  }
}
