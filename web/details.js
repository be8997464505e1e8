// The side panel: the selected function with its callers and callees, or else where to start.
import { changeCell, costCell, figureList, nameCell, pathCell, tag } from "./cells.js";
import { changesOf, choosingChange, choosingEdit, quoteEdit, selectedChange } from "./changes.js";
import { el } from "./dom.js";
import { ranking, relatives } from "./groups.js";
import { placeName } from "./report.js";
import { adjust, go, selecting } from "./state.js";

/** @typedef {import("./scene.js").Scene} Scene */

const MOST_RELATIVES = 50;
const MOST_SUGGESTIONS = 12;

/**
 * @param {Scene} scene
 * @param {string} title
 * @param {{fn: number, total: number, oldTotal: number}[]} rows The largest first.
 * @param {number} most
 */
function functionList(scene, title, rows, most) {
  const longest = rows.length ? Math.abs(rows[0].total - rows[0].oldTotal) : 0;
  const entries = rows
    .slice(0, most)
    .map(({ fn, total, oldTotal }) =>
      el(
        "button",
        { className: "entry", onclick: () => go(selecting(fn)) },
        nameCell(scene, fn, "tight"),
        scene.isDiff ? changeCell(scene, oldTotal, total, longest) : costCell(scene, total),
      ),
    );
  const more = rows.length > most && el("p", "faint", `and ${rows.length - most} more`);
  return (
    rows.length > 0 && el("section", { ariaLabel: title }, el("h2", {}, title), ...entries, more)
  );
}

/** @param {Scene} scene */
function suggestions(scene) {
  const changes = changesOf(scene, "line");
  if (!changes) {
    const rows = ranking(scene.costs, "function").filter(({ self }) => self);
    const own = rows.map(({ fn, self }) => ({ fn, total: self, oldTotal: 0 }));
    return [functionList(scene, "Most self cost", own, MOST_SUGGESTIONS)];
  }
  const sure = changes.rows.filter((row) => !row.isNoise).slice(0, MOST_SUGGESTIONS / 2);
  const rows = sure.filter(
    ({ old, now }) => Math.abs(now - old) >= Math.abs(sure[0].now - sure[0].old) / 100,
  );
  return [
    el(
      "h2",
      {},
      rows.length
        ? `Largest changes${scene.state.process || scene.state.thread ? " of the whole run" : ""}`
        : changes.count
          ? "All changes are within noise"
          : "No changes",
    ),
    ...rows.flatMap((row) => [
      el(
        "button",
        { className: "entry", onclick: () => go(choosingChange(changes, row)) },
        changes.isByLine && row.place ? pathCell(row.place) : el("span", "name", row.name),
        changeCell(scene, row.old, row.now, Math.abs(rows[0].now - rows[0].old)),
      ),
      quoteEdit(row),
    ]),
  ];
}

/**
 * @param {import("./report.js").Report} report
 * @param {number} index
 */
function editLink(report, index) {
  const { file, line } = report.edits[index];
  const onclick = () => go(choosingEdit(report, index));
  const link = el("button", { className: "link", onclick }, placeName(report, file, line));
  return el("p", "faint", "through the edit at ", link);
}

/** @param {Scene} scene */
export function detailsOf(scene) {
  const { report, selected, costs } = scene;
  if (selected === null) return suggestions(scene);
  const { name, brief, module, file, line } = report.functions[selected];
  const figures = ranking(costs, "function").find(({ fn }) => fn === selected);
  const change = selectedChange(scene);
  const close = () => adjust(selecting(null));
  const place = change?.place ?? placeName(report, file, line);
  return [
    el("button", { className: "close", ariaLabel: "Clear the selection", onclick: close }, "×"),
    el("h2", { className: "selection", title: name }, brief),
    name !== brief && el("details", {}, el("summary", "faint", "Full name"), name),
    el("p", "faint", module),
    place &&
      el(
        "button",
        { className: "link", id: "to source", onclick: () => go({ view: "source" }) },
        place,
      ),
    change && tag(change.mark),
    change && quoteEdit(change),
    change && change.edit !== null && editLink(report, change.edit),
    figureList(scene, figures ?? { self: 0, total: 0, oldSelf: 0, oldTotal: 0 }),
    functionList(scene, "Callers", relatives(costs, selected, "callers"), MOST_RELATIVES),
    functionList(scene, "Callees", relatives(costs, selected, "callees"), MOST_RELATIVES),
  ];
}
