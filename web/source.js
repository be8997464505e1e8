// Source text with costs beside it.
import { changeCell, costCell, figure, tag } from "./cells.js";
import { changesOf, selectedChange } from "./changes.js";
import { chooser, el, fill } from "./dom.js";
import { amount, signedAmount } from "./format.js";
import { Grid } from "./grid.js";
import { ranking } from "./groups.js";
import { whyNoLines } from "./reasons.js";
import { indexIn } from "./scene.js";
import { adjust, go, selecting } from "./state.js";

/**
 * @typedef {import("./groups.js").Ranked} Ranked
 * @typedef {import("./scene.js").Scene} Scene
 * @typedef {{kind: "" | "gap" | "was" | "edited" | "removed", line: number, text?: string, cost?: Ranked}} Listed
 */

/** @type {Record<import("./report.js").SourceState, string>} */
const SOURCE_REMARKS = {
  missing: "This file was not found when the page was made; --source DIR says where to look.",
  newer: "This file was changed between the build and the recording, so its text is not shown.",
  unchecked: "The profile cannot tell whether this text is what was measured.",
  changed: "This file has changed since it was measured. Lines that were edited have no text here.",
  measured: "",
};

/** @param {Ranked} row */
const ownSize = (row) => Math.abs(row.self - row.oldSelf);

/**
 * Each file's lines with cost, the file with the most cost or change first.
 * @param {import("./costs.js").Costs} costs
 */
function linesByFile(costs) {
  /** @type {Map<number, {size: number, change: number, rows: Ranked[]}>} */
  const files = new Map();
  for (const row of ranking(costs, "line")) {
    const file = files.get(row.file) ?? { size: 0, change: 0, rows: [] };
    file.size += ownSize(row);
    file.change += row.self - row.oldSelf;
    file.rows.push(row);
    if (row.file) files.set(row.file, file);
  }
  return new Map([...files].sort((a, b) => b[1].size - a[1].size));
}

/**
 * @param {Scene} scene
 * @param {number} file
 * @param {Ranked[]} costly
 */
function listLines(scene, file, costly) {
  const texts = new Map(scene.report.sources?.[file]?.lines);
  const costs = new Map(costly.filter((row) => row.line).map((row) => [row.line, row]));
  const edited = changesOf(scene, "line")?.rows.filter(
    (row) => row.file === file && row.mark === "edited",
  );
  const leading = scene.report.edits.filter((edit) => edit.file === file && edit.line > 0);
  const removals = scene.report.edits
    .filter((edit) => edit.file === file && edit.line < 0)
    .sort((a, b) => a.position - b.position || b.line - a.line);
  const edits = new Map([...leading, ...(edited ?? [])].map((row) => [row.line, row.oldSource]));
  const numbers = new Set([...texts.keys(), ...costs.keys(), ...edits.keys()]);
  /** @type {Listed[]} */
  const listed = [];
  /** @param {number} next The line that follows. */
  const listRemovals = (next) => {
    while (removals.length && removals[0].position < next) {
      const [{ line, position, oldSource }] = removals.splice(0, 1);
      const indent = /^\s*/.exec(texts.get(position) ?? "")?.[0];
      listed.push({ kind: "removed", line, text: oldSource ? indent + oldSource : undefined });
    }
  };
  let last = Infinity;
  for (const line of [...numbers].filter(Boolean).sort((a, b) => a - b)) {
    listRemovals(line);
    if (texts.size && line > last + 1) listed.push({ kind: "gap", line: 0 });
    last = line;
    const was = edits.get(line);
    const indent = /^\s*/.exec(texts.get(line) ?? "")?.[0];
    if (was) listed.push({ kind: "was", line: 0, text: indent + was });
    listed.push({
      kind: edits.has(line) ? "edited" : "",
      line,
      text: texts.get(line),
      cost: costs.get(line),
    });
  }
  listRemovals(Infinity);
  for (const cost of costly) if (!cost.line) listed.push({ kind: "", line: 0, cost });
  return listed;
}

/**
 * @param {Scene} scene
 * @param {Ranked[]} costly
 * @returns {import("./grid.js").Column<Listed>[]}
 */
function sourceColumns(scene, costly) {
  const longest = costly.reduce((most, row) => Math.max(most, ownSize(row)), 0);
  /** @param {Listed} row */
  const code = ({ kind, line, text, cost }) => {
    if (kind === "gap") return "⋯";
    const lineless = scene.isDiff ? "gone or no line" : "no line";
    if (text === undefined)
      return [
        el("span", "faint", cost && scene.report.functions[cost.fn].brief),
        tag(line ? "" : lineless),
      ];
    return scene.matches && scene.isSought(text) ? el("mark", {}, text) : text;
  };
  /** @type {import("./grid.js").Column<Listed>[]} */
  const figures = scene.isDiff
    ? [
        {
          title: "Change",
          kind: "cost wide",
          cell: ({ cost }) => cost && changeCell(scene, cost.oldSelf, cost.self, longest),
        },
        {
          title: "New",
          kind: "number minor",
          cell: ({ cost }) => (cost?.self ? figure(scene, cost.self) : ""),
        },
      ]
    : [
        { title: "Self", kind: "cost", cell: ({ cost }) => cost && costCell(scene, cost.self) },
        {
          title: "Total",
          kind: "cost minor",
          cell: ({ cost }) => cost && costCell(scene, cost.total),
        },
      ];
  return [
    ...figures,
    {
      title: "Line",
      kind: "line",
      cell: ({ kind, line }) => (kind === "was" || line < 0 ? "was" : line ? String(line) : ""),
    },
    {
      title: "Source",
      kind: "main code",
      cell: (row) =>
        [
          code(row),
          row.kind === "edited" && tag("edited"),
          row.kind === "removed" && tag(`old line ${-row.line}, removed`),
        ].flat(),
    },
  ];
}

