// A short walk through a page in the system's Firefox, which Playwright cannot drive.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import puppeteer from "puppeteer-core";
import { reckon, run, urlOf, writeMassif } from "./files.js";

const browser = await puppeteer.launch({
  browser: "firefox",
  executablePath: process.env.FIREFOX ?? "/usr/bin/firefox-esr",
  timeout: 180000,
  defaultViewport: { width: 1200, height: 800 },
  // Firefox has services of its own that would use the network.
  extraPrefsFirefox: {
    "network.dns.disabled": true,
    "network.captive-portal-service.enabled": false,
    "network.connectivity-service.enabled": false,
  },
});
after(() => browser.close());

const heapOf = (name, size) =>
  writeMassif(
    name,
    [0, "detailed", { load: 100000 }],
    [100, "peak", { load: size, sort: 300000 }],
    [200, "empty", {}],
  );
const [OLD, NEW] = [heapOf("old.out", 600000), heapOf("new.out", 900000)];

function firefoxTest(name, file, body) {
  test(name, async () => {
    const page = await browser.newPage();
    const faults = [];
    page.on("console", (message) => faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.message));
    await page.goto(urlOf(file));
    await page.waitForSelector("h1");
    await body(page);
    await page.close();
    assert.deepEqual(faults, []);
  });
}

const figures = (page, selector) =>
  page.$$eval(`${selector} data`, (all) => all.map(({ value }) => Number(value)));

reckon("html", OLD, "-o", "heap.html");
firefoxTest("Firefox draws a timeline, picks a moment, and searches", "heap.html", async (page) => {
  assert.deepEqual(await figures(page, ".keys"), [600000, 300000]);
  const [drawn, named] = await page.$eval(".chart canvas", (canvas) => {
    const { data } = canvas
      .getContext("2d")
      .getImageData(0.7 * canvas.width, 0.7 * canvas.height, 1, 1);
    return [
      `rgb(${data.slice(0, 3).join(", ")})`,
      document.querySelector(".swatch").style.backgroundColor,
    ];
  });
  assert.equal(drawn, named);
  const { x, y, width, height } = await (await page.$(".chart")).boundingBox();
  await page.mouse.click(x + 0.3 * width, y + height / 2);
  assert.deepEqual(await figures(page, ".keys"), [100000]);
  await page.evaluate(() => history.back());
  await page.waitForSelector("#to\\ peak", { hidden: true });

  for (const key of "2345") await page.keyboard.press(key);
  await page.waitForSelector(".listing");
  await page.click("#tab\\ ranking");
  await page.keyboard.type("/sort\n");
  assert.deepEqual(await figures(page, ".row[aria-selected=true]"), [300000, 300000]);
});

run(1, process.env.RECKON, "gate", OLD, NEW, "--html", "gate.html");
firefoxTest("Firefox follows a verdict's link by keys", "gate.html", async (page) => {
  for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await page.waitForSelector(".row[aria-selected=true]");
  assert.deepEqual(await figures(page, ".row[aria-selected=true]"), [300000, 600000, 900000]);
});
