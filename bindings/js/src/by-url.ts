// A zip at a URL or a path.
import { Shelf } from "./cache.js";
import { fingerprint } from "./digests.js";
import { isRemote, nameOf, read } from "./transport.js";
import { type Fetching, type Note, throughCache, usingCache, type Zip } from "./zips.js";

// This many bytes at the start of a zip hold its first member's name and CRC.
const HEAD_BYTES = 64;

/**
 * With no digest to go by, the server is asked for the zip's start, which shows whether the cached
 * copy is still the same. While the server is out of reach, that copy is used.
 */
export async function zipAt(url: URL, { signal, cache }: Fetching): Promise<Zip> {
  const name = nameOf(url);
  // A query after a zip's name is usually a signature, and a new signature must not add a copy to the cache.
  const key = name.endsWith(".zip") ? name : url.href;
  const shelf = cache !== false && isRemote(url) ? await Shelf.open<Note>(key, name) : undefined;
  const link = shelf && (await fingerprint(url.href));
  const note = await shelf?.note().then((found) => (found?.link === link ? found : undefined));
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
    return throughCache({ name, size: note.size, warnings: [usingCache(error)] }, shelf, note, resume);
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

  // The metadata's CRC covers every digest, so a new date after each deploy does not cause a download.
  const start = String.fromCharCode(...head.subarray(0, HEAD_BYTES));
  const version = await fingerprint([start, size, start.includes("metadata.yaml") || stamps]);
  let answered: AsyncIterable<Uint8Array> | undefined = all();
  if (await shelf.has(version)) {
    answered = undefined;
    await rest.return(undefined);
  }
  return throughCache({ name, size }, shelf, { version, link }, (from) => {
    const chunks = answered && from === 0 ? answered : resume(from);
    answered = undefined;
    return chunks;
  });
}
