// The views, and the browser's history. Each entry holds the state of every view on every board, so
// neither a reload nor a visit to another view or board loses a game.
//
// A view has `state` (plain data, whose `id` changes with each new game), `link` (its fields in the
// address), `rules`, `restore(state)`, `enter()` and `leave()`. Its class has `stateFrom(fields)`.

import { USUAL, rulesNamed } from "../game/rules.js";
import { $, element } from "./dom.js";
import { addressOf } from "./link.js";
import { attempt, clearNotice, showNotice } from "./notice.js";
import { fetchRoster, roster, setRoster } from "./roster.js";

const FORMAT = 1;
const COPY = "c4league:entry";
const ON_EACH_BOARD = ["play", "watch", "analysis"];
const UNDER_LEAGUE = ["watch", "run", "games"];

export const views = {};
const latest = new Map(); // By id, since an older entry may hold an earlier moment of the same game.
let shelved = {}; // The states of those views on the boards that were left, by the rules' name.
let changing = new AbortController();
let current = null;
let written = "";

/** A reload that fails wipes the entry's state, so the tab keeps a copy of the last one. */
export function savedEntry() {
  try {
    const entry = history.state ?? JSON.parse(sessionStorage.getItem(COPY));
    if (entry?.format !== FORMAT || !(history.state || entry.address === location.search)) return null;
    return { shelved: {}, ...entry, rules: rulesNamed(entry.rules ?? USUAL.name) };
  } catch {
    return null; // Storage is off.
  }
}

export function record({ push = false } = {}) {
  const states = Object.fromEntries(Object.entries(views).map(([name, view]) => [name, view.state]));
  for (const state of Object.values(states)) latest.set(state?.id, state);
  const address = addressOf(views[current].rules, views[current].link);
  const entry = { format: FORMAT, rules: roster.rules.name, view: current, states, shelved, address };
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
export function goTo(name, state, { push = state || name !== current } = {}) {
  clearNotice();
  if (push) show(name, { push: true, state });
  scrollTo(0, 0);
}

/**
 * Like `goTo`, on these rules, and by default with the view on screen. False if that didn't happen.
 * The game in hand goes on until the other board's roster has come, since a score needs the right levels.
 */
export async function goToBoard(rules, name, state) {
  const changed = await changeBoard(rules, () => goTo(name ?? sectionOf(current), state, { push: true }));
  if (changed) showNotice(lackOfMembers());
  return changed;
}

/** The view on screen has turned out to be about another board. */
export const followBoard = (rules) => changeBoard(rules, () => show(current));

/** A link to a view that starts on these fields. It loads no page, so every game is kept. */
export function linkTo(rules, name, fields, ...children) {
  const { about, ...inAddress } = fields;
  const click = onPlainClick(() => goToBoard(rules, name, views[name].constructor.stateFrom(fields)));
  return element("a", { href: addressOf(rules, { view: name, ...inAddress }), click }, ...children);
}

/** With a key held down, a click is for the browser: it opens a tab or a window. */
const onPlainClick = (follow) => (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  follow();
};

const sectionOf = (name) => (UNDER_LEAGUE.includes(name) ? "league" : name);

export const lackOfMembers = () => (roster.members.length ? "" : `This league has no member for ${roster.rules}, so only the baselines and the solver play on it.`);

async function changeBoard(rules, thenShow) {
  changing.abort();
  const { signal } = (changing = new AbortController());
  if (rules !== roster.rules) {
    const fetched = await attempt(() => fetchRoster(rules, signal), signal);
    if (!fetched || signal.aborted) return false;
    views[current].leave();
    shelved[roster.rules] = Object.fromEntries(ON_EACH_BOARD.map((name) => [name, views[name].state]));
    setRoster(fetched);
    for (const name of ON_EACH_BOARD) views[name].restore(shelved[rules]?.[name] ?? views[name].constructor.stateFrom({}));
    delete shelved[rules];
  }
  thenShow();
  return true;
}

export function show(name, { push = false, state } = {}) {
  views[current]?.leave();
  if (state) views[name].restore(state);
  document.body.dataset.view = current = name;
  for (const part of document.querySelectorAll("[data-views]")) part.hidden = !part.dataset.views.split(" ").includes(name);
  for (const link of $("views").children) {
    link.setAttribute("aria-current", link.dataset.view === sectionOf(name) && "page");
    link.href = addressOf(views[link.dataset.view].rules, { view: link.dataset.view });
  }
  record({ push });
  views[name].enter();
}

/** `saved` is the entry that the page opened on, if it had one. */
export function listenForNavigation(saved) {
  shelved = saved?.shelved ?? {};
  for (const link of $("views").children) link.addEventListener("click", onPlainClick(() => goTo(link.dataset.view)));
  addEventListener("popstate", () => {
    const entry = savedEntry();
    if (!entry) return location.reload();
    changeBoard(entry.rules, () => {
      const state = latest.get(entry.states[entry.view]?.id) ?? entry.states[entry.view];
      written = "";
      clearNotice();
      show(entry.view, { state: state === views[entry.view].state ? null : state });
    });
  });
}
