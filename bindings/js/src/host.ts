// What differs between a browser and Node. This file has the browser's implementation.
import { storedChunks } from "./chunks.js";
import { serve } from "./engine.js";
import { engineScript } from "./engine-script.js";
import { InputError, UsageError } from "./errors.js";
import type { Port, Reply, Request } from "./messages.js";

export interface EngineWorker {
  post(request: Request, transfer?: Transferable[]): void;
  /** Sets whether the worker keeps Node's process alive. */
  hold?(isBusy: boolean): void;
  end(): void;
}

/** Bytes under names that are safe for a file. */
export interface Store {
  names(): Promise<string[]>;
  get(name: string): Promise<AsyncIterable<Uint8Array> | undefined>;
  put(name: string, bytes: Uint8Array): Promise<void>;
  delete(name: string): Promise<unknown>;
}

export interface Host {
  /** How many threads can share memory. */
  cpus(): number;
  environment(name: string): string | undefined;
  /** Resolves a path or a URL that the user gave. */
  locate(place: string): URL;
  /** Returns the address to fetch this URL from, which may be a proxy's. */
  route(url: URL): string;
  isFile(place: string): boolean;
  openFile(url: URL): Promise<{ size: number; chunks: AsyncIterable<Uint8Array> }>;
  /** Rejects where there is no cache, as on a page that came over plain HTTP. */
  openStore(): Promise<Store>;
  startWorker(onReply: (reply: Reply) => void): EngineWorker;
}

/** A shared worker or a service worker cannot start another, so the engine runs on its thread. */
function startHere(onReply: (reply: Reply) => void): EngineWorker {
  const port: Port<Request, Reply> = { postMessage: (reply) => queueMicrotask(() => onReply(reply)), onmessage: null };
  serve(port);
  return {
    post: (data) => port.onmessage?.({ data }),
    end(): void {
      port.onmessage?.({ data: { type: "cancel" } });
      port.onmessage = null;
    },
  };
}

// GitHub lets no page read a release's files, so Interscript serves its own through a proxy.
const INTERSCRIPT_RELEASES = /^https:\/\/github\.com\/interscript\/interscript-(ml|models)\/releases\/download\//;
const INTERSCRIPT_PROXY = "https://api.interscript.org/v1/assets/";

let scriptUrl: string | undefined;
// Firefox garbage-collects a busy worker that only its own listeners refer to, and a load would then never end.
const workers = new Set<Worker>();

const browser: Host = {
  cpus(): number {
    // WebKitGTK can report a page as cross-origin isolated, and yet have no shared memory.
    const canShare = globalThis.crossOriginIsolated && typeof SharedArrayBuffer === "function";
    return canShare && typeof Worker === "function" ? navigator.hardwareConcurrency : 1;
  },
  environment: () => undefined,
  isFile: () => false,
  route: (url) => url.href.replace(INTERSCRIPT_RELEASES, INTERSCRIPT_PROXY),

  locate(place: string): URL {
    try {
      return new URL(place, globalThis.document?.baseURI ?? location.href);
    } catch (cause) {
      throw new UsageError(`${place}: is not a URL; give a whole one`, { cause });
    }
  },

  async openFile(url: URL): Promise<never> {
    throw new InputError(`${url}: a page cannot read a file by its path; serve it over HTTP, or pass a File`);
  },

  async openStore(): Promise<Store> {
    const cache = await caches.open("imfkit");
    // The cache takes only URLs as keys. This one can never be a real host's.
    const origin = "https://imfkit.invalid/";
    return {
      names: async () => (await cache.keys()).map(({ url }) => url.slice(origin.length)),
      async get(name: string): Promise<AsyncIterable<Uint8Array> | undefined> {
        let found = await cache.match(origin + name);
        const open = async (): Promise<ReadableStream<Uint8Array> | null> => {
          const response = found ?? (await cache.match(origin + name));
          found = undefined;
          return response?.body ?? null;
        };
        return found && storedChunks(open);
      },
      put(name: string, bytes: Uint8Array): Promise<void> {
        // A Response would copy a byte array, but does not copy a stream's chunks.
        const start = (stream: ReadableStreamDefaultController): void => {
          stream.enqueue(bytes);
          stream.close();
        };
        return cache.put(origin + name, new Response(new ReadableStream({ start })));
      },
      delete: (name) => cache.delete(origin + name),
    };
  },

  startWorker(onReply: (reply: Reply) => void): EngineWorker {
    if (typeof Worker !== "function") return startHere(onReply);
    scriptUrl ??= URL.createObjectURL(new Blob([engineScript, "imfkit.serve(self)"], { type: "text/javascript" }));
    const worker = new Worker(scriptUrl, { name: "imfkit" });
    worker.onmessage = ({ data }): void => onReply(data);
    worker.onerror = ({ message }): void => {
      const reason = message || "its worker cannot start; a Content-Security-Policy must allow worker-src blob:";
      onReply({ type: "crashed", reason });
    };
    workers.add(worker);
    return {
      post: (request, transfer = []) => worker.postMessage(request, transfer),
      end(): void {
        workers.delete(worker);
        worker.terminate();
      },
    };
  },
};

export let host: Host = browser;

/** The entry points for Node call this, so that no bundler for browsers meets Node's modules. */
export function useHost(other: Host): void {
  host = other;
}
