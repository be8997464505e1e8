// A heap timeline split among its largest owners.
import { bandColour, greyColour } from "./colours.js";
import { whereabouts } from "./groups.js";

/**
 * @typedef {import("./report.js").Timeline} Timeline
 * @typedef {{name: string, place: string, site: number | null, colour: string, bytes: number[]}} Band
 */

const MOST_OWNERS = 7;

/**
 * Each owner line's bytes at the snapshots that have stacks.
 * @param {import("./costs.js").Costs} costs
 * @param {Timeline} timeline
 */
function findOwners(costs, { snapshots }) {
  const { sites, stacks } = costs.report;
  /** @type {Map<string, {site: number, bytes: number[]}>} */
  const owners = new Map();
  snapshots.forEach(({ parts }, index) => {
    for (let i = 0; parts && i < parts.length; i += 2) {
      const site = stacks.site[costs.owner(parts[i], true)];
      const key =
        sites.file[site] && sites.line[site]
          ? `${sites.file[site]}:${sites.line[site]}`
          : `${site}`;
      const owner = owners.get(key) ?? { site, bytes: snapshots.map(() => 0) };
      owner.bytes[index] += parts[i + 1];
      owners.set(key, owner);
    }
  });
  return [...owners.values()]
    .map((owner) => ({ ...owner, most: owner.bytes.reduce((a, b) => Math.max(a, b)) }))
    .sort((a, b) => b.most - a.most)
    .filter((owner, _, all) => owner.most >= all[0].most / 200)
    .slice(0, MOST_OWNERS);
}

/**
 * Between snapshots that have stacks, an owner's share moves evenly from one to the next.
 * @param {number[]} bytes
 * @param {Timeline} timeline
 */
function fillBetween(bytes, { snapshots }) {
  const known = snapshots.flatMap(({ parts, useful }, index) => (parts && useful ? [index] : []));
  let next = 0;
  return snapshots.map(({ useful }, index) => {
    while (next < known.length && known[next] < index) next++;
    const after = known[next] ?? known[next - 1];
    const before = known[next - 1] ?? after;
    if (after === index) return bytes[index];
    const part = after === before ? 0 : (index - before) / (after - before);
    const [from, to] = [before, after].map((at) => bytes[at] / snapshots[at].useful);
    return useful * (from + (to - from) * part);
  });
}

/**
 * From the bottom of the chart up.
 * @param {import("./costs.js").Costs} costs
 * @param {Timeline} timeline
 * @returns {Band[]}
 */
export function heapBands(costs, timeline) {
  const { report } = costs;
  const { snapshots } = timeline;
  const owners = findOwners(costs, timeline).map(({ site, bytes }, index) => {
    const { fn, file, line } = report.sites;
    return {
      name: report.functions[fn[site]].brief,
      place: whereabouts(report, { fn: fn[site], file: file[site], line: line[site] }),
      site,
      colour: bandColour(index),
      bytes: fillBetween(bytes, timeline),
    };
  });
  const rest = snapshots.map(({ useful }, index) =>
    Math.max(0, Math.round(owners.reduce((left, { bytes }) => left - bytes[index], useful))),
  );
  /** @type {(name: string, strength: number, bytes: number[]) => Band} */
  const grey = (name, strength, bytes) => ({
    name,
    place: "",
    site: null,
    colour: greyColour(strength),
    bytes,
  });
  return [
    ...owners,
    grey(owners.length ? "other owners" : "heap", 0.85, rest),
    grey(
      "allocator overhead",
      0.4,
      snapshots.map(({ overhead }) => overhead),
    ),
    grey(
      "thread stacks",
      1.3,
      snapshots.map(({ stacks }) => stacks),
    ),
  ].filter(({ bytes }) => bytes.some(Boolean));
}
