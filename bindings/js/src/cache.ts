// Downloads are cached in pieces, so that a later load resumes where this one stopped.
import { joined } from "./chunks.js";
import { fingerprint } from "./digests.js";
import { CacheFullError, InputError } from "./errors.js";
import { type Download, Filling, PIECE_BYTES } from "./filling.js";
import { host, type Store } from "./host.js";

// Node's folder may be one that holds other files too.
const OWN_NAME = /^[0-9a-f]{32}-(note|[0-9a-f]{32}-\d+)(\.[0-9a-f-]{36})?$/;

function isFull(error: unknown): boolean {
  const { name, code } = error as { name?: unknown; code?: unknown };
  return name === "QuotaExceededError" || code === "ENOSPC" || code === "EDQUOT";
}

async function remove(store: Store, isUnwanted: (name: string) => boolean): Promise<void> {
  const names = (await store.names()).filter((name) => OWN_NAME.test(name) && isUnwanted(name));
  await Promise.all(names.map((name) => store.delete(name)));
}

/** Removes every zip and index that has been downloaded. */
export async function clearCache(): Promise<void> {
  const store = await host.openStore().catch(() => undefined);
  if (store) await remove(store, () => true);
}

/**
 * The cache's place for one model or one index: a note, and the pieces of any versions of its zip. An unreadable entry
 * counts as absent, and a cache that cannot be written is still read.
 */
export class Shelf<Note> {
  readonly #store: Store;
  readonly #prefix: string;
  readonly #label: string;

  private constructor(store: Store, prefix: string, label: string) {
    this.#store = store;
    this.#prefix = prefix;
    this.#label = label;
  }

  /** Undefined where there is no cache. `label` is for errors. */
  static async open<Note>(key: string, label: string): Promise<Shelf<Note> | undefined> {
    const store = await host.openStore().catch(() => undefined);
    return store && new Shelf(store, `${await fingerprint(key)}-`, label);
  }

  async note(): Promise<Note | undefined> {
    try {
      const chunks = await this.#get("note");
      return chunks && JSON.parse(new TextDecoder().decode(await joined(chunks)));
    } catch {
      return undefined;
    }
  }

  /** Writes the note, and removes the pieces of every other version. */
  async settle(note: Note, version: string): Promise<void> {
    await this.#put("note", new TextEncoder().encode(JSON.stringify(note)));
    await this.#remove((name) => name !== "note" && !name.startsWith(version));
  }

  discard(version: string, withNote: boolean): Promise<void> {
    return this.#remove((name) => (name === "note" ? withNote : name.startsWith(version)));
  }

  /** Whether the cache holds at least the start of this version. */
  async has(version: string): Promise<boolean> {
    const names = await this.#store.names().catch((): string[] => []);
    return names.includes(`${this.#prefix}${version}-0`);
  }

  /**
   * Yields the pieces, and downloads those that are not cached. The download runs ahead of a slow reader, since a
   * browser would otherwise hold the backlog in memory.
   */
  async *read(version: string, download: Download, onDownloaded: (bytes: number) => void): AsyncGenerator<Uint8Array> {
    const name = (index: number): string => `${version}-${index}`;
    let filling: Filling | undefined;
    try {
      for (let index = 0, size = PIECE_BYTES; size === PIECE_BYTES; ++index) {
        let piece = await this.#get(name(index));
        if (!piece) {
          filling ??= new Filling(index, download, (at, bytes) => this.#put(name(at), bytes), onDownloaded);
          await filling.passed(index);
          piece = await this.#get(name(index));
        }
        if (!piece) {
          await filling?.stop();
          return yield* download(index * PIECE_BYTES);
        }
        size = yield* this.#measured(piece);
      }
    } finally {
      await filling?.stop();
    }
  }

  async *#measured(piece: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array, number> {
    let size = 0;
    try {
      for await (const chunk of piece) {
        size += chunk.length;
        yield chunk;
      }
    } catch (cause) {
      throw new InputError(`${this.#label}: its copy in the cache cannot be read; load it again`, { cause });
    }
    return size;
  }

  #get(name: string): Promise<AsyncIterable<Uint8Array> | undefined> {
    return this.#store.get(this.#prefix + name).catch(() => undefined);
  }

  async #put(name: string, bytes: Uint8Array): Promise<void> {
    try {
      await this.#store.put(this.#prefix + name, bytes);
    } catch (cause) {
      if (!isFull(cause)) return;
      // The cached pieces of this zip, and of any older version, would only take space from other models.
      await this.#remove(() => true);
      const fix = 'free some space or call clearCache(), or load with "cache": false';
      throw new CacheFullError(`${this.#label}: the cache is full; ${fix}`, { cause });
    }
  }

  async #remove(isUnwanted: (name: string) => boolean): Promise<void> {
    const prefix = this.#prefix;
    await remove(this.#store, (name) => name.startsWith(prefix) && isUnwanted(name.slice(prefix.length))).catch(
      () => {},
    );
  }
}
