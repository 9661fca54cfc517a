// One instance of the WebAssembly module, with the few system calls that it needs.
import type { Thread } from "./messages.js";

/** The functions of imf.h and host.c, and those that Asyncify adds. */
interface Exports {
  __indirect_function_table: WebAssembly.Table;
  __stack_pointer: WebAssembly.Global;
  _initialize(): void;
  malloc(size: number): number;
  free(pointer: number): void;
  setenv(name: number, value: number, overwrite: number): number;
  imf_context_new(): number;
  imf_result(context: number, length: number): number;
  imf_error(context: number): number;
  imf_describe(context: number, model: number): number;
  imf_infer(context: number, model: number, request: number, length: number): number;
  imf_find_model(context: number, index: number, length: number, options: number): number;
  watch(context: number, tokens: boolean, margins: boolean): void;
  open(context: number, options: number, model: number): number;
  asyncify_start_unwind(state: number): void;
  asyncify_stop_unwind(): void;
  asyncify_start_rewind(state: number): void;
  asyncify_stop_rewind(): void;
}

/** The C interface's callbacks. Those that give a promise pause the call until it settles. */
export interface Callbacks {
  read(pointer: number, size: number): number | Promise<number>;
  tick(): Promise<number>;
  hear(what: "token" | "margin", text: number, value: number): void;
  startThread(thread: Thread): void;
}

// In pages of 64 KiB, as the module declares them.
const MEMORY = { initial: 64, maximum: 65536 };
// A paused call keeps its frames here.
const PAUSE_BYTES = 1 << 16;

function systemImports(memory: WebAssembly.Memory): WebAssembly.Imports {
  const view = (): DataView => new DataView(memory.buffer);
  return {
    env: { memory, emscripten_notify_memory_growth: (): void => {} },
    wasi_snapshot_preview1: {
      clock_time_get(_clock: number, _precision: bigint, out: number): number {
        // Adding timeOrigin gives all threads the same clock.
        const nanoseconds = BigInt(Math.round((performance.timeOrigin + performance.now()) * 1e6));
        view().setBigUint64(out >>> 0, nanoseconds, true);
        return 0;
      },
      environ_sizes_get(count: number, size: number): number {
        for (const out of [count, size]) view().setUint32(out >>> 0, 0, true);
        return 0;
      },
      environ_get: (): number => 0,
      fd_close: (): number => 0,
    },
  };
}

/** Works for the engine's thread pool, until the worker is ended. */
export async function runThread(module: WebAssembly.Module, thread: Thread): Promise<void> {
  const refuse = (): never => {
    throw new Error("a helper thread called its host");
  };
  const host = new Proxy({}, { get: () => refuse });
  const imports = { ...systemImports(thread.memory), host };
  const exports = (await WebAssembly.instantiate(module, imports)).exports as unknown as Exports;
  exports.__stack_pointer.value = thread.stack;
  exports.__indirect_function_table.get(thread.run)(thread.argument);
}

export class Instance {
  exports!: Exports;
  readonly #memory: WebAssembly.Memory;
  #pauseState = 0;
  #awaited: Promise<number> | undefined;
  /** The value that a paused callback returns, held while Asyncify rewinds the call to it. */
  #outcome: number | undefined;

  private constructor(shared: boolean) {
    this.#memory = new WebAssembly.Memory({ ...MEMORY, shared });
  }

  static async create(module: WebAssembly.Module, shared: boolean, callbacks: Callbacks): Promise<Instance> {
    const instance = new Instance(shared);
    const memory = instance.#memory;
    const hearing =
      (what: "token" | "margin") =>
      (_user: number, text: number, value: number): number => {
        callbacks.hear(what, text, value);
        return 0;
      };
    const host = {
      read: (_user: number, pointer: number, size: number): number =>
        instance.#pausable(() => callbacks.read(pointer >>> 0, size >>> 0)),
      tick: (): number => instance.#pausable(callbacks.tick),
      on_token: hearing("token"),
      on_margin: hearing("margin"),
      start_thread: (run: number, argument: number, stack: number): void =>
        callbacks.startThread({ memory, run, argument, stack }),
    };
    const { exports } = await WebAssembly.instantiate(module, { ...systemImports(memory), host });
    instance.exports = exports as unknown as Exports;
    instance.exports._initialize();
    instance.#pauseState = instance.copyIn(new Uint8Array(PAUSE_BYTES));
    return instance;
  }

  /** A view of the memory, which is valid only until the memory grows. */
  get bytes(): Uint8Array {
    return new Uint8Array(this.#memory.buffer);
  }

  /** Copies the data in and adds a NUL. Returns a pointer that the caller must free, or 0 if memory has run out. */
  copyIn(data: Uint8Array): number {
    const pointer = this.exports.malloc(data.length + 1) >>> 0;
    if (pointer === 0) return 0;
    this.bytes.set(data, pointer);
    this.bytes[pointer + data.length] = 0;
    return pointer;
  }

  textAt(pointer: number): string {
    const rest = this.bytes.subarray(pointer >>> 0);
    // A decoder refuses a view of shared memory.
    return new TextDecoder().decode(rest.slice(0, rest.indexOf(0)));
  }

  pointerAt(pointer: number): number {
    return new DataView(this.#memory.buffer).getUint32(pointer, true);
  }

  /** Runs a call to its end. After each pause the call is made again, and Asyncify rewinds it to its callback. */
  async run(call: () => number): Promise<number> {
    let status = call();
    while (this.#awaited) {
      this.exports.asyncify_stop_unwind();
      this.#outcome = await this.#awaited;
      this.#awaited = undefined;
      this.exports.asyncify_start_rewind(this.#pauseState);
      status = call();
    }
    return status;
  }

  #pausable(callback: () => number | Promise<number>): number {
    const outcome = this.#outcome ?? callback();
    if (this.#outcome !== undefined) this.exports.asyncify_stop_rewind();
    this.#outcome = undefined;
    if (typeof outcome === "number") return outcome;

    this.#awaited = outcome;
    // Asyncify's state is the start and the end of its free space.
    const state = this.#pauseState;
    new Uint32Array(this.#memory.buffer, state, 2).set([state + 8, state + PAUSE_BYTES]);
    this.exports.asyncify_start_unwind(state);
    return 0;
  }
}
