// Opens pages in Chromium, which must stay silent and offline.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch } from "./browser.js";
import { reckon, urlOf } from "./files.js";

const browser = await launch();
after(() => browser.close());

export const tab = (page, name) => page.locator("nav").getByRole("button", { name }).click();

/** The body gets `open`, which takes a page's name, or the arguments that make one. */
export function pageTest(name, body) {
  test(name, async () => {
    const context = await browser.newContext({ viewport: { width: 1400, height: 900 } });
    const faults = [];
    context.on("console", (message) => faults.push(message.text()));
    context.on("weberror", (error) => faults.push(error.error().stack));
    context.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`));
    context.on("request", (request) => {
      if (!request.isNavigationRequest() || !request.url().startsWith("file:"))
        faults.push(request.url());
    });
    try {
      await body(async (source, address = "") => {
        if (Array.isArray(source)) reckon("html", ...source, "-o", "page.html");
        const page = await context.newPage();
        await page.goto(`${urlOf(Array.isArray(source) ? "page.html" : source)}#${address}`);
        await page.waitForSelector("h1, body > .empty");
        return page;
      });
    } finally {
      await context.close();
      assert.deepEqual(faults, []);
    }
  });
}

/** Every row of the table: its cells' texts, its exact figures by column, and its names in full. */
export function tableRows(page) {
  return page.locator(".grid").evaluate((grid) => {
    const rows = [];
    for (let top = 0; top < grid.scrollHeight; top += grid.clientHeight) {
      grid.scrollTop = top;
      grid.dispatchEvent(new Event("scroll"));
      for (const row of grid.querySelectorAll(".rows .row"))
        rows[row.ariaRowIndex - 2] = {
          texts: [...row.children].map((cell) => cell.textContent),
          values: [...row.children].map((cell) => Number(cell.querySelector("data")?.value ?? 0)),
          name: row.querySelector(".main [title]")?.title,
          isSelected: row.ariaSelected === "true",
        };
    }
    return rows;
  });
}

export async function figures(page, selector) {
  return page
    .locator(`${selector} data`)
    .evaluateAll((all) => all.map(({ value }) => Number(value)));
}

/** Moves the pointer to a share of the flame graph's width, and returns the tooltip there. */
export async function pointAt(page, depth, part) {
  const box = await page.locator(".flame canvas").boundingBox();
  await page.mouse.move(box.x + part * box.width, box.y + 20 * depth + 10);
  if (!(await page.locator("#tooltip").count())) return null;
  return [await page.locator("#tooltip b").textContent(), ...(await figures(page, "#tooltip"))];
}

export async function clickAt(page, depth, part) {
  await pointAt(page, depth, part);
  await page.mouse.down();
  await page.mouse.up();
}

export function colourAt(page, depth, part) {
  return page.locator(".flame canvas").evaluate(
    (canvas, [x, y]) => {
      const pixel = new OffscreenCanvas(1, 1).getContext("2d");
      pixel.drawImage(canvas, -Math.round(x * canvas.width), -y);
      return [...pixel.getImageData(0, 0, 1, 1).data];
    },
    [part, 20 * depth + 3],
  );
}
