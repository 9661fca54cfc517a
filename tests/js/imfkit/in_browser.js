// Runs the scenarios in a page or in a worker, from a static folder, and posts the results.
import answers from "./answers.js";
import compatible from "./interscript.js";
import { runAll } from "./kit.js";
import loading from "./loading.js";
import * as imfkit from "./node_modules/imfkit/index.js";
import * as interscript from "./node_modules/imfkit/interscript.js";

async function cached() {
  const cache = await caches.open("imfkit");
  const entry = async (key) => [key, new Uint8Array(await (await cache.match(key)).arrayBuffer())];
  return [cache, await Promise.all((await cache.keys()).map(entry))];
}

const world = JSON.parse(new URL(import.meta.url).searchParams.get("world"));
// Only the test for relaxed SIMD uses this class.
if (world.kernels === "portable") delete WebAssembly.Instance;
if (world.sharesNothing) delete globalThis.SharedArrayBuffer;
if (world.pausesAlways) {
  // The engine then runs on this thread, by a clock that makes every tick due. That shows any
  // function which Asyncify should have rewritten.
  globalThis.Worker = undefined;
  let now = 0;
  performance.now = () => (now += 60);
}

runAll([answers, loading, compatible], {
  ...world,
  imfkit,
  interscript,
  cachedBytes: async () => (await cached())[1].reduce((sum, [, bytes]) => sum + bytes.length, 0),
  async damageCache() {
    const [cache, entries] = await cached();
    for (const [key, bytes] of entries) if (key.url.endsWith("-2")) await cache.put(key, new Response(bytes.reverse()));
  },
})
  .catch((error) => ({ error: `${error}` }))
  .then((results) => fetch("/results", { method: "POST", body: JSON.stringify(results) }));
