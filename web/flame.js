// The flame graph: callers above callees, each as wide as its cost.
import { rootBranch } from "./branches.js";
import { figureList, tag } from "./cells.js";
import { changeColour, greyColour, isDark, moduleColours } from "./colours.js";
import { el, fill, freshContext, swatch } from "./dom.js";
import { FlameLayout } from "./flame_layout.js";
import { amount, growth, share } from "./format.js";
import { costThrough, whereabouts } from "./groups.js";
import { whyEmpty } from "./reasons.js";
import { adjust, go, selecting } from "./state.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

/**
 * @typedef {import("./branches.js").Branch} Branch
 * @typedef {import("./scene.js").Scene} Scene
 */

const FLAME_ROW = 20;
const NARROWEST_LABEL = 28;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} width
 */
function fitText(context, text, width) {
  let fitted = text;
  for (
    let length = text.length, taken;
    (taken = context.measureText(fitted).width) > width && length;
  ) {
    length = Math.min(length - 1, Math.floor((length * width) / taken));
    fitted = length > 1 ? `${text.slice(0, length)}…` : "";
  }
  return fitted;
}

/**
 * @param {Scene} scene
 * @param {Branch} branch
 */
function branchName(scene, branch) {
  return branch.parent ? scene.report.functions[branch.fn].brief : "all";
}

/**
 * @param {Scene} scene
 * @param {Branch} branch
 */
function branchFigure(scene, branch) {
  if (!scene.isDiff) return amount(scene.metric, branch.total);
  return branch.total === branch.oldTotal ? "" : growth(branch.oldTotal, branch.total);
}

/**
 * @param {Scene} scene
 * @param {Branch} branch
 */
function describeBranch(scene, branch) {
  const routine = scene.report.functions[branch.fn];
  const place = branch.parent && whereabouts(scene.report, { ...routine, fn: branch.fn });
  return [
    el("b", {}, branch.parent ? routine.name : "all", tag(branch.isInlined ? "inlined" : "")),
    place && el("div", "faint", place),
    figureList(scene, branch),
  ];
}

/** @param {Scene} scene */
function flameLegend(scene) {
  const keys = scene.isDiff
    ? [
        { name: "grew", colour: changeColour(1, 2, isDark()) },
        { name: "shrank", colour: changeColour(2, 1, isDark()) },
        { name: "same", colour: changeColour(1, 1, isDark()) },
      ]
    : moduleColours(scene.costs).legend;
  const through = scene.matches && costThrough(scene.costs, scene.matches);
  return [
    through !== null &&
      el(
        "b",
        { role: "status" },
        `Matches: ${amount(scene.metric, through)} ${share(through, scene.whole)}`,
      ),
    ...keys.map(({ name, colour }) => el("span", {}, swatch(colour), name)),
    scene.isDiff && el("span", "faint", "width: the larger of old and new"),
  ];
}

