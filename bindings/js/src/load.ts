// From any source to an engine that holds its model.
import { whenAborted } from "./abort.js";
import { zipById } from "./by-id.js";
import { zipAt } from "./by-url.js";
import { indexFromEnvironment, looksLikeId } from "./catalog.js";
import { Connection } from "./connection.js";
import { InputError, UsageError } from "./errors.js";
import { host } from "./host.js";
import { checkOptions, type LoadOptions, requestJson, type Source } from "./options.js";
import { counted, withZip, type Zip, zipInMemory } from "./zips.js";

/** A model's description, as `imf_describe` returns it. */
export interface Description {
  id: string;
  kind: "seq2seq" | "plane";
  task: string;
  source_script: string;
  target: string;
  digest: string;
  passes: number;
  instruction_set: string;
}

export interface Loaded {
  connection: Connection;
  description: Description;
  warnings: string[];
}

// More threads would mostly land on a phone's slow cores, or on hyperthreads of the same cores.
const USUAL_THREADS = 4;

function threadCount(wanted: number): number {
  if (!Number.isInteger(wanted) || wanted < 0) throw new UsageError('"threads" must be a whole number, or 0 for all');
  return Math.min(wanted || Infinity, host.cpus());
}

async function open(
  connection: Connection,
  zip: Zip,
  options: LoadOptions,
  attempt: AbortController,
): Promise<Description> {
  // The model's digest covers all that the engine reads. If it is known, hashing the zip again adds nothing.
  const known = zip.cached?.proof;
  const keys = {
    lexicon: options.lexicon,
    threads: connection.threads,
    name: zip.name,
    sha256: known ? undefined : zip.sha256,
  };
  const opening = connection.call<Description>(
    { name: "open", json: requestJson({}, keys) },
    { signal: attempt.signal },
  );
  const feeding = connection.feed(counted(zip, options));
  try {
    const [description] = await Promise.all([opening, feeding]);
    if (known && description.digest !== known)
      throw new InputError(`${zip.name}: is not the zip that was cached; load it again`);
    return description;
  } catch (error) {
    connection.end();
    attempt.abort();
    // A piece that is still being written would outlive the cache's cleaning.
    await feeding.catch(() => {});
    throw error;
  }
}

export async function load(source: Source, options: LoadOptions): Promise<Loaded> {
  checkOptions(options, ["index", "onProgress", "signal", "threads", "lexicon", "cache"]);
  const threads = threadCount(options.threads ?? USUAL_THREADS);
  const isId = typeof source === "string" && looksLikeId(source, Boolean(options.index));
  const index = options.index ?? indexFromEnvironment();
  if (isId && !index) throw new UsageError(`${source}: is the id of a model, so give its "index" too`);
  if (source === "") throw new UsageError("the source is empty; give a URL, a path or an id");

  // Each try has an engine of its own, and a signal that stops its download when it ends.
  let connection: Connection | undefined;
  let attempt = new AbortController();
  const stopListening = whenAborted(options.signal, () => attempt.abort(options.signal?.reason));
  const find = async (): Promise<Zip> => {
    options.signal?.throwIfAborted();
    attempt = new AbortController();
    const fetching = { signal: attempt.signal, cache: options.cache };
    connection = await Connection.start(threads, attempt.signal);
    if (typeof source !== "string" && !(source instanceof URL)) return zipInMemory(source);
    if (!isId) return zipAt(host.locate(String(source)), fetching);
    return zipById(connection, source, host.locate(String(index)), fetching);
  };
  try {
    const loaded = await withZip<Loaded>(find, async (zip) => {
      const own = connection as Connection;
      const description = await open(own, zip, options, attempt);
      return [{ connection: own, description, warnings: zip.warnings ?? [] }, description.digest];
    });
    options.signal?.throwIfAborted();
    return loaded;
  } catch (error) {
    connection?.end();
    attempt.abort();
    throw error;
  } finally {
    stopListening();
  }
}
