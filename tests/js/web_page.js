// Uses the page of examples/web by keyboard, on a phone's screen, and prints what it saw.
import { readFileSync } from "node:fs";
import { chromium } from "playwright-core";

const { browser: executablePath, flags, url, files, screenshots } = JSON.parse(readFileSync(0));
const browser = await chromium.launch({ executablePath, args: flags });
const phone = {
  viewport: { width: 320, height: 640 },
  isMobile: true,
  permissions: ["clipboard-read", "clipboard-write"],
};
const context = await browser.newContext(phone);
const page = await context.newPage();
page.setDefaultTimeout(120_000);
const seen = { origins: [], faults: [] };
page.on("request", (request) => seen.origins.push(new URL(request.url()).origin));
page.on("pageerror", (error) => seen.faults.push(error.message));

async function press(...keys) {
  for (const one of keys) await page.keyboard.press(one);
}

/** Waits for the answer or the error that `act` leads to. */
async function result(act) {
  await page.evaluate(() => {
    document.getElementById("output")?.removeAttribute("aria-busy");
    document.getElementById("error")?.replaceChildren();
  });
  await act();
  await page.waitForSelector('#output[aria-busy="false"], #error:not(:empty)');
  return page.evaluate(() => {
    const texts = ["output", "error", "status", "notes", "about"].map((id) => [
      id,
      document.getElementById(id).textContent,
    ]);
    const output = document.getElementById("output");
    const line = document.createRange();
    line.selectNodeContents(output.firstChild ?? output);
    return {
      ...Object.fromEntries(texts),
      marked: Array.from(output.querySelectorAll("mark"), (mark) => mark.textContent),
      isAtRight: line.getBoundingClientRect().left > 50,
      width: document.documentElement.scrollWidth,
    };
  });
}

const enter = (text) => result(() => page.getByLabel("Text").fill(text));
const loadUrl = (name) =>
  result(async () => {
    await page.getByLabel("The URL of its zip").fill(`site/-/${name}`);
    await press("Enter");
  });

seen.first = await result(() => page.goto(url));
seen.arabic = await result(() => press("Tab", "ArrowDown"));
await page.screenshot({ path: `${screenshots}/arabic.png` });
await result(() => press("ArrowUp"));
await press("Tab", "Tab", "Tab", "Control+A");
seen.typed = await result(() => page.keyboard.type("мир"));
await press("Tab", "Enter");
await page.getByText("The answer is copied.").waitFor();
seen.copied = await page.evaluate(() => navigator.clipboard.readText());
seen.doubtful = await enter("мир ъьъьъьъьъьъьёёёёёё дом");
await press("Shift+Tab", "Shift+Tab", "Enter");
await page.screenshot({ path: `${screenshots}/doubtful.png`, fullPage: true });
seen.smallTargets = await page.$$eval("button, input, select, summary", (all) =>
  all.filter((one) => one.offsetHeight > 0 && one.offsetHeight < 44).map((one) => one.outerHTML),
);
seen.markup = await enter(`<img src=x>${"w".repeat(200)}`);

const letterOf = (digit) => String.fromCharCode(0x430 + Number.parseInt(digit, 32));
const words = Array.from({ length: 12_000 }, (_, i) => `${i.toString(32).replace(/./g, letterOf)}ка\n`);
await page.$eval("#input", (input, text) => Object.assign(input, { value: text }), words.join(""));
await page.getByLabel("Text").press("Enter");
await page.getByRole("button", { name: "Stop" }).waitFor();
await page.waitForFunction(() => document.getElementById("progress").position > 0);
seen.stopped = await result(() => page.getByRole("button", { name: "Stop" }).press("Enter"));

await enter("abc");
seen.absent = await loadUrl("absent.zip");
seen.byUrl = await loadUrl("released.zip");
await context.setOffline(true);
await result(() => page.getByLabel("Model", { exact: true }).selectOption({ index: 0 }));
seen.offline = await loadUrl("released.zip");
await context.setOffline(false);

await enter("мир");
const dataTransfer = await page.evaluateHandle(
  (bytes) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([Uint8Array.from(atob(bytes), (one) => one.charCodeAt(0))], "<b>own.zip"));
    return transfer;
  },
  readFileSync(`${files}/int4.zip`, "base64"),
);
seen.dropped = await result(() => page.dispatchEvent("main", "drop", { dataTransfer }));

const session = await context.newCDPSession(page);
await session.send("Storage.overrideQuotaForOrigin", { origin: url, quotaSize: 4_000_000 });
seen.noRoom = await loadUrl("large.zip");

await page.route(`${url}/`, async (route) => {
  const response = await route.fetch();
  await route.fulfill({ response, headers: { ...response.headers(), "Content-Security-Policy": "worker-src 'self'" } });
});
seen.strictPolicy = await result(() => page.goto(url));
await browser.close();
console.log(JSON.stringify(seen));
