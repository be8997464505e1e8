import assert from "node:assert/strict";
import { json, program, reckon, run, write, writeMassif } from "./files.js";
import { figures, pageTest, pointAt, tab, tableRows } from "./harness.js";

const MIB = 1 << 20;
const [LEFT, RIGHT, TOP, BOTTOM] = [68, 16, 26, 30];

async function clickChart(page, part) {
  const { x, y, width, height } = await page.locator(".chart").boundingBox();
  await page.mouse.click(x + LEFT + part * (width - LEFT - RIGHT), y + height - BOTTOM - 2);
}

const listed = (page) =>
  page
    .locator(".key")
    .evaluateAll((keys) =>
      keys.map((key) => [
        key.querySelector(".name").textContent,
        Number(key.querySelector("data").value),
      ]),
    );

/** For each key, the share of the chart's height that has its colour, at a share of the width. */
function painted(page, part) {
  return page.locator(".chart canvas").evaluate(
    (canvas, { part, margins: [left, right, top, bottom] }) => {
      const height = canvas.height - top - bottom;
      const column = new OffscreenCanvas(1, height).getContext("2d");
      column.drawImage(canvas, -Math.round(left + part * (canvas.width - left - right)), -top);
      const { data } = column.getImageData(0, 0, 1, height);
      const colours = Array.from(
        { length: height },
        (_, y) => `rgb(${data.slice(4 * y, 4 * y + 3).join(", ")})`,
      );
      return [...document.querySelectorAll(".key .swatch")].map(
        ({ style }) => colours.filter((colour) => colour === style.backgroundColor).length / height,
      );
    },
    { part, margins: [LEFT, RIGHT, TOP, BOTTOM] },
  );
}

/** A click at `part` lists these owners, and the chart shows them at their sizes. */
async function assertHeld(page, part, highest, owners) {
  await clickChart(page, part);
  const keys = (await listed(page)).filter(([name]) => name !== "allocator overhead");
  assert.deepEqual(Object.fromEntries(keys), owners, `at ${part}`);
  const shares = await painted(page, part);
  keys.forEach(([name, bytes], index) =>
    assert.ok(Math.abs(shares[index] - bytes / highest) < 0.01, `${name} at ${part}: ${shares}`),
  );
}

pageTest("a recorded plateau is flat, and has its owners from end to end", async (open) => {
  run(0, "gcc", "-O2", "-g", "-D_GNU_SOURCE", program("heap_phases.c"), "-o", "phases");
  reckon("heap", "-o", "phases.reckon", "./phases", "plateaus");
  const page = await open(["phases.reckon"]);
  const { rows } = json("timeline", "phases.reckon");
  const end = rows.at(-1).time;
  for (const sizes of [
    { base: 1, early: 40 },
    { base: 1, large: 35, small: 15 },
    { base: 1, small: 15 },
  ]) {
    const owners = Object.fromEntries(
      Object.entries(sizes).map(([name, size]) => [name, size * MIB]),
    );
    const total = Object.values(owners).reduce((a, b) => a + b);
    const first = rows.findIndex((row) => row.useful_bytes === total);
    const next = rows.find((row, index) => index > first && row.useful_bytes !== total);
    const [from, to] = [rows[first].time, next?.time ?? end];
    for (const within of [0.25, 0.5, 0.9])
      await assertHeld(page, (from + within * (to - from)) / end, 51 * MIB, owners);
  }
});

pageTest(
  "a Massif snapshot holds until the next, and gets no owners that it lacks",
  async (open) => {
    const file = writeMassif(
      "steps.out",
      [0, "detailed", { a: 100, b: 300 }],
      [100, "empty", { a: 400 }],
      [200, "detailed", { a: 300, b: 100 }],
      [300, "empty", { a: 600, b: 400 }],
      [400, "peak", { a: 600, b: 400 }],
      [400, "empty", { b: 400 }],
      [500, "empty", {}],
    );
    const page = await open([file]);
    await assertHeld(page, 0.17, 1000, { a: 100, b: 300 });
    await assertHeld(page, 0.55, 1000, { a: 300, b: 100 });
    await assertHeld(page, 0.62, 1000, { a: 600, b: 400 });
    await assertHeld(page, 0.3, 1000, { "heap, owners not recorded": 400 });
    assert.deepEqual(await pointAt(page, 1, 0.5), ["[unattributed]", 400, 400]);
    await assertHeld(page, 0.9, 1000, { "heap, owners not recorded": 400 });
    await page.getByRole("button", { name: "nearest" }).click();
    assert.equal(await page.locator(".keys h2").textContent(), "At 400 ms, the peak");
  },
);

