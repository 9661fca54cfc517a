// What the caller's thread and the workers say to each other. One call runs at a time.

/** One call of the C interface. */
export interface Call {
  name: "find" | "open" | "infer";
  json: string;
  /** For "find". */
  index?: Uint8Array;
  hearsTokens?: boolean;
  hearsMargins?: boolean;
}

/** What a helper needs to join the engine's threads. */
export interface Thread {
  memory: WebAssembly.Memory;
  run: number;
  argument: number;
  stack: number;
}

export type Heard = [what: "token" | "margin", text: number, value: number];

export type Request =
  | { type: "start"; module: WebAssembly.Module; shared: boolean; instructionSet: string }
  | { type: "call"; call: Call }
  /** The zip's next bytes, or none at its end. */
  | { type: "bytes"; bytes: Uint8Array<ArrayBuffer> }
  | { type: "cancel" }
  | { type: "help"; module: WebAssembly.Module; port: MessagePort };

export type Reply =
  | { type: "done"; status: number; text: string }
  | { type: "heard"; heard: Heard[] }
  /** Returns a buffer whose bytes have been read, so that it can be filled again. */
  | { type: "room"; buffer: ArrayBuffer }
  /** A `Thread` waits at the port. If the caller received it, the memory would live until the caller's next GC. */
  | { type: "thread"; port: MessagePort }
  | { type: "crashed"; reason: string };

/** What a browser's worker and a message port have in common. */
export interface Port<In, Out> {
  postMessage(message: Out, transfer?: Transferable[]): void;
  onmessage: ((event: { data: In }) => void) | null;
}
