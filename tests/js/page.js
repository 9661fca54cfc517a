// Uses the page of `imf serve` by keyboard, on a phone's screen, and prints what it saw.
import { readFileSync } from "node:fs";
import { chromium } from "playwright-core";

const { browser: executablePath, flags, url, key, otherSite, pid, screenshot } = JSON.parse(readFileSync(0));
const browser = await chromium.launch({ executablePath, args: flags });
const page = await browser.newPage({ viewport: { width: 320, height: 640 }, isMobile: true });
const seen = { origins: [], faults: [] };
page.on("request", (request) => seen.origins.push(new URL(request.url()).origin));
page.on("pageerror", (error) => seen.faults.push(error.message));

const press = async (...keys) => {
  for (const one of keys) await page.keyboard.press(one);
};

/** Waits for the result of what `act` sets off. */
async function result(act) {
  await page.evaluate(() => document.getElementById("output").removeAttribute("aria-busy"));
  await act();
  await page.waitForSelector('#output[aria-busy="false"]');
  return page.evaluate(() => {
    const output = document.getElementById("output");
    const text = document.createRange();
    text.selectNodeContents(output);
    return {
      output: output.textContent,
      error: document.querySelector("[role=alert]").textContent,
      directions: [document.getElementById("input"), output].map((box) => getComputedStyle(box).direction),
      isAtRight: text.getBoundingClientRect().left > innerWidth / 2,
      width: document.documentElement.scrollWidth,
    };
  });
}

const enter = (text) =>
  result(async () => {
    await page.getByLabel("Text").fill(text);
    await press("Control+Enter");
  });

await page.goto(url);
await page.waitForSelector("option", { state: "attached" });
seen.models = await page.locator("option").allTextContents();
seen.locked = await result(() => page.keyboard.insertText("мир\nΑθήνα"));
await press("Tab", "Tab", "Tab");
await page.keyboard.type(key);
seen.unlocked = await result(() => press("Tab", "Enter"));
seen.kept = await result(() => press("Shift+Tab", "Shift+Tab", "Shift+Tab", "Space"));
seen.marks = await result(() => press("Tab", "Space"));
await result(() => press("Space"));
seen.arabic = await enter("كتاب");
await page.screenshot({ path: screenshot });
seen.markup = await enter(`<img src=x>${"w".repeat(200)}`);
seen.long = await enter("я".repeat(2001));
seen.tooMany = await enter("я\n".repeat(1001));
await enter("мир");
const asked = page.waitForRequest("**/infer");
await result(() => press("Shift+Tab", "ArrowDown"));
seen.chosen = (await asked).postDataJSON().model;
await result(() => page.locator("#keep").uncheck());
seen.looping = await enter(`${"ъь".repeat(20)}ё`);

const other = await browser.newPage();
await other.goto(otherSite);
await Promise.all([other.waitForURL(`${url}/infer`), other.click("button")]);
seen.fromOtherSite = await other.textContent("body");

process.kill(pid, "SIGKILL");
seen.gone = await enter("дом");
await browser.close();
console.log(JSON.stringify(seen));
