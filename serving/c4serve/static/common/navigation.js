// The views, and the browser's history. Each entry holds the state of every view, so neither a
// reload nor a visit to another view loses a game.
//
// A view has `state` (plain data, whose `id` changes with each new game), `link` (its fields in the
// address), `restore(state)`, `enter()` and `leave()`.

import { $ } from "./dom.js";
import { addressOf } from "./link.js";
import { clearNotice } from "./notice.js";

const FORMAT = 1;
const COPY = "c4league:entry";

export const views = {};
const latest = new Map(); // By id, since an older entry may hold an earlier moment of the same game.
let current = null;
let written = "";

/** A reload that fails wipes the entry's state, so the tab keeps a copy of the last one. */
export function savedEntry() {
  try {
    const entry = history.state ?? JSON.parse(sessionStorage.getItem(COPY));
    return entry?.format === FORMAT && (history.state || entry.address === location.search) ? entry : null;
  } catch {
    return null; // Storage is off.
  }
}

export function record({ push = false } = {}) {
  const states = Object.fromEntries(Object.entries(views).map(([name, view]) => [name, view.state]));
  for (const state of Object.values(states)) latest.set(state?.id, state);
  const entry = { format: FORMAT, view: current, states, address: addressOf(views[current].link) };
  if (!push && JSON.stringify(entry) === written) return;
  try {
    history[push ? "pushState" : "replaceState"](entry, "", entry.address);
    written = JSON.stringify(entry);
    sessionStorage.setItem(COPY, written);
  } catch {
    // Storage is off, or Safari refused a burst of changes, and the next one catches up.
  }
}

/** With `state`, the view starts on that, and Back returns to what it held before. */
export function goTo(name, state) {
  clearNotice();
  if (state || name !== current) show(name, { push: true, state });
  scrollTo(0, 0);
}

export function show(name, { push = false, state } = {}) {
  views[current]?.leave();
  if (state) views[name].restore(state);
  document.body.dataset.view = current = name;
  for (const part of document.querySelectorAll("[data-views]")) part.hidden = !part.dataset.views.split(" ").includes(name);
  const section = name === "watch" ? "league" : name;
  for (const link of $("views").children) link.setAttribute("aria-current", link.dataset.view === section && "page");
  record({ push });
  views[name].enter();
}

export function listenForNavigation() {
  for (const link of $("views").children) {
    link.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      goTo(link.dataset.view);
    });
  }
  addEventListener("popstate", () => {
    const entry = savedEntry();
    if (!entry) return location.reload();
    const state = latest.get(entry.states[entry.view]?.id) ?? entry.states[entry.view];
    written = "";
    clearNotice();
    show(entry.view, { state: state === views[entry.view].state ? null : state });
  });
}
