// The bytes at a URL, over a network that may break.
import { unlessAborted, whenAborted } from "./abort.js";
import { chunksOf, joined, slice } from "./chunks.js";
import { ImfError, InputError, IoError, reasonOf, UsageError } from "./errors.js";
import { host } from "./host.js";

// The waits between tries. Any byte that arrives starts the list again.
const RETRY_MILLISECONDS = [250, 1000, 3000];
const PATIENCE_MILLISECONDS = 30_000;
const SHORT_PATIENCE_MILLISECONDS = 5000;

export interface Reading {
  signal?: AbortSignal | undefined;
  /** The first byte that is wanted, and the one after the last. */
  from?: number;
  until?: number;
  /** The file's size, if an index gives it. */
  size?: number;
  /** The caller has a copy to fall back on, so the first request gets one short try. */
  hasCopy?: boolean;
  cache?: RequestCache;
  /** Is called with the file's size and headers once the file is reached. The size is 0 when unknown. */
  onFound?(size: number, headers?: Headers): void;
}

/** Names a URL for errors. The query and the password are left out, since they may be secrets. */
export function nameOf(url: URL): string {
  if (url.protocol === "file:") return decodeURIComponent(url.pathname);
  return isRemote(url) ? url.origin + url.pathname : url.href.slice(0, 80);
}

export function isRemote(url: URL): boolean {
  return /^https?:$/.test(url.protocol);
}

/** A browser does not say why a request failed. A no-cors request shows whether CORS was the cause. */
async function isRefusedByCors(url: URL, signal: AbortSignal): Promise<boolean> {
  if (!globalThis.location || !isRemote(url)) return false;
  const asked = fetch(host.route(url), { method: "HEAD", mode: "no-cors", cache: "no-store", signal });
  return asked.then(
    ({ type }) => type === "opaque",
    () => false,
  );
}

/** Throws an ImfError if trying again would not help. */
async function request(
  url: URL,
  { from = 0, until, cache = "no-store" }: Reading,
  signal: AbortSignal,
): Promise<Response> {
  const get = (headers: HeadersInit): Promise<Response> => fetch(host.route(url), { headers, cache, signal });
  if (from > 0 || until !== undefined) {
    // A proxy may ignore a range, refuse it, or fail its preflight.
    const response = await get({ Range: `bytes=${from}-${until === undefined ? "" : until - 1}` }).catch(
      () => undefined,
    );
    if (response?.ok) return response;
    await response?.body?.cancel();
  }
  const response = await get({}).catch(async (error: unknown) => {
    if (signal.aborted || !(await isRefusedByCors(url, signal))) throw error;
    // The network may have come back just in time for the CORS test.
    return get({}).catch((cause: unknown) => {
      if (signal.aborted) throw cause;
      const fix = "it must send Access-Control-Allow-Origin, or else serve the file from the page's own origin";
      throw new IoError(`${nameOf(url)}: its server does not let this page read it (CORS); ${fix}`, { cause });
    });
  });
  if (response.ok) return response;
  if (response.status >= 500 || [408, 429].includes(response.status)) throw new Error(`HTTP ${response.status}`);
  throw new InputError(`${nameOf(url)}: answered HTTP ${response.status}; check the address`);
}

/** Detects a network's sign-in page, or a single-page app's fallback. Some servers label every file as HTML. */
function isWebPage({ status, headers }: Response, start: Uint8Array): boolean {
  const isLabelled = status === 200 && /html/.test(headers.get("Content-Type") ?? "");
  return isLabelled && /^\s*</.test(new TextDecoder().decode(start.subarray(0, 1024)));
}

/** A broken body may end as if it were whole: in Firefox, and wherever no length was sent. */
function leastBytes({ status }: Response, length: number, { from = 0, size }: Reading): number {
  if (size && status === 206) return size - from;
  if (size && [0, size].includes(length)) return size;
  // The length is that of the compressed body, which may be a little longer.
  return 0.99 * length - 1024;
}

/** One request, which is given up if nothing comes for `patience` milliseconds. */
async function* attempt(url: URL, reading: Reading, patience: number): AsyncGenerator<Uint8Array> {
  const controller = new AbortController();
  const stopListening = whenAborted(reading.signal, () => controller.abort());
  const patiently = <T>(promise: Promise<T>): Promise<T> => {
    const timer = setTimeout(() => controller.abort(new Error(`nothing came for ${patience / 1000} s`)), patience);
    return unlessAborted(promise, controller.signal).finally(() => clearTimeout(timer));
  };
  async function* body(response: Response, length: number): AsyncGenerator<Uint8Array> {
    let received = 0;
    for (const chunks = chunksOf(response.body); ; ) {
      const { value } = await patiently(chunks.next());
      if (!value) break;
      if (received === 0 && isWebPage(response, value))
        throw new InputError(`${nameOf(url)}: its server sent a web page; check the address`);
      received += value.length;
      yield value;
    }
    if (received < leastBytes(response, length, reading)) throw new Error("the connection closed early");
  }
  try {
    const response = await patiently(request(url, reading, controller.signal));
    const { from = 0, until = Infinity } = reading;
    const start = response.status === 206 ? from : 0;
    const length = Number(response.headers.get("Content-Length"));
    reading.onFound?.(start + length, response.headers);
    yield* slice(body(response, length), from - start, until - start);
  } finally {
    stopListening();
    controller.abort();
  }
}

/** Yields the bytes at the URL. A download that breaks resumes where it stopped. */
export async function* read(url: URL, reading: Reading): AsyncGenerator<Uint8Array> {
  let { from = 0, hasCopy } = reading;
  if (url.protocol === "file:") {
    const { size, chunks } = await host.openFile(url);
    reading.onFound?.(size);
    return yield* slice(chunks, from, reading.until);
  }
  if (url.username || url.password)
    throw new UsageError(`${nameOf(url)}: fetch takes no name or password in a URL; fetch the zip, and pass its Blob`);
  for (let failures = 0; ; ++failures) {
    try {
      const patience = hasCopy ? SHORT_PATIENCE_MILLISECONDS : PATIENCE_MILLISECONDS;
      for await (const chunk of attempt(url, { ...reading, from }, patience)) {
        [from, failures, hasCopy] = [from + chunk.length, 0, false];
        yield chunk;
      }
      return;
    } catch (cause) {
      reading.signal?.throwIfAborted();
      if (cause instanceof ImfError) throw cause;
      const wait = RETRY_MILLISECONDS[failures];
      if (wait === undefined || hasCopy || !isRemote(url)) {
        const what = from > 0 ? `the download broke off after ${from} bytes` : "cannot reach it";
        throw new IoError(`${nameOf(url)}: ${what} (${reasonOf(cause)}); check the connection, and try again`, {
          cause,
        });
      }
      await unlessAborted(new Promise((resolve) => setTimeout(resolve, wait)), reading.signal);
    }
  }
}

export async function readAll(url: URL, limit: number, reading: Reading): Promise<Uint8Array<ArrayBuffer>> {
  const bytes = await joined(slice(read(url, reading), 0, limit + 1));
  if (bytes.length <= limit) return bytes;
  throw new InputError(`${nameOf(url)}: passes the limit of ${limit} bytes; check that it is the right file`);
}