pageTest("the peak's owners come first, and any moment names its own", async (open) => {
  const turns = [...Array(20).keys()].map((i) => [i, "detailed", { [`turn${i}`]: 300 + i }]);
  const held = { middle: 120, most: 280, least: 80 };
  const page = await open([
    writeMassif("turns.out", ...turns, [20, "peak", held], [25, "empty", {}]),
  ]);
  assert.deepEqual(await listed(page), [
    ["most", 280],
    ["middle", 120],
    ["least", 80],
  ]);
  for (const i of [0, 19])
    await assertHeld(page, (0.96 * (i + 0.5)) / 25, 480, { [`turn${i}`]: 300 + i });
  for (const heading of ["At 0", "At 20.0 ms, the peak"]) {
    await page.goBack();
    await page.getByRole("heading", { name: heading, exact: true }).waitFor();
  }
});

pageTest("a lone snapshot and one of nothing but thread stacks are drawn", async (open) => {
  const lone = await open([writeMassif("lone.out", [7, "empty", { a: 500 }])]);
  await assertHeld(lone, 0.98, 500, { "heap, owners not recorded": 500 });
  assert.match(await lone.locator(".keys p").textContent(), /No snapshot has stacks/);
  const stacks = await open([
    writeMassif("stacks.out", [0, "detailed", {}, 50], [9, "peak", {}, 200]),
  ]);
  assert.match(await stacks.locator("main .reason").textContent(), /Nothing was seen on the heap/);
  await assertHeld(stacks, 0.5, 200, { "thread stacks": 50 });
});

pageTest("picking a snapshot shows its stacks", async (open) => {
  const snapshot = (number, kind, ...parts) => {
    const sum = parts.reduce((a, b) => a + b, 0);
    const owners = parts.map(
      (size, i) => ` n0: ${size} 0x${i + 1}: ${["load", "sort"][i]} (a.c:${i + 1})\n`,
    );
    return `snapshot=${number}\ntime=${100 * number}\nmem_heap_B=${sum}\nmem_heap_extra_B=8\nmem_stacks_B=0\nheap_tree=${kind}\nn${parts.length}: ${sum} (heap allocation functions)\n${owners.join("")}`;
  };
  const snapshots = [
    snapshot(0, "detailed", 100),
    snapshot(1, "peak", 600, 300),
    snapshot(2, "detailed", 50, 150),
  ];
  const page = await open([
    write("massif.out", `desc: none\ncmd: a\ntime_unit: ms\n${snapshots.join("")}`),
  ]);
  assert.equal(await page.locator(".keys h2").textContent(), "At 100 ms, the peak");
  assert.deepEqual(await figures(page, ".keys"), [600, 300, 8]);
  assert.deepEqual(await pointAt(page, 1, 0.6), ["load", 600, 600]);
  const chart = await page.locator(".chart").boundingBox();
  await page.mouse.click(chart.x + 0.95 * chart.width, chart.y + chart.height / 2);
  assert.deepEqual(await figures(page, ".keys"), [150, 50, 8]);
  assert.deepEqual(await pointAt(page, 1, 0.6), ["sort", 150, 150]);
  await tab(page, "Ranking");
  assert.deepEqual(
    (await tableRows(page)).map(({ values }) => values[0]),
    [150, 50],
  );
  await page.getByRole("button", { name: "Back to the peak" }).click();
  assert.deepEqual(await figures(page, "#whole"), [900]);
});

pageTest("a moment's owners are listed by their size then", async (open) => {
  const file = writeMassif(
    "order.out",
    [0, "detailed", { steady: 10, early: 40 }],
    [10, "peak", { steady: 10, late: 50 }],
    [20, "empty", {}],
  );
  const page = await open([file]);
  await clickChart(page, 0.25);
  assert.deepEqual(await listed(page), [
    ["early", 40],
    ["steady", 10],
  ]);
});

pageTest("a peak without stacks does not get those of a heap that was freed", async (open) => {
  const file = writeMassif(
    "freed.out",
    [0, "peak", { gone: 36 }],
    [10, "empty", {}],
    [20, "empty", { late: 48 }],
  );
  const page = await open([file]);
  assert.deepEqual(await listed(page), [["heap, owners not recorded", 48]]);
  assert.match(await page.locator(".keys").textContent(), /no stacks: Massif keeps/);
});
