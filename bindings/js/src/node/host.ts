// Node's files, threads and cache.
import { randomUUID } from "node:crypto";
import { statSync } from "node:fs";
import { mkdir, open, readdir, rename, rm, stat, writeFile } from "node:fs/promises";
import { availableParallelism, homedir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { Worker } from "node:worker_threads";
import { engineScript } from "../engine-script.js";
import { InputError, reasonOf, UsageError } from "../errors.js";
import { type EngineWorker, type Store, useHost } from "../host.js";
import type { Reply } from "../messages.js";

function refuseFile(path: string, cause: unknown): never {
  throw new InputError(`${path}: cannot read it (${reasonOf(cause)}); check the path`, { cause });
}

async function* chunksOf(path: string): AsyncGenerator<Uint8Array> {
  const file = await open(path).catch((error: unknown) => refuseFile(path, error));
  const buffer = new Uint8Array(1 << 18);
  try {
    for (;;) {
      const { bytesRead } = await file.read(buffer).catch((error: unknown) => refuseFile(path, error));
      if (bytesRead === 0) return;
      yield buffer.subarray(0, bytesRead);
    }
  } finally {
    await file.close();
  }
}

async function openStore(): Promise<Store> {
  const { IMFKIT_CACHE, XDG_CACHE_HOME } = process.env;
  const folder = IMFKIT_CACHE || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "imfkit");
  await mkdir(folder, { recursive: true });
  return {
    names: () => readdir(folder),
    get: (name) => stat(join(folder, name)).then(() => chunksOf(join(folder, name))),
    delete: (name) => rm(join(folder, name), { force: true }),
    async put(name: string, bytes: Uint8Array): Promise<void> {
      const temporary = join(folder, `${name}.${randomUUID()}`);
      try {
        await writeFile(temporary, bytes);
        await rename(temporary, join(folder, name));
      } finally {
        await rm(temporary, { force: true });
      }
    },
  };
}

function startWorker(onReply: (reply: Reply) => void): EngineWorker {
  const script = `${engineScript}imfkit.serve(require("node:worker_threads").parentPort)`;
  // The process's own flags, such as --input-type, would change how the script is read.
  const worker = new Worker(script, { eval: true, execArgv: [] });
  worker.on("message", onReply);
  worker.on("error", (error) => onReply({ type: "crashed", reason: reasonOf(error) }));
  worker.unref();
  return {
    post: (request, transfer = []) => worker.postMessage(request, transfer as ArrayBuffer[]),
    hold: (isBusy) => (isBusy ? worker.ref() : worker.unref()),
    end: () => void worker.terminate(),
  };
}

useHost({
  cpus: availableParallelism,
  environment: (name) => process.env[name],
  route: (url) => url.href,
  isFile: (place) => statSync(place, { throwIfNoEntry: false })?.isFile() ?? false,
  locate(place: string): URL {
    if (!/^(https?|file|blob|data):/i.test(place)) return pathToFileURL(place);
    if (!URL.canParse(place)) throw new UsageError(`${place}: is not a URL; check it`);
    return new URL(place);
  },
  async openFile(url: URL): Promise<{ size: number; chunks: AsyncIterable<Uint8Array> }> {
    const path = fileURLToPath(url);
    const { size } = await stat(path).catch((error: unknown) => refuseFile(path, error));
    return { size, chunks: chunksOf(path) };
  },
  openStore,
  startWorker,
});
