// Memory over time by owner, above the stacks of the snapshot that is picked.
import { factList, pathCell } from "./cells.js";
import { el, fill, swatch } from "./dom.js";
import { flameView } from "./flame.js";
import { amount } from "./format.js";
import { heapBands } from "./heap_bands.js";
import { BYTES, drawHeapChart, timeLabel } from "./heap_chart.js";
import { PEAK_METRIC } from "./scene.js";
import { adjust, go, selecting } from "./state.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

/** @typedef {import("./report.js").Timeline} Timeline */

/**
 * "At 1.20 s", and so on.
 * @param {Timeline} timeline
 * @param {number} index
 */
export function momentName(timeline, index) {
  const time = timeLabel(timeline, timeline.snapshots[index].time);
  const text =
    timeline.unit === "ms"
      ? `At ${time}`
      : `After ${time} ${timeline.unit === "B" ? "allocated and freed" : "instructions"}`;
  return index === timeline.peak ? `${text}, the peak` : text;
}

/**
 * @param {Timeline} timeline
 * @param {number} index
 */
function describeMoment(timeline, index) {
  const { useful, overhead, stacks, resident } = timeline.snapshots[index];
  /** @type {[string, number | null][]} */
  const sizes = [
    ["Overhead", overhead],
    ["Thread stacks", stacks],
    ["Resident", resident],
  ];
  return [
    el("b", {}, momentName(timeline, index)),
    factList([
      ["Heap", amount(BYTES, useful)],
      ...sizes.map(
        ([name, bytes]) =>
          /** @type {[string, string]} */ ([name, bytes ? amount(BYTES, bytes) : ""]),
      ),
    ]),
  ];
}

/**
 * @param {import("./scene.js").Scene} scene
 * @param {import("./heap_bands.js").Band} band
 * @param {number} index
 */
function bandKey({ report }, { name, place, site, colour, bytes }, index) {
  const { fn, file, line } = report.sites;
  const size = el("data", { value: String(bytes[index]) }, amount(BYTES, bytes[index]));
  const content = [
    swatch(colour),
    size,
    el("span", { className: "name", title: name }, name),
    pathCell(place),
  ];
  if (site === null) return el("div", "key", ...content);
  const choice = selecting(fn[site], file[site], line[site]);
  const onclick = () => go({ ...choice, view: "source" });
  return el("button", { className: "key", id: `owner ${site}`, onclick }, ...content);
}

/** @returns {import("./scene.js").View} */
export function heapView() {
  const canvas = el("canvas");
  const chart = el(
    "div",
    { className: "chart", tabIndex: 0, role: "slider", ariaLabel: "Snapshot" },
    canvas,
  );
  const keys = el("div", "keys");
  const flame = flameView();
  /** @type {Timeline | undefined} */
  let timeline;
  /** @type {import("./heap_bands.js").Band[]} */
  let bands = [];
  /** @type {number[]} */
  let xs = [];
  let picked = 0;

  function draw() {
    if (timeline)
      xs = drawHeapChart(
        canvas,
        { width: chart.clientWidth, height: chart.clientHeight },
        timeline,
        bands,
        picked,
      );
    else canvas.width = 0;
  }

  const detailed = () =>
    timeline?.snapshots.flatMap(({ parts }, index) => (parts ? [index] : [])) ?? [];
  /** @type {(indexes: number[], x: number) => number | undefined} */
  const nearest = (indexes, x) =>
    indexes.sort((a, b) => Math.abs(xs[a] - x) - Math.abs(xs[b] - x))[0];
  /** @param {number | undefined} index */
  const pick = (index) =>
    index !== undefined &&
    adjust({
      metric: PEAK_METRIC,
      thread: "",
      snapshot: index === timeline?.peak ? "" : String(index),
    });

  canvas.onmousemove = (event) => {
    const index = nearest([...xs.keys()], event.offsetX);
    if (timeline && index !== undefined) showTooltip(event, ...describeMoment(timeline, index));
  };
  canvas.onmouseleave = hideTooltip;
  canvas.onclick = (event) => pick(nearest(detailed(), event.offsetX));
  chart.onkeydown = (event) => {
    if (event.key === "ArrowRight") pick(detailed().find((index) => index > picked));
    if (event.key === "ArrowLeft") pick(detailed().findLast((index) => index < picked));
  };
  new ResizeObserver(draw).observe(chart);

  return {
    element: el("div", "stacked", el("div", "timeline", chart, keys), flame.element),
    update(scene) {
      timeline = scene.timeline;
      picked = scene.snapshot ?? timeline?.peak ?? 0;
      bands = timeline ? heapBands(scene.costs, timeline) : [];
      const moment = timeline ? momentName(timeline, picked) : "This process has no timeline.";
      Object.assign(chart, { ariaValueNow: String(picked), ariaValueText: moment });
      const isEstimated =
        detailed().length > 1 && timeline?.snapshots.some(({ parts, useful }) => !parts && useful);
      fill(
        keys,
        el("h2", {}, moment),
        ...bands.map((band) => bandKey(scene, band, picked)),
        isEstimated &&
          el("p", "faint", "Ticks mark snapshots with stacks. Shares between them are estimated."),
      );
      draw();
      return flame.update(scene);
    },
  };
}
