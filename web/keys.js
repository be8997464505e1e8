// The keys that work anywhere in a report, and the list of all keys.
import { factList } from "./cells.js";
import { el } from "./dom.js";
import { ranking } from "./groups.js";
import { adjust, go, selecting } from "./state.js";

export function showKeys() {
  const dialog = el(
    "dialog",
    { ariaLabel: "Keys", onclose: () => dialog.remove(), onclick: () => dialog.close() },
    el("h2", {}, "Keys"),
    factList([
      ["1 – 5", "switch the view"],
      ["/", "search; Enter then goes to a match"],
      ["Arrows", "move; in the tree, fold and unfold; in the chart, pick a snapshot"],
      ["Enter", "zoom in the flame graph; elsewhere, show the source"],
      ["Esc", "clear the search, then the zoom, then the selection"],
      ["*", "unfold all below a row of the tree"],
      ["i", "top-down or bottom-up"],
      ["t", "light or dark"],
    ]),
  );
  document.body.appendChild(dialog).showModal();
}

/**
 * Returns whether the key is dealt with.
 * @param {KeyboardEvent} event
 */
export function pressCommonKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog"))
    return true;
  if (isTyping(event)) return false;
  if (event.key === "t") document.getElementById("theme")?.click();
  if (event.key === "?") showKeys();
  return event.key === "t" || event.key === "?";
}

/** @param {KeyboardEvent} event */
function isTyping({ target }) {
  return (
    target instanceof HTMLSelectElement ||
    (target instanceof HTMLInputElement && target.type === "search")
  );
}

export function focusView() {
  /** @type {HTMLElement | null} */ (document.querySelector("main [tabindex]"))?.focus({
    preventScroll: true,
  });
}

/** @param {import("./scene.js").Scene} scene */
function selectCostliestMatch({ costs, matches }) {
  const rows = ranking(costs, "function").filter(({ fn }) => matches?.[fn]);
  const [best] = rows.sort((a, b) => b.total - a.total);
  if (best) adjust(selecting(best.fn));
}

/**
 * @param {KeyboardEvent} event
 * @param {import("./scene.js").Scene} scene
 * @param {string[]} views
 * @param {import("./scene.js").View | undefined} view
 */
export function pressKey(event, scene, views, view) {
  const { key, target } = event;
  const { state, isInverted } = scene;
  if (pressCommonKey(event)) return;
  if (key === "Escape") {
    if (state.search) adjust({ search: "" });
    else if (!isTyping(event)) go(state.zoom ? { zoom: "" } : selecting(null));
    if (isTyping(event)) focusView();
  } else if (isTyping(event)) {
    if (key !== "Enter" || target instanceof HTMLSelectElement) return;
    if (view?.seek) view.seek();
    else {
      selectCostliestMatch(scene);
      focusView();
    }
  } else if (views[Number(key) - 1]) {
    go({ view: views[Number(key) - 1] });
    focusView();
  } else if (key === "/") document.getElementById("search")?.focus();
  else if (key === "i") go({ inverted: isInverted ? "no" : "yes", zoom: "" });
  else return;
  event.preventDefault();
}
