// The sortable ranking.
import { costCell, nameCell, pathCell } from "./cells.js";
import { el, segments } from "./dom.js";
import { Grid, sortedRows } from "./grid.js";
import { ranking, whereabouts } from "./groups.js";
import { whyEmpty } from "./reasons.js";
import { placeName } from "./report.js";
import { adjust, go, selecting } from "./state.js";

/**
 * @typedef {import("./groups.js").Ranked} Ranked
 * @typedef {import("./groups.js").Grouping} Grouping
 * @typedef {import("./scene.js").Scene} Scene
 */

/** @type {[Grouping, string][]} */
const GROUPINGS = [
  ["function", "Functions"],
  ["line", "Lines"],
  ["file", "Files"],
  ["module", "Modules"],
];

/**
 * @param {Scene} scene
 * @param {Grouping} by
 * @returns {import("./grid.js").Column<Ranked>[]}
 */
function rankingNames(scene, by) {
  const { report } = scene;
  /** @type {(title: string, kind: string, key: (row: Ranked) => string) => import("./grid.js").Column<Ranked>} */
  const textColumn = (title, kind, key) => ({
    title,
    kind,
    key,
    cell: (row) => pathCell(key(row)),
  });
  if (by === "file" || by === "module")
    return [
      textColumn(
        by === "file" ? "File" : "Module",
        "main",
        (row) => whereabouts(report, row) || report.functions[row.fn].name,
      ),
    ];
  return [
    {
      title: "Function",
      kind: "main",
      key: ({ fn }) => report.functions[fn].name,
      cell: ({ fn }) => nameCell(scene, fn),
    },
    {
      title: "Module",
      kind: "module minor",
      key: ({ fn }) => report.functions[fn].module,
      cell: ({ fn }) => el("span", "name", report.functions[fn].module),
    },
    textColumn("Source", by === "line" ? "place" : "place minor", (row) =>
      placeName(report, row.file, row.line),
    ),
  ];
}

/** @returns {import("./scene.js").View} */
export function rankingView() {
  /** @type {Grouping} */
  let by = "function";
  /** @type {(row: Ranked) => string} */
  let moduleOf;
  /** @param {Ranked} row */
  const choosing = (row) =>
    by === "function"
      ? selecting(row.fn)
      : selecting(by === "line" ? row.fn : null, row.file, row.line);
  /** @type {Grid<Ranked>} */
  const grid = new Grid("Ranking", {
    select: (row) => adjust(choosing(row)),
    open: (row) =>
      go(
        by === "module" ? { by: "", search: moduleOf(row) } : { view: "source", ...choosing(row) },
      ),
  });
  return {
    element: grid.element,
    update(scene) {
      const { state, report } = scene;
      moduleOf = (row) => whereabouts(report, row);
      by = GROUPINGS.find(([name]) => name === state.by)?.[0] ?? "function";
      /** @type {import("./grid.js").Column<Ranked>[]} */
      const columns = [
        {
          title: "Self",
          kind: "cost",
          key: (row) => Math.abs(row.self),
          cell: (row) => costCell(scene, row.self),
        },
        {
          title: "Total",
          kind: "cost minor",
          key: (row) => Math.abs(row.total),
          cell: (row) => costCell(scene, row.total),
        },
        ...rankingNames(scene, by),
      ];
      const hasFunctions = by === "function" || by === "line";
      const all = ranking(scene.costs, by);
      const sought = scene.matches
        ? all.filter(
            (row) =>
              (hasFunctions && scene.matches?.[row.fn]) || scene.isSought(whereabouts(report, row)),
          )
        : all;
      const rows = sortedRows(sought, columns, state.sort);
      const isOfLine = by === "line" && state.line;
      const isOfGroup = !hasFunctions && scene.selected === null;
      const cursor = isOfGroup
        ? Math.min(grid.cursor, rows.length - 1)
        : grid.find(rows, (row) =>
            isOfLine
              ? `${row.file}` === state.file && `${row.line}` === state.line
              : row.fn === scene.selected,
          );
      grid.emptyText = all.length ? "Nothing matches the search." : whyEmpty(scene);
      grid.show(rows, columns, cursor, state.sort || "Self");
      return [
        segments(GROUPINGS, by, (value) => {
          grid.cursor = -1;
          go({ by: value, sort: "" });
        }),
      ];
    },
  };
}
