// timing.js PAGE: prints how many milliseconds the page takes to open and to answer, as JSON.
import { pathToFileURL } from "node:url";
import { launch } from "./browser.js";

const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
const painted = () =>
  page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));

/** @param {() => Promise<unknown>} action */
async function timed(action) {
  const start = performance.now();
  await action();
  await painted();
  return performance.now() - start;
}

const times = {
  "first drawn": await timed(async () => {
    await page.goto(pathToFileURL(process.argv[2]).href);
    await page.waitForFunction(() => document.querySelector(".legend")?.textContent !== undefined);
  }),
  zoom: await timed(() => page.mouse.click(100, 260)),
  "zoom out": await timed(() => page.keyboard.press("Escape")),
  invert: await timed(() => page.keyboard.press("i")),
  ranking: await timed(() => page.keyboard.press("3")),
  search: await timed(async () => {
    await page.keyboard.press("/");
    await page.keyboard.press("7");
  }),
};
console.log(JSON.stringify(times));
await browser.close();