/** @returns {import("./scene.js").View} */
export function flameView() {
  const canvas = el("canvas");
  const spacer = el("div", {}, canvas);
  const scroller = el(
    "div",
    { className: "flame", tabIndex: 0, role: "application", ariaLabel: "Flame graph" },
    spacer,
  );
  const reason = el("p", "reason");
  const legend = el("div", "legend");
  const spoken = el("div", { className: "spoken", ariaLive: "polite" });
  /** @type {Scene} */
  let scene;
  /** @type {FlameLayout} */
  let layout;
  /** @type {Branch | undefined} */
  let cursor;

  /** @returns {(branch: Branch) => string} */
  function painter() {
    const [onDark, faded, modules] = [isDark(), greyColour(0.18), moduleColours(scene.costs)];
    return (branch) => {
      if (scene.matches && !(branch.parent && scene.matches[branch.fn])) return faded;
      return scene.isDiff
        ? changeColour(branch.oldTotal, branch.total, onDark)
        : modules.of(branch.fn);
    };
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {import("./flame_layout.js").Box} box
   * @param {number} y
   */
  function label(context, { branch, x, width }, y) {
    const brief = branchName(scene, branch);
    const isCramped = branch.parent && context.measureText(brief).width > width - 70;
    const name = fitText(
      context,
      isCramped ? scene.report.functions[branch.fn].tight : brief,
      width - 9,
    );
    context.fillText(name, x + 4, y + FLAME_ROW / 2);
    const cost = branchFigure(scene, branch);
    const start = 4 + context.measureText(name).width + 8;
    context.globalAlpha *= 0.72;
    if (start + context.measureText(cost).width + 5 < width)
      context.fillText(cost, x + start, y + FLAME_ROW / 2);
  }

  function draw() {
    const { clientWidth, clientHeight } = scroller;
    if (layout.width !== clientWidth) layout = new FlameLayout(layout.zoomed, clientWidth);
    layout.extendTo((scroller.scrollTop + 2 * clientHeight) / FLAME_ROW);
    spacer.style.height = `${Math.max(layout.levels.length * FLAME_ROW, clientHeight)}px`;
    const context = freshContext(canvas, clientWidth, clientHeight);
    const [ink, colourOf, top] = [getComputedStyle(canvas).color, painter(), scroller.scrollTop];
    const first = Math.max(0, Math.floor(top / FLAME_ROW));
    for (const box of layout.levels.slice(first, first + clientHeight / FLAME_ROW + 2).flat()) {
      const { branch, x, width } = box;
      const y = branch.depth * FLAME_ROW - top;
      const inner = width > 3 ? width - 1 : width;
      context.globalAlpha = branch.depth < layout.zoomed.depth ? 0.55 : 1;
      context.fillStyle = colourOf(branch);
      context.fillRect(x, y, inner, FLAME_ROW - 1);
      context.fillStyle = context.strokeStyle = ink;
      context.lineWidth = branch === cursor ? 2 : 1;
      if (branch === cursor || (branch.parent && branch.fn === scene.selected))
        context.strokeRect(x + 0.5, y + 0.5, Math.max(inner - 1, 0.1), FLAME_ROW - 2);
      if (width >= NARROWEST_LABEL) label(context, box, y);
    }
  }

  /** @param {Branch} branch */
  function reveal(branch) {
    layout.extendTo(branch.depth + (2 * scroller.clientHeight) / FLAME_ROW);
    spacer.style.height = `${layout.levels.length * FLAME_ROW}px`;
    const y = branch.depth * FLAME_ROW;
    if (y < scroller.scrollTop || y > scroller.scrollTop + scroller.clientHeight * 0.75)
      scroller.scrollTop = y - scroller.clientHeight / 4;
  }

  /** Finds a function that was selected elsewhere, and gives up a zoom that hides it. */
  function showSelection() {
    const line = layout.zoomed.lineage();
    /** @param {number} fn */
    const isSelected = (fn) => fn === scene.selected;
    cursor =
      line.findLast(({ parent, fn }) => parent && isSelected(fn)) ??
      layout.zoomed.widest(isSelected);
    if (cursor) return reveal(cursor);
    cursor = line[0].widest(isSelected);
    if (cursor) queueMicrotask(() => adjust({ zoom: "" }));
  }

  /** @param {Branch} branch */
  const zoomingTo = (branch) => ({
    zoom: branch.path(),
    inverted: scene.isInverted ? "yes" : "no",
  });

  /** @param {Branch} branch */
  function choosing(branch) {
    cursor = branch;
    spoken.textContent = `${branchName(scene, branch)} ${branchFigure(scene, branch)}`;
    return selecting(branch.parent ? branch.fn : null);
  }

  /** @param {MouseEvent} event */
  const pointedAt = (event) =>
    layout.branchAt(Math.floor((event.offsetY + scroller.scrollTop) / FLAME_ROW), event.offsetX);

  canvas.onmousemove = (event) => {
    const branch = pointedAt(event);
    canvas.style.cursor = branch ? "pointer" : "";
    if (branch) showTooltip(event, ...describeBranch(scene, branch));
    else hideTooltip();
  };
  canvas.onmouseleave = hideTooltip;
  canvas.onclick = (event) => {
    const branch = pointedAt(event);
    if (branch) go({ ...choosing(branch), ...zoomingTo(branch) });
  };
  scroller.onkeydown = (event) => {
    if (event.key === "Enter" && cursor) go(zoomingTo(cursor));
    if (!event.key.startsWith("Arrow") || event.altKey) return;
    event.preventDefault();
    const next = layout.neighbour(cursor ?? layout.zoomed, event.key);
    if (!next) return;
    reveal(next);
    adjust(choosing(next));
  };
  scroller.onscroll = draw;
  new ResizeObserver(draw).observe(scroller);

  return {
    element: el("div", "stacked", reason, scroller, legend, spoken),
    update(next) {
      const root = rootBranch(next.costs, next.isInverted);
      const zoomed = root.follow(next.state.zoom);
      const { matches, selected } = next;
      const isNewSearch = next.state.search !== (scene?.state.search ?? "");
      const isNewSelection = selected !== null && selected !== scene?.selected;
      scene = next;
      fill(reason, whyEmpty(scene));
      fill(legend, ...flameLegend(scene));
      if (cursor?.lineage()[0] !== root || (cursor.parent ? cursor.fn : null) !== selected)
        cursor = undefined;
      if (layout?.zoomed !== zoomed) {
        layout = new FlameLayout(zoomed, scroller.clientWidth);
        reveal(cursor ?? zoomed);
      }
      if (isNewSelection && !cursor) showSelection();
      if (matches && isNewSearch) reveal(zoomed.widest((fn) => matches[fn]) ?? zoomed);
      draw();
      return [
        zoomed.parent &&
          el("button", { id: "unzoom", onclick: () => go({ zoom: "" }) }, "Reset zoom"),
      ];
    },
  };
}
