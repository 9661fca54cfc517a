// From a model's id to its entry in an index.
import { Shelf } from "./cache.js";
import type { Connection } from "./connection.js";
import { InputError } from "./errors.js";
import { host } from "./host.js";
import { isRemote, nameOf, readAll } from "./transport.js";
import { type Fetching, usingCache } from "./zips.js";

const MOST_INDEX_BYTES = 4 << 20;

/** An index entry, as `imf_find_model` returns it. A size is 0 when unknown. */
interface Entry {
  id: string;
  sha256: string;
  size: number;
  parts: { url: string; size: number }[];
  native_prefix?: { size: number; sha256: string };
  warning?: string;
}

export interface Found {
  entry: Entry;
  warnings: string[];
  /** Caches the entry for offline use. Doing so before its zip is cached would hide an older zip that is cached. */
  remember?(): Promise<void>;
}

/** When an index is given, any bare name that does not end in .zip counts as an id, perhaps a mistyped one. */
export function looksLikeId(source: string, hasIndex: boolean): boolean {
  const form = hasIndex ? /^[\w.-]+(?<!\.zip)$/i : /^[a-z0-9]+(-[a-z0-9]+)*-\d+\.\d+(-[a-z0-9]+)*$/;
  return source.length < 256 && form.test(source) && !host.isFile(source);
}

/** The variables are those that the other front ends read. */
export function indexFromEnvironment(): string | undefined {
  return ["SECRYST_INDEX", "INTERSCRIPT_ML_INDEX", "INTERSCRIPT_INDEX"].map(host.environment).find(Boolean);
}

/** The format's runtimes take the path of a file URL as it is. A relative URL is resolved against the index. */
export function partUrl(url: string, index: URL): URL {
  const file = /^file:\/\/(.*)/.exec(url)?.[1];
  if (file !== undefined && host.isFile(file)) return host.locate(file);
  try {
    return new URL(url, index);
  } catch (cause) {
    throw new InputError(`${nameOf(index)}: ${url} is not a URL; fix the index`, { cause });
  }
}

async function digestFile(index: URL, signal: AbortSignal | undefined, hasCopy: boolean): Promise<string> {
  const url = new URL(index);
  url.pathname += ".sha256";
  try {
    return new TextDecoder().decode(await readAll(url, MOST_INDEX_BYTES, { signal, hasCopy }));
  } catch (cause) {
    if (!(cause instanceof InputError)) throw cause;
    const fix = "publish the one that imf index writes";
    throw new InputError(
      `${nameOf(index)}: has no .sha256 file beside it that can be read, so it cannot be verified; ${fix}`,
      {
        cause,
      },
    );
  }
}

function warningsOf({ warning }: Entry): string[] {
  return warning ? [warning] : [];
}

/** Looks up the id. While the index is unreachable, the cached entry is used. */
export async function findEntry(
  connection: Connection,
  id: string,
  index: URL,
  { signal, cache }: Fetching,
): Promise<Found> {
  const name = nameOf(index);
  const shelf = cache !== false && isRemote(index) ? await Shelf.open<Entry>(`${index} ${id}`, name) : undefined;
  const known = await shelf?.note();
  const hasCopy = known !== undefined;
  let bytes: Uint8Array;
  let sha256: string | undefined;
  try {
    bytes = await readAll(index, MOST_INDEX_BYTES, { signal, hasCopy });
    if (isRemote(index)) sha256 = await digestFile(index, signal, hasCopy);
  } catch (error) {
    if (!known || signal?.aborted) throw error;
    return { entry: known, warnings: [usingCache(error), ...warningsOf(known)] };
  }
  const entry = await connection.call<Entry>(
    { name: "find", json: JSON.stringify({ id, name, sha256 }), index: bytes },
    { signal },
  );
  const remember = async (): Promise<void> => {
    if (JSON.stringify(entry) !== JSON.stringify(known)) await shelf?.settle(entry, "");
  };
  return { entry, warnings: warningsOf(entry), remember };
}
