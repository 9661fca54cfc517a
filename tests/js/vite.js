// Serves an app with Vite, with no settings, and prints the answers that its page gets.
import { readFileSync } from "node:fs";
import { chromium } from "playwright-core";
import { build, createServer, preview } from "vite";

const { browser: executablePath, flags, root, mode } = JSON.parse(readFileSync(0));
const place = { host: "127.0.0.1", port: 0 };
const config = { root, logLevel: "warn", server: place, preview: place };
if (mode === "build") await build(config);
const server = mode === "build" ? await preview(config) : await (await createServer(config)).listen();

const browser = await chromium.launch({ executablePath, args: flags });
const page = await browser.newPage();
await page.goto(server.resolvedUrls.local[0]);
const answers = await page.waitForFunction(() => globalThis.answers, null, { timeout: 120_000 });
console.log(JSON.stringify(await answers.jsonValue()));
await browser.close();
await server.close();
