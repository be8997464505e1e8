// The keys that work anywhere in a report, and the list of all keys.
import { factList } from "./cells.js";
import { el } from "./dom.js";
import { adjust, go } from "./state.js";

export function showKeys() {
  const dialog = el(
    "dialog",
    { ariaLabel: "Keys", onclose: () => dialog.remove(), onclick: () => dialog.close() },
    el("h2", {}, "Keys"),
    factList([
      ["1 – 5", "switch the view"],
      ["/", "search"],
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
 * @param {KeyboardEvent} event
 * @param {import("./scene.js").Scene} scene
 * @param {string[]} views
 */
export function pressKey(event, { state, isInverted }, views) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
  const isTyping =
    target instanceof HTMLSelectElement ||
    (target instanceof HTMLInputElement && target.type === "search");
  const focusView = () =>
    /** @type {HTMLElement | null} */ (document.querySelector("main [tabindex]"))?.focus();
  if (key === "Escape") {
    if (state.search) adjust({ search: "" });
    else if (!isTyping) go(state.zoom ? { zoom: "" } : { fn: "", file: "", line: "" });
    if (isTyping) focusView();
  } else if (isTyping) {
    if (key !== "Enter" || target instanceof HTMLSelectElement) return;
    focusView();
  } else if (views[Number(key) - 1]) {
    go({ view: views[Number(key) - 1] });
    focusView();
  } else if (key === "/") document.getElementById("search")?.focus();
  else if (key === "i") go({ inverted: isInverted ? "no" : "yes", zoom: "" });
  else if (key === "t") document.getElementById("theme")?.click();
  else if (key === "?") showKeys();
  else return;
  event.preventDefault();
}
