// Makes pages as a user would, and opens them in a browser that must stay silent and offline.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { launch } from "./browser.js";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "reckon-test-"));
const browser = await launch();
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

export function run(status, program, ...words) {
  const result = spawnSync(program, words, { cwd: folder, encoding: "utf8", maxBuffer: 1e9 });
  assert.equal(result.status, status, result.stderr);
  return result.stdout;
}

export const reckon = (...words) => run(0, process.env.RECKON, ...words);
export const json = (...words) => JSON.parse(reckon(...words, "--format", "json"));

export function write(name, content) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), content);
  return name;
}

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
        const path = join(folder, Array.isArray(source) ? "page.html" : source);
        await page.goto(`${pathToFileURL(path)}#${address}`);
        await page.waitForSelector("h1");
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
