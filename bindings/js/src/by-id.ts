// The zip of a model in an index.
import { Shelf } from "./cache.js";
import { findEntry, partUrl } from "./catalog.js";
import { slice } from "./chunks.js";
import type { Connection } from "./connection.js";
import { fingerprint } from "./digests.js";
import { isRemote, nameOf, read } from "./transport.js";
import { type Fetching, type Note, throughCache, type Zip } from "./zips.js";

/** Returns the model's zip, or only its start if the index says that the engine needs no more. */
export async function zipById(connection: Connection, id: string, index: URL, fetching: Fetching): Promise<Zip> {
  const { signal, cache } = fetching;
  const { entry, warnings, remember } = await findEntry(connection, id, index, fetching);
  const parts = entry.parts.map(({ url, size }) => ({ url: partUrl(url, index), size }));
  const { size, sha256 } = entry.native_prefix ?? entry;
  const until = entry.native_prefix?.size ?? Infinity;
  async function* whole(): AsyncGenerator<Uint8Array> {
    for (const { url, size } of parts) yield* read(url, { signal, size });
  }
  async function* download(from: number): AsyncGenerator<Uint8Array> {
    if (parts.length > 1 && parts.some((part) => part.size === 0)) return yield* slice(whole(), from, until);
    let start = 0;
    for (const { url, size } of parts) {
      const end = parts.length > 1 ? start + size : Infinity;
      if (from < end && start < until && from < until) {
        yield* read(url, {
          signal,
          size,
          from: Math.max(from - start, 0),
          ...(until < end && { until: until - start }),
        });
      }
      start = end;
    }
  }
  const name = parts.map(({ url }) => nameOf(url)).join(", ");
  const shelf =
    cache !== false && parts.some(({ url }) => isRemote(url)) ? await Shelf.open<Note>(entry.id, name) : undefined;
  const zip = { name, size, sha256, warnings, onVerified: remember };
  if (!shelf) return { ...zip, read: () => download(0) };
  return throughCache(zip, shelf, { version: await fingerprint([entry.sha256, sha256]) }, download);
}
