// A zip's bytes in order, from wherever it is, through the cache.
import { Shelf } from "./cache.js";
import { type Entry, type Fetching, partUrl } from "./catalog.js";
import { chunksOf, slice } from "./chunks.js";
import { fingerprint } from "./digests.js";
import { ForeignZipError, InputError, UsageError } from "./errors.js";
import type { Download } from "./filling.js";
import { isRemote, nameOf, read } from "./transport.js";

// So much of a zip holds its first member's name and CRC.
const HEAD_BYTES = 64;

/** What is known of a cached zip that has been verified. */
interface Note {
  version: string;
  size: number;
  /** What the zip's user found, which vouches for the same bytes later. */
  proof: string;
}

export interface Zip {
  /** For errors. */
  name: string;
  /** 0 when unknown. */
  size: number;
  /** What the index says of these bytes. */
  sha256?: string;
  /** `onDownloaded` hears how far a download has run ahead of the chunks. */
  read(onDownloaded: (bytes: number) => void): AsyncIterable<Uint8Array>;
  cached?: {
    /** Whether any of the chunks come from an earlier load. */
    isReused: boolean;
    proof: string | undefined;
    keep(proof: string): Promise<void>;
    discard(): Promise<void>;
  };
}

async function throughCache(
  zip: Omit<Zip, "read">,
  shelf: Shelf<Note>,
  version: string,
  download: Download,
): Promise<Zip> {
  const note = await shelf.note();
  const known = note?.version === version ? note.proof : undefined;
  const cached = {
    isReused: await shelf.has(version),
    proof: known,
    keep: async (proof: string): Promise<void> => {
      if (proof !== known) await shelf.settle({ version, size: zip.size, proof }, version);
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
        yield* chunksOf(blob.stream());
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

/** Only the start of it, if the index says that the engine needs no more. */
export async function zipOfEntry(entry: Entry, index: URL, { signal, cache }: Fetching): Promise<Zip> {
  const parts = entry.parts.map(({ url, size }) => ({ url: partUrl(url, index), size }));
  const { size, sha256 } = entry.native_prefix ?? entry;
  const until = entry.native_prefix?.size ?? Infinity;
  async function* whole(): AsyncGenerator<Uint8Array> {
    for (const { url } of parts) yield* read(url, { signal });
  }
  async function* download(from: number): AsyncGenerator<Uint8Array> {
    if (parts.length > 1 && parts.some((part) => part.size === 0)) return yield* slice(whole(), from, until);
    let start = 0;
    for (const { url, size } of parts) {
      const end = parts.length > 1 ? start + size : Infinity;
      if (from < end && start < until && from < until) {
        yield* read(url, { signal, from: Math.max(from - start, 0), ...(until < end && { until: until - start }) });
      }
      start = end;
    }
  }
  const name = parts.map(({ url }) => nameOf(url)).join(", ");
  const shelf =
    cache !== false && parts.some(({ url }) => isRemote(url)) ? await Shelf.open<Note>(entry.id, name) : undefined;
  if (!shelf) return { name, size, sha256, read: () => download(0) };
  return throughCache({ name, size, sha256 }, shelf, await fingerprint([entry.sha256, sha256]), download);
}

/**
 * With no digest to go by, the server is asked for the zip's start, which shows whether the cached
 * copy is still the same. While the server is out of reach, that copy is used.
 */
export async function zipAt(url: URL, { signal, cache }: Fetching): Promise<Zip> {
  const name = nameOf(url);
  const shelf = cache !== false && isRemote(url) ? await Shelf.open<Note>(url.href, name) : undefined;
  const note = await shelf?.note();
  const resume = (from: number): AsyncIterable<Uint8Array> => read(url, { signal, from });
  let size = 0;
  let stamps: unknown[] = [];
  const onFound = (found: number, headers?: Headers): void => {
    size ||= found;
    stamps = [headers?.get("ETag"), headers?.get("Last-Modified")];
  };
  const rest = read(url, { signal, hasCopy: note !== undefined, onFound });
  let head = new Uint8Array();
  try {
    while (head.length < HEAD_BYTES) {
      const { value } = await rest.next();
      if (!value) break;
      const longer = new Uint8Array(head.length + value.length);
      longer.set(head);
      longer.set(value, head.length);
      head = longer;
    }
  } catch (error) {
    if (!shelf || !note || signal?.aborted) throw error;
    return throughCache({ name, size: note.size }, shelf, note.version, resume);
  }
  async function* all(): AsyncGenerator<Uint8Array> {
    try {
      yield head;
      yield* rest;
    } finally {
      await rest.return(undefined);
    }
  }
  if (!shelf) return { name, size, read: all };

  // The metadata's CRC covers every digest, so a host that gives each deploy a new date costs no download.
  const start = String.fromCharCode(...head.subarray(0, HEAD_BYTES));
  const version = await fingerprint([start, size, start.includes("metadata.yaml") || stamps]);
  let answered: AsyncIterable<Uint8Array> | undefined = all();
  if (await shelf.has(version)) {
    answered = undefined;
    await rest.return(undefined);
  }
  return throughCache({ name, size }, shelf, version, (from) => {
    const chunks = answered && from === 0 ? answered : resume(from);
    answered = undefined;
    return chunks;
  });
}

/** Its progress never goes back, and reaches a fraction of 1 only at the end. */
export async function* counted(
  zip: Zip,
  onProgress?: (fraction: number, bytes: number) => void,
): AsyncGenerator<Uint8Array> {
  let [bytes, told] = [0, 0];
  const tell = (count: number): void => {
    if (count <= told || (zip.size > 0 && count >= zip.size)) return;
    told = count;
    onProgress?.(zip.size && count / zip.size, count);
  };
  for await (const chunk of zip.read(tell)) {
    bytes += chunk.length;
    tell(bytes);
    yield chunk;
  }
  onProgress?.(1, bytes);
}

/**
 * Runs `use`, which verifies the zip and gives a proof of that. Whatever it refuses leaves the cache.
 * If the fault may be the cache's, the zip is downloaded afresh.
 */
export async function withZip<T>(
  find: () => Promise<Zip>,
  use: (zip: Zip) => Promise<[result: T, proof: string]>,
): Promise<T> {
  for (let mayRetry = true; ; mayRetry = false) {
    const zip = await find();
    try {
      const [result, proof] = await use(zip);
      await zip.cached?.keep(proof);
      return result;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      await zip.cached?.discard();
      if (!mayRetry || !zip.cached?.isReused || error instanceof ForeignZipError) throw error;
    }
  }
}
