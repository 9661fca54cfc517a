// Opens each report at the width that it is given, and prints what a reader would see.
import { readFileSync } from "node:fs";
import { chromium } from "playwright-core";

const { browser: executablePath, flags, viewport, paths } = JSON.parse(readFileSync(0));
const browser = await chromium.launch({ executablePath, args: flags });
const page = await browser.newPage({ viewport, isMobile: viewport.width < 600 });
const requests = [];
page.on("request", (request) => requests.push(request.url()));

function look() {
  const all = (selector) => Array.from(document.querySelectorAll(selector));
  const words = (element) => element.textContent.trim();
  const lines = (element) => {
    const range = document.createRange();
    range.selectNodeContents(element);
    return Math.round(range.getBoundingClientRect().height / 22);
  };
  const heading = document.querySelector("h1");
  return {
    verdict: words(heading),
    isVerdictFirst: heading.getBoundingClientRect().top < 40,
    failures: all("h1 + ul li").map(words),
    limits: all(".figures td.fail, .figures td.pass").map((cell) => [
      words(cell.parentElement.firstChild),
      words(cell),
    ]),
    columns: all(".figures thead th").map(words),
    facts: Object.fromEntries(all("dt").map((term) => [words(term), words(term.nextElementSibling)])),
    tables: all("table.rows").map((table) => ({
      heading: words(table.previousElementSibling),
      rows: Array.from(table.tBodies[0].rows, (row) => Array.from(row.cells, words)),
    })),
    marks: all("mark").map((mark) => [words(mark), mark.getBoundingClientRect().width]),
    mostLinesOfPlace: Math.max(0, ...all(".rows tbody th").map(lines)),
    narrowestText: Math.min(innerWidth, ...all(".rows td").map((cell) => cell.offsetWidth)),
    text: document.body.textContent,
    width: document.documentElement.scrollWidth,
  };
}

/** Whether the keyboard brings the end of each table into sight. */
async function canScrollTables() {
  for (let left = await page.locator(".figures").count(); left > 0; left--) {
    await page.keyboard.press("Tab");
    for (let presses = 0; presses < 20; presses++) await page.keyboard.press("ArrowRight");
    const isAtEnd = ({ className, scrollLeft, clientWidth, scrollWidth } = document.activeElement) =>
      className === "figures" && scrollLeft + clientWidth >= scrollWidth - 1;
    if (!(await page.waitForFunction(isAtEnd, undefined, { timeout: 20_000 }).catch(() => false))) return false;
  }
  return true;
}

const seen = [];
for (const path of paths) {
  await page.goto(`file://${path}`);
  await page.screenshot({ path: `${path}.${viewport.width}.png`, fullPage: true });
  seen.push({
    ...(await page.evaluate(look)),
    canScroll: await canScrollTables(),
    requests: requests.splice(0).length,
  });
}
await browser.close();
console.log(JSON.stringify(seen));
