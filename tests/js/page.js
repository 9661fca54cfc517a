// Uses the page of `imf serve` by keyboard, at the width that it is given, and prints what it saw.
import { readFileSync } from "node:fs";
import { chromium } from "playwright-core";

const { browser: executablePath, flags, viewport, url, key, sites, folder } = JSON.parse(readFileSync(0));
const browser = await chromium.launch({ executablePath, args: flags });
const permissions = ["clipboard-read", "clipboard-write"];
const context = await browser.newContext({ viewport, isMobile: viewport.width < 600, permissions });
const page = await context.newPage();
page.setDefaultTimeout(120_000);
const seen = { origins: [], faults: [] };
page.on("request", (request) => seen.origins.push(new URL(request.url()).origin));
// A listener that came only with the key press could miss its dialog.
page.on("filechooser", () => {});
page.on("pageerror", (error) => seen.faults.push(error.message));
page.on("console", (message) => message.text().includes("Content Security") && seen.faults.push(message.text()));

async function press(...keys) {
  for (const one of keys) await page.keyboard.press(one);
}

/** Goes forwards by Tab, as far as that takes. */
async function tabTo(id) {
  for (let tabs = 0; (await page.evaluate(() => document.activeElement.id)) !== id; tabs++) {
    if (tabs > 20) throw new Error(`the keyboard does not reach ${id}`);
    await press("Tab");
  }
}

function look() {
  const isInSight = (element) => {
    const { top, bottom, height } = element.getBoundingClientRect();
    return height > 0 && top >= -1 && bottom <= innerHeight + 1;
  };
  const part = (id) => document.getElementById(id);
  const line = document.createRange();
  line.selectNodeContents(part("output").firstChild ?? part("output"));
  const shown = ["output", "error", "status", "notes", "about", "locked"].map((id) => [
    id,
    part(id).checkVisibility() ? part(id).textContent : "",
  ]);
  return {
    ...Object.fromEntries(shown),
    input: part("input").value.slice(0, 100),
    model: part("models").value,
    models: Array.from(part("models").options, ({ value }) => value),
    marked: Array.from(document.querySelectorAll("mark"), (mark) => mark.textContent),
    inSight: ["locked", "key", "error"].filter((id) => isInSight(part(id))),
    boxes: document.querySelectorAll("[type=checkbox]").length,
    isAtRight: line.getBoundingClientRect().left > innerWidth / 3,
    width: document.documentElement.scrollWidth,
  };
}

/** Waits for the result of what `act` sets off. */
async function result(act, until = '#output[aria-busy="false"]') {
  await page.evaluate(() => document.getElementById("output")?.removeAttribute("aria-busy"));
  await act();
  await page.waitForSelector(until, { state: "attached" });
  return page.evaluate(look);
}

async function enter(text) {
  await tabTo("input");
  await press("Control+A");
  return result(() => page.keyboard.insertText(text));
}

async function openFile(name) {
  await tabTo("open");
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press("Enter")]);
  await chooser.setFiles(`${folder}/${name}`);
}

async function choose(direction) {
  await tabTo("models");
  return result(() => press(direction));
}

seen.locked = await result(() => page.goto(url));
await page.screenshot({ path: `${folder}/locked.png` });
seen.wrongKey = await result(() => page.keyboard.type("guess\n"));
await press("Control+A");
await result(() => page.keyboard.type(`${key}\n`));
seen.typed = await result(() => page.keyboard.insertText("мир\nΑθήνα"));
await tabTo("copy");
await press("Enter");
await page.getByText("The answer is copied.").waitFor();
seen.copied = await page.evaluate(() => navigator.clipboard.readText());
seen.markup = await enter(`<img src=x>${"w".repeat(200)}`);
await tabTo("output");
await press("Control+A", "Control+C");
seen.copiedByKeys = await page.evaluate(() => navigator.clipboard.readText());
seen.doubtful = await enter(`мир ${"ъь".repeat(20)}ё дом`);
await page.screenshot({ path: `${folder}/doubtful.png`, fullPage: true });
seen.document = await result(() => openFile("document.md"));
seen.codePage = await result(() => openFile("cp1251.txt"), "#error:not(:empty)");
await enter("سنش");
seen.arabic = await choose("ArrowDown");
seen.reloaded = await result(() => page.reload());
await page.goto(sites.refused);
await page.goBack();
seen.back = await result(() => page.waitForSelector("#output span:not(:empty)"), "#output");

await choose("ArrowDown");
await openFile("slow.txt");
await page.waitForFunction(() => document.getElementById("progress").position > 0);
await page.screenshot({ path: `${folder}/working.png` });
await tabTo("stop");
seen.stopped = await result(() => press("Enter"));
await enter("мир");

const other = await context.newPage();
for (const [name, site] of Object.entries(sites)) {
  await other.goto(site);
  seen[name] = await other.evaluate(
    ([url, key]) =>
      fetch(`${url}/infer`, {
        method: "POST",
        headers: { Authorization: `Bearer ${key}`, "Content-Type": "application/json" },
        body: JSON.stringify({ model: "cyrl-grek-latn-1.0", input: "мир" }),
      }).then(async (response) => (await response.json()).output, String),
    [url, key],
  );
}
await Promise.all([other.waitForURL(`${url}/infer`), other.click("button")]);
seen.byForm = await other.textContent("body");
await other.close();

await fetch(`${sites.allowed}/stop`);
seen.gone = await enter("дом");
await fetch(`${sites.allowed}/start`);
await tabTo("stop");
seen.restarted = await result(() => press("Enter"));
seen.origins = [...new Set(seen.origins)];
await browser.close();
console.log(JSON.stringify(seen));
