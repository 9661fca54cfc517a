// The worker's side: it runs the C interface, and takes messages whenever a call pauses.
import { reasonOf } from "./errors.js";
import { type Callbacks, Instance, runThread } from "./instance.js";
import type { Call, Heard, Port, Reply, Request, Thread } from "./messages.js";

const IO_ERROR = 4;

/** Lets waiting messages in. A timer would take 4 ms in a browser. */
function nextTask(): Promise<void> {
  return new Promise((resolve) => {
    if (typeof setImmediate === "function") return void setImmediate(resolve);
    const { port1, port2 } = new MessageChannel();
    port1.addEventListener("message", () => resolve(port1.close()));
    port1.start();
    port2.postMessage(0);
  });
}

function threadAt(port: MessagePort): Promise<Thread> {
  return new Promise((resolve, reject) => {
    port.onmessage = ({ data }): void => resolve(data);
    port.onmessageerror = (): void => reject(new Error('its memory cannot be shared; load with "threads": 1'));
  });
}

class Engine {
  readonly #port: Port<Request, Reply>;
  #started: Promise<void> | undefined;
  #instance!: Instance;
  #context = 0;
  #model = 0;
  #isCancelled = false;
  #heard: Heard[] = [];
  readonly #unread: Uint8Array<ArrayBuffer>[] = [];
  #onBytes = (): void => {};

  constructor(port: Port<Request, Reply>) {
    this.#port = port;
  }

  async handle(request: Request): Promise<void> {
    switch (request.type) {
      case "start":
        this.#started = this.#start(request);
        return this.#started;
      case "call":
        this.#isCancelled = false;
        await this.#started;
        return this.#answer(request.call);
      case "bytes":
        this.#unread.push(request.bytes);
        return this.#onBytes();
      case "cancel":
        this.#isCancelled = true;
        return this.#onBytes();
      case "help":
        return runThread(request.module, await threadAt(request.port));
    }
  }

  async #start({ module, shared, instructionSet }: Request & { type: "start" }): Promise<void> {
    const callbacks: Callbacks = {
      read: (pointer, size) => this.#read(pointer, size),
      tick: () => this.#tick(),
      hear: (...heard) => this.#heard.push(heard),
      startThread: (thread) => {
        const { port1, port2 } = new MessageChannel();
        port1.postMessage(thread);
        this.#port.postMessage({ type: "thread", port: port2 }, [port2]);
      },
    };
    const instance = await Instance.create(module, shared, callbacks);
    const copy = (text: string): number => instance.copyIn(new TextEncoder().encode(text));
    instance.exports.setenv(copy("IMF_INSTRUCTION_SET"), copy(instructionSet), 1);
    this.#instance = instance;
    this.#context = instance.exports.imf_context_new();
  }

  async #answer(call: Call): Promise<void> {
    const instance = this.#instance;
    const json = new TextEncoder().encode(call.json);
    // Opening has no second input, but needs a place for the model's handle.
    const other = call.index ?? new Uint8Array(4);
    const [jsonAt, otherAt] = [instance.copyIn(json), instance.copyIn(other)];
    let reply = { status: IO_ERROR, text: "out of memory; pass less text at once" };
    if (jsonAt !== 0 && otherAt !== 0) {
      const [c, context] = [instance.exports, this.#context];
      c.watch(context, call.hearsTokens ?? false, call.hearsMargins ?? false);
      const status = await instance.run(
        {
          find: (): number => c.imf_find_model(context, otherAt, other.length, jsonAt),
          open: (): number => c.open(context, jsonAt, otherAt),
          infer: (): number => c.imf_infer(context, this.#model, jsonAt, json.length),
        }[call.name],
      );
      if (status === 0 && call.name === "open") {
        this.#model = instance.pointerAt(otherAt);
        c.imf_describe(context, this.#model);
      }
      reply = { status, text: instance.textAt(status === 0 ? c.imf_result(context, 0) : c.imf_error(context)) };
    }
    for (const pointer of [jsonAt, otherAt]) instance.exports.free(pointer);
    this.#flush();
    this.#port.postMessage({ type: "done", ...reply });
  }

  #read(pointer: number, size: number): number | Promise<number> {
    const bytes = this.#unread[0];
    if (this.#isCancelled) return -1;
    if (!bytes) {
      return new Promise<void>((resolve) => {
        this.#onBytes = resolve;
      }).then(() => this.#read(pointer, size));
    }
    const count = Math.min(size, bytes.length);
    this.#instance.bytes.set(bytes.subarray(0, count), pointer);
    if (count < bytes.length) {
      this.#unread[0] = bytes.subarray(count);
    } else if (count > 0) {
      this.#unread.shift();
      this.#port.postMessage({ type: "room", buffer: bytes.buffer }, [bytes.buffer]);
    }
    return count;
  }

  async #tick(): Promise<number> {
    this.#flush();
    await nextTask();
    return Number(this.#isCancelled);
  }

  #flush(): void {
    if (this.#heard.length > 0) this.#port.postMessage({ type: "heard", heard: this.#heard.splice(0) });
  }
}

export function serve(port: Port<Request, Reply>): void {
  const engine = new Engine(port);
  port.onmessage = ({ data }): void => {
    engine.handle(data).catch((error: unknown) => port.postMessage({ type: "crashed", reason: reasonOf(error) }));
  };
}
