// Choosing and compiling one of the two WebAssembly files.
import { ImfError, reasonOf } from "./errors.js";
import { host } from "./host.js";
import { readAll } from "./transport.js";

// Its function `f` gives the first lane of i32x4.relaxed_dot_i8x16_i7x16_add_s for bytes of 2 and 3, and sums of 1.
const RELAXED_SAMPLE =
  "0061736d010000000105016000017f03020100070501016600000a160114004102fd0f4103fd0f4101fd11fd9302fd1b000b";

const MOST_BYTES = 16 << 20;
const compiled = new Map<string, Promise<WebAssembly.Module>>();

/** Node 20's baseline compiler gets this instruction wrong. The engine's own test misses that once it is optimized. */
function hasRelaxedSimd(): boolean {
  const sample = Uint8Array.from(RELAXED_SAMPLE.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16));
  try {
    const { f } = new WebAssembly.Instance(new WebAssembly.Module(sample)).exports;
    return (f as () => number)() === 4 * 2 * 3 + 1;
  } catch {
    return false;
  }
}

function binaryUrl(): URL {
  const isRelaxed = host.environment("IMF_INSTRUCTION_SET") !== "portable" && hasRelaxedSimd();
  // Bundlers look for this very form. Each name is both a path from this file and an export of the
  // package, which is how Vite still finds it after moving this code to a folder of its own.
  return isRelaxed ? new URL("imfkit/relaxed.wasm", import.meta.url) : new URL("imfkit/plain.wasm", import.meta.url);
}

/** Clears the import's bit that asks for shared memory, which most pages are not allowed to have. */
function unshare(bytes: Uint8Array): void {
  const memoryImport = "\x06memory\x02";
  const at = String.fromCharCode(...bytes.subarray(0, 4096)).indexOf(`${memoryImport}\x03`);
  if (at >= 0) bytes[at + memoryImport.length] = 1;
}

async function compile(url: URL, shared: boolean): Promise<WebAssembly.Module> {
  const bytes = await readAll(url, MOST_BYTES, { cache: "default" });
  if (!shared) unshare(bytes);
  try {
    return await WebAssembly.compile(bytes);
  } catch (cause) {
    throw new ImfError(
      `${url}: cannot compile it (${reasonOf(cause)}); check that the file is served as it is, that the browser ` +
        "has WebAssembly SIMD, and that any Content-Security-Policy allows 'wasm-unsafe-eval'",
      { cause },
    );
  }
}

/** Returns the compiled module, which is fetched once for all models. */
export function engineModule(shared: boolean): Promise<WebAssembly.Module> {
  const url = binaryUrl();
  const key = `${shared} ${url}`;
  const module = compiled.get(key) ?? compile(url, shared);
  compiled.set(key, module);
  module.catch(() => compiled.delete(key));
  return module;
}
