// Going from one function that matches the search to the next.
import { ranking } from "./groups.js";
import { isStub } from "./report.js";
import { adjust, go, selecting } from "./state.js";

/** @type {number | null} The function that Enter last went to, in this search. */
let lastMatch = null;

/** @param {string} search */
export function startSearch(search) {
  lastMatch = null;
  adjust({ search });
}

/**
 * The lower the better: the whole name, its last part, its start, any part, and only the path. A
 * linker's stub comes after all other names, since the work is not done there.
 * @param {import("./report.js").Routine} routine
 * @param {string} sought In lower case.
 */
function looseness(routine, sought) {
  const name = routine.name.toLowerCase();
  // Without parameters, template arguments, a symbol's version or a compiler's suffix.
  const bare = name
    .replaceAll("(anonymous namespace)", "")
    .replace(/(?<=\w)(\(|<[^:]*$|@| \[clone|\.(part|isra|constprop|cold)\b).*/, "");
  const lastPart = bare.split(/::|[. ]/).at(-1) ?? "";
  const isNamed = !isStub(routine) || sought.includes("@");
  return [
    isNamed && (name === sought || bare === sought),
    isNamed && (lastPart === sought || bare.endsWith(`::${sought}`)),
    isNamed && (name.startsWith(sought) || lastPart.startsWith(sought)),
    isNamed && name.includes(sought),
    name.includes(sought),
    true,
  ].indexOf(true);
}

/**
 * Selects the best match, or else the one after the last. Of equal matches, the costliest is first.
 * @param {import("./scene.js").Scene} scene
 * @param {number} step 1, or -1 to go back.
 */
export function selectMatch({ report, costs, matches, sought, selected }, step) {
  const found = ranking(costs, "function")
    .filter(({ fn }) => matches?.[fn])
    .map(({ fn, total }) => ({ fn, total, rank: looseness(report.functions[fn], sought) }))
    .sort((a, b) => a.rank - b.rank || b.total - a.total);
  if (!found.length) return;
  const at = selected === lastMatch ? found.findIndex(({ fn }) => fn === selected) : -1;
  lastMatch = found[at < 0 ? 0 : (at + step + found.length) % found.length].fn;
  // A step of its own, since the flame graph gives up its zoom for a match outside it.
  go(selecting(lastMatch));
}
