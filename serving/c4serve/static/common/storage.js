// What the browser keeps: scores and settings. Where it keeps nothing, they last as long as the page.

const PREFIX = "c4league:";
const MOST_REMEMBERED = 3000; // Room for every puzzle.
const unsaved = new Map();

export function recall(name, fallback) {
  try {
    return unsaved.get(name) ?? JSON.parse(localStorage.getItem(PREFIX + name)) ?? fallback;
  } catch {
    return fallback;
  }
}

export function remember(name, value) {
  try {
    localStorage.setItem(PREFIX + name, JSON.stringify(value));
    unsaved.delete(name);
  } catch {
    unsaved.set(name, value); // Storage is off or full.
  }
}

export function forget(name) {
  unsaved.delete(name);
  try {
    localStorage.removeItem(PREFIX + name);
  } catch {
    // Storage is off.
  }
}

export function storedNames() {
  try {
    const ours = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
    return [...new Set([...ours.map((key) => key.slice(PREFIX.length)), ...unsaved.keys()])];
  } catch {
    return [...unsaved.keys()];
  }
}

/** Add an item to a stored list, in which every tab can see it. False if it was there already. */
export function addOnce(name, item) {
  const items = recall(name, []);
  if (items.includes(item)) return false;
  remember(name, [...items, item].slice(-MOST_REMEMBERED));
  return true;
}

export const newId = () => crypto.getRandomValues(new Uint32Array(2)).join("-");
