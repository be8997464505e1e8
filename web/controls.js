// The controls that every view shares.
import { figure } from "./cells.js";
import { chooser, el, segments } from "./dom.js";
import { momentName } from "./heap.js";
import { isDark } from "./colours.js";
import { adjust, go } from "./state.js";

/** @typedef {import("./scene.js").Scene} Scene */

/** @param {Scene} scene */
export function metricChooser({ report, metric }) {
  /** @type {[string, string][]} */
  const choices = report.metrics.map(({ name, label }) => [name, label]);
  return chooser("Metric", choices, metric.name, (name) =>
    go({ metric: name, snapshot: "", change: "" }),
  );
}

/** @param {Scene} scene */
export function taskChoosers({ report, state, process, needsProcess, thread }) {
  const { threads, busyThreads } = report;
  const busy = [...new Set(busyThreads.map((index) => threads[index].process))].sort(
    (a, b) => a - b,
  );
  /** @type {[string, string][]} */
  const processes = busy.map((index) => [String(index), report.processes[index]]);
  if (busy.length > 1 && !needsProcess) processes.unshift(["", "all"]);
  /** @param {number} index */
  const keyOf = (index) => `${threads[index].process} ${threads[index].name}`;
  const offered = busyThreads.filter(
    (index) => (process ?? threads[index].process) === threads[index].process,
  );
  const byKey = new Map(offered.map((index) => [keyOf(index), index]));
  /** @type {[string, string][]} */
  const names = [...byKey.values()].map((index) => [String(index), threads[index].name]);
  const hasSiblings = names.length > (process === null ? busy.length : 1);
  return [
    chooser("Process", processes, String(process ?? ""), (value) =>
      go({ process: value, thread: "", snapshot: "" }),
    ),
    hasSiblings &&
      state.view !== "heap" &&
      chooser(
        "Thread",
        [["", "all"], ...names],
        String(thread === null ? "" : byKey.get(keyOf(thread))),
        (value) => go({ thread: value, snapshot: "" }),
      ),
  ];
}

/** @param {Scene} scene */
export function directionSwitch({ isInverted }) {
  return segments(
    [
      ["no", "Top-down"],
      ["yes", "Bottom-up"],
    ],
    isInverted ? "yes" : "no",
    (inverted) => go({ inverted, zoom: "" }),
  );
}

/**
 * Nothing where it would change nothing.
 * @param {Scene} scene
 * @param {boolean} isByLine
 */
export function ownerSwitch({ report, costs }, isByLine) {
  const steps = costs.isOwned ? report.stacks.stepsToAnyOwner : report.stacks.stepsToOwnSource;
  if (
    report.changes ||
    !(costs.isOwned || isByLine) ||
    !costs.remember("owners", () => steps.some(Boolean))
  )
    return null;
  const onchange = () => go({ leaf: costs.keepsLeaf ? "no" : "yes" });
  const title =
    "Leave cost in standard libraries where it is, instead of on your line that called them";
  const box = el("input", { type: "checkbox", id: "leaf", checked: costs.keepsLeaf, onchange });
  return el("label", { className: "field", title }, box, "Library internals");
}

/**
 * What the shares in the view are shares of.
 * @param {Scene} scene
 */
export function wholeLabel(scene) {
  const { timeline, snapshot, costs } = scene;
  const before = costs.old ? [figure(scene, costs.old.total[0]), " → "] : [];
  const whole = el("b", { id: "whole" }, ...before, figure(scene, scene.whole));
  if (!timeline || snapshot === null) return el("span", "whole", whole, " ", scene.metric.label);
  const back = el(
    "button",
    { id: "to peak", onclick: () => go({ snapshot: "" }) },
    "Back to the peak",
  );
  return el("span", "whole", momentName(timeline, snapshot), ": ", whole, " ", back);
}

export function themeSwitch() {
  const onclick = () => adjust({ theme: isDark() ? "light" : "dark" });
  return el(
    "button",
    { id: "theme", title: "Light or dark (t)", ariaLabel: "Switch theme", onclick },
    "◐",
  );
}

/** @param {string[]} notes */
export function noteList(notes) {
  return (
    notes.length > 0 &&
    el("ul", { className: "notes", ariaLabel: "Notes" }, ...notes.map((note) => el("li", {}, note)))
  );
}
