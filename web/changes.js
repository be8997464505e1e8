// The ranked changes of a comparison: the rows of `reckon diff`.
import { changeCell, figure, pathCell, tag } from "./cells.js";
import { el, segments } from "./dom.js";
import { Grid, sortedRows } from "./grid.js";
import { whyEmpty } from "./reasons.js";
import { adjust, go, selecting } from "./state.js";

/**
 * @typedef {import("./report.js").Change} Change
 * @typedef {import("./scene.js").Scene} Scene
 */

/**
 * @param {Scene} scene
 * @param {string} by
 */
export function changesOf(scene, by) {
  return scene.report.changes?.[scene.metricIndex][by === "function" ? "function" : "line"];
}

/**
 * The changes of state that select a row.
 * @param {import("./report.js").Changes} changes
 * @param {Change} row
 * @returns {Partial<import("./state.js").State>}
 */
export function choosingChange({ rows, isByLine }, row) {
  return {
    ...(isByLine ? selecting(row.fn, row.file, row.line) : selecting(row.fn)),
    ...(row.process === null ? {} : { process: String(row.process), thread: "" }),
    by: isByLine ? "" : "function",
    change: String(rows.indexOf(row)),
  };
}

/**
 * The changes of state that show an edited line.
 * @param {import("./report.js").Report} report
 * @param {number} index
 * @returns {Partial<import("./state.js").State>}
 */
export function choosingEdit({ edits, sites }, index) {
  const { file, line } = edits[index];
  const site = sites.line.findIndex((each, at) => each === line && sites.file[at] === file);
  return { ...selecting(sites.fn[site] ?? null, file, line), view: "source", edit: "" };
}

/**
 * The row that was picked, or else the one of the selected line.
 * @param {Scene} scene
 */
export function selectedChange(scene) {
  const { change, by, file, line } = scene.state;
  const rows = changesOf(scene, by)?.rows ?? [];
  if (change) return rows.at(Number(change));
  return rows.find(
    (row) =>
      `${row.file}:${row.line}` === `${file}:${line}` &&
      (row.process ?? scene.process) === scene.process,
  );
}

/**
 * A line as it is, and before that as it was if it has been edited.
 * @param {{source: string | null, oldSource: string | null}} row
 */
export function quoteEdit({ source, oldSource }) {
  const hasOld = oldSource !== null;
  return (
    (hasOld || source !== null) &&
    el(
      "div",
      "quote",
      hasOld && el("del", {}, oldSource),
      source !== null && el(hasOld ? "ins" : "div", {}, source),
    )
  );
}

/**
 * @param {Scene} scene
 * @param {import("./report.js").Changes} changes
 * @returns {import("./grid.js").Column<Change>[]}
 */
function changeColumns(scene, changes) {
  const { rows } = changes;
  /** @param {Change} row */
  const size = (row) => Math.abs(row.now - row.old);
  const longest = rows.length ? size(rows[0]) : 0;
  /** @param {Change} row */
  const name = (row) => [
    el(
      "span",
      { className: "name", title: row.name ?? "" },
      row.fn ? scene.report.functions[row.fn].brief : row.name,
    ),
    tag(row.mark),
    tag(row.isNoise ? "noise" : ""),
    tag(row.oldName ? "renamed" : "", `was ${row.oldName}`),
    tag(row.process === null ? "" : scene.report.processes[row.process]),
  ];
  /** @type {import("./grid.js").Column<Change>[]} */
  const columns = [
    {
      title: "Change",
      kind: "cost wide",
      key: size,
      cell: (row) => changeCell(scene, row.old, row.now, longest),
    },
    {
      title: "Old",
      kind: "number minor",
      key: (row) => row.old,
      cell: (row) => figure(scene, row.old),
    },
    {
      title: "New",
      kind: "number minor",
      key: (row) => row.now,
      cell: (row) => figure(scene, row.now),
    },
    {
      title: "Place",
      kind: changes.isByLine ? "place lone" : "place minor",
      key: (row) => row.place ?? "",
      cell: (row) => pathCell(row.place ?? ""),
    },
    {
      title: "Function",
      kind: changes.isByLine ? "main minor" : "main",
      key: (row) => row.name ?? "",
      cell: name,
    },
  ];
  if (rows.some((row) => row.source ?? row.oldSource))
    columns.push({
      title: "Source",
      kind: "quoted code minor",
      cell: ({ source, oldSource }) =>
        el(
          "span",
          "name",
          source,
          oldSource !== null && el("span", "faint", `${source ? "  " : ""}was: ${oldSource}`),
        ),
    });
  return columns;
}

/** @returns {import("./scene.js").View} */
export function changesView() {
  /** @type {import("./report.js").Changes | undefined} */
  let changes;
  /** @type {Grid<Change>} */
  const grid = new Grid("Changes", {
    select: (row) => changes && adjust(choosingChange(changes, row)),
    open: (row) => changes && go({ view: "source", ...choosingChange(changes, row) }),
    decorate: (row, element) => element.classList.toggle("faint", row.isNoise),
  });
  return {
    element: grid.element,
    update(scene) {
      const { state } = scene;
      changes = changesOf(scene, state.by);
      if (!changes) return [];
      const columns = changeColumns(scene, changes);
      const sought = changes.rows.filter((row) =>
        scene.isSought(row.name, row.oldName, row.place, row.source),
      );
      const rows = sortedRows(sought, columns, state.sort);
      const row =
        selectedChange(scene) ??
        (state.line ? undefined : rows.find(({ fn }) => fn === scene.selected));
      const cursor = row ? rows.indexOf(row) : -1;
      grid.emptyText = changes.count
        ? "Nothing matches the search."
        : whyEmpty(scene) || "Nothing has changed.";
      grid.show(rows, columns, cursor, state.sort || "Change");
      /** @type {[string, string][]} */
      const groupings = [
        ["line", "Lines"],
        ["function", "Functions"],
      ];
      return [
        changesOf(scene, "line")?.isByLine &&
          segments(groupings, changes.isByLine ? "line" : "function", (by) =>
            go({ by, change: "" }),
          ),
        changes.count > changes.rows.length &&
          el("span", "faint", `The largest ${changes.rows.length} of ${changes.count} changes`),
      ];
    },
  };
}
