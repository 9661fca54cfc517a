// Bytes that come in chunks. A chunk is valid only until the next is asked for.

const CHUNK_BYTES = 1 << 18;

// The last stream's buffer is kept for the next stream, since a cached zip is read as many short streams.
let spare: ArrayBuffer | undefined;

/**
 * Reads into one buffer where the browser can. A buffer for each chunk would be garbage that
 * Chromium lets grow by hundreds of megabytes.
 */
export async function* chunksOf(stream: ReadableStream<Uint8Array> | null): AsyncGenerator<Uint8Array> {
  if (!stream) return;
  let reader: ReadableStreamBYOBReader | ReadableStreamDefaultReader<Uint8Array>;
  try {
    reader = stream.getReader({ mode: "byob" });
  } catch {
    reader = stream.getReader();
  }
  let buffer = spare ?? new ArrayBuffer(CHUNK_BYTES);
  spare = undefined;
  try {
    for (;;) {
      // A read takes the buffer away, and gives it back in its result. The other kind of reader ignores it.
      const { done, value } = await reader.read(new Uint8Array(buffer));
      if (value && buffer.byteLength === 0) buffer = value.buffer as ArrayBuffer;
      if (done) return;
      yield value;
    }
  } finally {
    if (buffer.byteLength > 0) spare = buffer;
    reader.cancel().catch(() => {});
  }
}

/**
 * The bytes of a Blob or of a cached response. About one time in 500, Chromium never answers a read
 * of one, so a stream that stalls is opened again.
 */
export async function* storedChunks(
  open: () => Promise<ReadableStream<Uint8Array> | null>,
): AsyncGenerator<Uint8Array> {
  for (let given = 0, milliseconds = 1000; ; milliseconds *= 2) {
    const chunks = slice(chunksOf(await open()), given);
    const nextInTime = (): Promise<IteratorResult<Uint8Array> | undefined> =>
      new Promise((resolve, reject) => {
        const timer = setTimeout(resolve, milliseconds);
        chunks
          .next()
          .then(resolve, reject)
          .finally(() => clearTimeout(timer));
      });
    try {
      for (let next = await nextInTime(); next; next = await nextInTime()) {
        if (next.done) return;
        given += next.value.length;
        yield next.value;
      }
    } finally {
      chunks.return(undefined).catch(() => {});
    }
  }
}

/** Bytes `from` to `until` of the chunks. */
export async function* slice(
  chunks: AsyncIterable<Uint8Array>,
  from: number,
  until = Infinity,
): AsyncGenerator<Uint8Array> {
  let at = 0;
  for await (const chunk of chunks) {
    if (at + chunk.length > from) yield chunk.subarray(Math.max(from - at, 0), until - at);
    at += chunk.length;
    if (at >= until) return;
  }
}

/** `size` is what to expect, or 0. */
export async function joined(chunks: AsyncIterable<Uint8Array>, size = 0): Promise<Uint8Array<ArrayBuffer>> {
  let all = new Uint8Array(size);
  let length = 0;
  for await (const chunk of chunks) {
    if (length + chunk.length > all.length) {
      const old = all;
      all = new Uint8Array(2 * length + chunk.length);
      all.set(old);
    }
    all.set(chunk, length);
    length += chunk.length;
  }
  return length < all.length ? all.slice(0, length) : all;
}
