// A download that is cut into pieces for the cache, at its own pace.

/** A shorter piece, which may be empty, is the last. */
export const PIECE_BYTES = 2 << 20;

/** A zip's bytes from this offset on. */
export type Download = (from: number) => AsyncIterable<Uint8Array>;

export class Filling {
  readonly #done: Promise<void>;
  #next: number;
  #isOver = false;
  #onPiece = (): void => {};

  constructor(
    first: number,
    download: Download,
    put: (index: number, piece: Uint8Array) => Promise<void>,
    onBytes: (bytes: number) => void,
  ) {
    this.#next = first;
    const keep = async (piece: Uint8Array): Promise<void> => {
      await put(this.#next, piece);
      ++this.#next;
      this.#onPiece();
    };
    this.#done = this.#fill(download(first * PIECE_BYTES), keep, onBytes).finally(() => {
      this.#isOver = true;
      this.#onPiece();
    });
    this.#done.catch(() => {});
  }

  /** Waits until this piece has been stored. If the download has failed, this throws its error. */
  async passed(index: number): Promise<void> {
    while (this.#next <= index && !this.#isOver) {
      await new Promise<void>((resolve) => {
        this.#onPiece = resolve;
      });
    }
    if (this.#isOver) await this.#done;
  }

  /** Stops the download. No piece is stored after this. */
  async stop(): Promise<void> {
    this.#isOver = true;
    await this.#done.catch(() => {});
  }

  async #fill(
    chunks: AsyncIterable<Uint8Array>,
    keep: (piece: Uint8Array) => Promise<void>,
    onBytes: (bytes: number) => void,
  ): Promise<void> {
    const piece = new Uint8Array(PIECE_BYTES);
    let filled = 0;
    for await (const chunk of chunks) {
      if (this.#isOver) return;
      for (let at = 0; at < chunk.length; ) {
        const part = chunk.subarray(at, at + PIECE_BYTES - filled);
        piece.set(part, filled);
        at += part.length;
        filled = (filled + part.length) % PIECE_BYTES;
        if (filled === 0) await keep(piece);
      }
      onBytes(this.#next * PIECE_BYTES + filled);
    }
    await keep(piece.subarray(0, filled));
  }
}
