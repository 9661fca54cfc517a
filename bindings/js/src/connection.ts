// The caller's side of an engine: its workers, and one call after another.
import { unlessAborted, whenAborted } from "./abort.js";
import { engineModule } from "./binary.js";
import { ForeignZipError, ImfError, InputError, IoError, UsageError } from "./errors.js";
import { type EngineWorker, host } from "./host.js";
import type { Call, Heard, Reply } from "./messages.js";
import { withOptionNames } from "./options.js";

// The error classes, indexed by the status codes of imf.h.
const ERRORS = [ImfError, UsageError, InputError, ForeignZipError, IoError];

// The engine reads one buffer while the others are filled.
const BUFFERS = 8;
const BUFFER_BYTES = 1 << 18;

export interface Watching {
  signal?: AbortSignal | undefined;
  /** If this callback throws, the call is cancelled and rejects with that error. */
  hear?(...heard: Heard): void;
}

interface Running {
  hear(heard: Heard[]): void;
  resolve(text: string): void;
  reject(error: unknown): void;
}

export class Connection {
  readonly threads: number;
  readonly #module: WebAssembly.Module;
  readonly #worker: EngineWorker;
  readonly #helpers: EngineWorker[] = [];
  #queue: Promise<unknown> = Promise.resolve();
  #running: Running | undefined;
  /** Why no call can be made any more. */
  #ending: ImfError | undefined;
  readonly #room: ArrayBuffer[] = [];
  #onRoom = (): void => {};

  private constructor(module: WebAssembly.Module, threads: number) {
    this.threads = threads;
    this.#module = module;
    this.#worker = host.startWorker((reply) => this.#receive(reply));
    // Any other name is meant for the native program.
    const instructionSet = host.environment("IMF_INSTRUCTION_SET")?.match(/^relaxed.*/)?.[0] ?? "";
    this.#worker.post({ type: "start", module, shared: threads > 1, instructionSet });
  }

  static async start(threads: number, signal: AbortSignal | undefined): Promise<Connection> {
    return new Connection(await unlessAborted(engineModule(threads > 1), signal), threads);
  }

  /** Returns the call's JSON. An abort rejects at once, though the next call waits for the engine to stop. */
  call<Result>(call: Call, watching: Watching = {}): Promise<Result> {
    const text = this.#queue.then(() => this.#run(call, watching));
    this.#queue = text.catch(() => {});
    return unlessAborted(text, watching.signal).then(JSON.parse);
  }

  /** Sends a zip to the call that opens it, no faster than the engine reads. */
  async feed(chunks: AsyncIterable<Uint8Array>): Promise<void> {
    const send = (bytes: Uint8Array<ArrayBuffer>): void => this.#worker.post({ type: "bytes", bytes }, [bytes.buffer]);
    while (this.#room.length < BUFFERS) this.#room.push(new ArrayBuffer(BUFFER_BYTES));
    for await (const chunk of chunks) {
      for (let at = 0; at < chunk.length; at += BUFFER_BYTES) {
        const buffer = await this.#takeRoom();
        if (!buffer) return;
        const part = chunk.subarray(at, at + BUFFER_BYTES);
        const bytes = new Uint8Array(buffer, 0, part.length);
        bytes.set(part);
        send(bytes);
      }
    }
    send(new Uint8Array());
  }

  /** Ends the workers, once the calls that have been made are done. */
  async finish(): Promise<void> {
    await this.#queue;
    this.end();
  }

  end(why: ImfError = new UsageError("the model has been disposed of; load it again")): void {
    this.#ending ??= why;
    for (const worker of [this.#worker, ...this.#helpers.splice(0)]) worker.end();
    this.#running?.reject(why);
    this.#onRoom();
  }

  async #takeRoom(): Promise<ArrayBuffer | undefined> {
    while (this.#room.length === 0 && !this.#ending) {
      await new Promise<void>((resolve) => {
        this.#onRoom = resolve;
      });
    }
    return this.#ending ? undefined : this.#room.pop();
  }

  async #run(call: Call, { signal, hear }: Watching): Promise<string> {
    if (this.#ending) throw this.#ending;
    signal?.throwIfAborted();
    const cancel = (): void => this.#worker.post({ type: "cancel" });
    const stopListening = whenAborted(signal, cancel);
    const thrown: unknown[] = [];
    const hearAll = (all: Heard[]): void => {
      try {
        for (const heard of all) if (thrown.length === 0 && !signal?.aborted) hear?.(...heard);
      } catch (error) {
        thrown.push(error);
        cancel();
      }
    };
    this.#worker.hold?.(true);
    return new Promise<string>((resolve, reject) => {
      this.#running = { hear: hearAll, resolve, reject };
      this.#worker.post({ type: "call", call });
    }).finally(() => {
      this.#running = undefined;
      this.#room.length = 0;
      this.#worker.hold?.(false);
      stopListening();
      if (thrown.length > 0) throw thrown[0];
    });
  }

  #receive(reply: Reply): void {
    if (this.#ending) return;
    switch (reply.type) {
      case "done":
        if (reply.status === 0) this.#running?.resolve(reply.text);
        else this.#running?.reject(new (ERRORS[reply.status] ?? ImfError)(withOptionNames(reply.text)));
        break;
      case "heard":
        this.#running?.hear(reply.heard);
        break;
      case "room":
        this.#room.push(reply.buffer);
        this.#onRoom();
        break;
      case "thread": {
        const helper = host.startWorker((own) => this.#receive(own));
        this.#helpers.push(helper);
        helper.post({ type: "help", module: this.#module, port: reply.port }, [reply.port]);
        break;
      }
      case "crashed":
        this.end(
          /out of memory|allocat/i.test(reply.reason)
            ? new IoError(`out of memory (${reply.reason}); dispose of other models, or close other tabs`)
            : new ImfError(`the engine has stopped: ${reply.reason}`),
        );
    }
  }
}
