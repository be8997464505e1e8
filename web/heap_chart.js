// Draws memory over time.
import { greyColour } from "./colours.js";
import { freshContext } from "./dom.js";
import { amount } from "./format.js";

/** @typedef {import("./report.js").Timeline} Timeline */

export const BYTES = { unit: "bytes", scale: 0 };
const CHART_MARGIN = { left: 68, right: 16, top: 26, bottom: 30 };

/**
 * @param {Timeline} timeline
 * @param {number} time
 */
export function timeLabel({ unit, scale }, time) {
  const measure = {
    unit: unit === "ms" ? "milliseconds" : unit === "B" ? "bytes" : "count",
    scale,
  };
  return amount(measure, time);
}

/**
 * Round values from 0 up to `most`.
 * @param {number} most
 * @param {number} count About how many.
 * @param {boolean} areBytes
 */
function ticks(most, count, areBytes) {
  const rough = Math.max(most / Math.max(count, 1), 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = areBytes
    ? 2 ** Math.ceil(Math.log2(rough))
    : power * ([1, 2, 5].find((factor) => power * factor >= rough) ?? 10);
  return Array.from({ length: Math.floor(most / step) + 1 }, (_, index) => index * step);
}

/**
 * Returns each snapshot's distance from the left.
 * @param {HTMLCanvasElement} canvas
 * @param {{width: number, height: number}} size
 * @param {Timeline} timeline
 * @param {import("./heap_bands.js").Band[]} bands
 * @param {number} picked
 */
export function drawHeapChart(canvas, { width, height }, timeline, bands, picked) {
  const { snapshots, peak } = timeline;
  const { left, right, top, bottom } = CHART_MARGIN;
  const context = freshContext(canvas, width, height);
  const ink = getComputedStyle(canvas).color;
  const totals = snapshots.map(({ useful, overhead, stacks }) => useful + overhead + stacks);
  const highest = totals.reduce((a, b) => Math.max(a, b), 1);
  const end = snapshots.reduce((latest, { time }) => Math.max(latest, time), 0);
  /** @param {number} part */
  const xOf = (part) => left + (width - left - right) * part;
  /** @param {number} bytes */
  const yOf = (bytes) => height - bottom - ((height - top - bottom) * bytes) / highest;
  const xs = snapshots.map(({ time }, index) =>
    xOf(end ? time / end : index / Math.max(snapshots.length - 1, 1)),
  );

  context.textAlign = "right";
  for (const bytes of ticks(highest, height / 56, true)) {
    context.fillStyle = greyColour(0.3);
    context.fillRect(left, Math.round(yOf(bytes)), width - left - right, 1);
    context.fillStyle = ink;
    context.fillText(amount(BYTES, bytes), left - 8, yOf(bytes));
  }
  context.textAlign = "center";
  for (const time of end ? ticks(end, width / 130, timeline.unit === "B") : []) {
    const text =
      timeline.unit === "i"
        ? `${time.toLocaleString("en-US", { notation: "compact", maximumFractionDigits: 2 }).replace("B", "G")} instr.`
        : timeLabel(timeline, time);
    context.fillText(
      text,
      Math.min(xOf(time / end), width - context.measureText(text).width / 2 - 2),
      height - 10,
    );
  }

  let floor = snapshots.map(() => 0);
  for (const { bytes, colour } of bands) {
    const roof = floor.map((below, index) => below + bytes[index]);
    context.beginPath();
    xs.forEach((x, index) => context.lineTo(x, yOf(roof[index])));
    for (let index = xs.length; index--;) context.lineTo(xs[index], yOf(floor[index]));
    context.fillStyle = colour;
    context.fill();
    floor = roof;
  }

  context.fillStyle = ink;
  xs.forEach(
    (x, index) => snapshots[index].parts && context.fillRect(x - 0.5, height - bottom + 2, 1, 6),
  );
  context.fillRect(xs[picked] - 1, top - 4, 2, height - top - bottom + 12);
  context.beginPath();
  context.arc(xs[peak], yOf(snapshots[peak].useful), 4, 0, 2 * Math.PI);
  context.fill();
  const label = `peak ${amount(BYTES, snapshots[peak].useful)}`;
  const half = context.measureText(label).width / 2 + 2;
  context.fillText(label, Math.max(left + half, Math.min(xs[peak], width - half)), top - 14);
  return xs;
}
