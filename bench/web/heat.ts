// Runs one contender in a fresh Chromium, twice: once to fill its cache, and once to be measured.
// It reads a job as JSON, and prints the figures.
import { createReadStream, existsSync, mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire, stripTypeScriptTypes } from "node:module";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import type { Figures, Job } from "./contenders.ts";

const root = join(import.meta.dirname, "../..");
const { chromium } = createRequire(join(root, "tests/js/"))("playwright-core");
const job: Job & { browser: string } = JSON.parse(readFileSync(0, "utf8"));

const PLACES: Record<string, string> = {
  imfkit: join(root, "build-wasm/package"),
  ort: join(root, "tests/js/node_modules/onnxruntime-web/dist"),
  bench: import.meta.dirname,
};
const TYPES: Record<string, string> = { ".wasm": "application/wasm", ".zip": "application/zip" };

const server = createServer((request, response): void => {
  const [, place = "", ...rest] = new URL(request.url ?? "", "http://host").pathname.split("/");
  const path = place === "model.zip" ? job.zip : join(PLACES[place] ?? "/absent", ...rest);
  if (job.threads > 1) {
    response.setHeader("Cross-Origin-Opener-Policy", "same-origin");
    response.setHeader("Cross-Origin-Embedder-Policy", "require-corp");
  }
  const size = statSync(path, { throwIfNoEntry: false })?.size;
  response.setHeader("Content-Type", size === undefined ? "text/html" : (TYPES[extname(path)] ?? "text/javascript"));
  if (size === undefined) response.end();
  else if (path.endsWith(".ts")) response.end(stripTypeScriptTypes(readFileSync(path, "utf8")));
  else createReadStream(path).pipe(response.setHeader("Content-Length", size));
});
await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

/** The most that the tab's process has held, in MB. Its workers are threads of it. */
function peakOf(pid: number): number {
  if (!existsSync(`/proc/${pid}`)) return 0; // A spare process may have ended.
  return (Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) * 1024) / 1e6;
}

async function visit(profile: string, own: Job): Promise<Figures & { emptyTab: number; tab: number }> {
  const args = ["--disable-quic", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  const context = await chromium.launchPersistentContext(profile, { executablePath: job.browser, args });
  try {
    const page = context.pages()[0];
    await page.goto(origin);
    const session = await context.browser().newBrowserCDPSession();
    const { processInfo } = await session.send("SystemInfo.getProcessInfo");
    const tabs: number[] = processInfo.flatMap(({ type, id }: { type: string; id: number }) =>
      type === "renderer" ? [id] : [],
    );
    const before = tabs.map(peakOf);
    const figures = await page.evaluate(
      async ([url, one]: [string, Job]) => (await import(url)).race(one),
      ["/bench/contenders.ts", own],
    );
    const growth = tabs.map((pid, index) => peakOf(pid) - (before[index] ?? 0));
    const busiest = growth.indexOf(Math.max(...growth));
    return { ...figures, emptyTab: before[busiest], tab: peakOf(tabs[busiest] ?? 0) };
  } finally {
    await context.close();
  }
}

const profile = mkdtempSync(join(tmpdir(), "imf-bench-"));
try {
  const cold = await visit(profile, { ...job, workloads: {} });
  console.log(JSON.stringify({ cold, warm: await visit(profile, job) }));
} finally {
  rmSync(profile, { recursive: true, force: true });
  server.closeAllConnections();
  server.close();
}