/**
 * The line that says most about the selected function, or about the file or the whole profile.
 * @param {Scene} scene
 * @param {number | null} file
 */
function costliestLine(scene, file) {
  const rows = ranking(scene.costs, "line").filter(
    (row) => row.file && (file ?? row.file) === row.file,
  );
  const own = rows.filter((row) => row.fn === scene.selected);
  if (!own.length && scene.selected !== null && file === null) return undefined;
  const withText = rows.filter((row) => scene.report.sources?.[row.file]?.lines.length);
  /** @param {Ranked} row */
  const size = (row) => (own.length ? Math.abs(row.total - row.oldTotal) : ownSize(row));
  // A file without line numbers is no place to start.
  const places = withText.length
    ? withText
    : rows.filter((row) => row.line || file || scene.isDiff);
  const candidates = own.length ? own : places;
  return candidates.reduce(
    (best, row) => (best && size(best) >= size(row) ? best : row),
    candidates.at(0),
  );
}

/** @returns {import("./scene.js").View} */
export function sourceView() {
  let file = 0;
  /** @type {(text: string) => boolean} */
  let isSought;
  const reason = el("div", "reason");
  const remark = el("p", "remark");
  /** @type {Grid<Listed>} */
  const grid = new Grid("Source", {
    select: ({ line, cost }) =>
      adjust(
        cost
          ? selecting(cost.fn, file, line)
          : { file: String(file), line: String(line || ""), change: "" },
      ),
    decorate: ({ kind }, element) => kind && element.classList.add(kind),
  });
  grid.element.classList.add("listing");
  return {
    element: el("div", "stacked", reason, remark, grid.element),
    seek(step) {
      const found = grid.rows.flatMap(({ text }, index) => (text && isSought(text) ? [index] : []));
      if (step < 0) found.reverse();
      if (found.length)
        grid.moveTo(found.find((index) => step * (index - grid.cursor) > 0) ?? found[0]);
      return found.length > 0;
    },
    update(scene) {
      const { report, state, selected, costs } = scene;
      isSought = scene.isSought;
      const files = costs.remember("files", () => linesByFile(costs));
      const named = indexIn(state.file, report.files);
      const hottest = costliestLine(scene, named);
      const routine = selected === null ? undefined : report.functions[selected];
      const lastFile = file;
      file = named ?? hottest?.file ?? routine?.file ?? 0;
      const isSameFile = file === lastFile;
      const costly = files.get(file)?.rows ?? [];
      const rows = listLines(scene, file, costly);
      const isLineless = state.change && state.file && !state.line;
      const removal = isLineless ? selectedChange(scene)?.removal : null;
      const line = isLineless
        ? (report.edits[removal ?? -1]?.line ?? 0)
        : Number(state.line) || (hottest?.line ?? routine?.line);
      // The reader may stand on a row that has no number.
      const staysPut = isSameFile && named !== null && !state.line && rows[grid.cursor]?.line === 0;
      const cursor = staysPut
        ? grid.cursor
        : rows.findIndex(
            (row) =>
              row.line === line &&
              (line || (row.cost && (selected ?? row.cost.fn) === row.cost.fn)),
          );
      const found = report.sources?.[file];
      const leftOut = file && !report.sources ? "This page was made with --no-source." : "";
      const isByFunction = changesOf(scene, "line")?.isByLine === false;
      fill(
        remark,
        isByFunction
          ? "These profiles are compared by function; see the note above."
          : rows.length && rows.every((row) => !row.line) && !scene.isDiff
            ? "The profile has no line numbers for this file, so these are its functions."
            : found && rows.length
              ? SOURCE_REMARKS[found.state]
              : leftOut,
      );
      fill(reason, ...whyNoLines(scene, rows.length > 0));
      const longest = rows.reduce((most, row) => Math.max(most, row.text?.length ?? 0), 0);
      grid.element.style.setProperty("--longest", `${longest + 8}ch`);
      if (!isSameFile) [grid.cursor, grid.element.scrollTop] = [-1, 0];
      grid.show(rows, sourceColumns(scene, costly), cursor);
      /** @type {[string, string][]} */
      const choices = [...files].map(([index, { change }]) => [
        String(index),
        `${report.files[index]}  (${(scene.isDiff ? signedAmount : amount)(scene.metric, change)})`,
      ]);
      if (!files.has(file)) choices.unshift([String(file), report.files[file] ?? "none"]);
      return [
        chooser("File", choices, String(file), (value) =>
          go({ file: value, line: "", change: "" }),
        ) || el("span", {}, report.files[file]),
      ];
    },
  };
}
