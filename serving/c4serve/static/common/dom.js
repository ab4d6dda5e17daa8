// Strings only ever become text nodes here, so a member's name can never be markup.

export const $ = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.filter(Boolean));
  return node;
}

export function element(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function shape(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** A screen reader says a live region again whenever it is written, even with the same words. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Unlike `disabled`, this leaves the keyboard's focus on a button that has just run out of use. */
export function setAction(button, action) {
  button.setAttribute("aria-disabled", !action);
  button.onclick = action || null;
}

/** Each row's first cell names it. */
export function table(heads, rows) {
  const row = ([name, ...cells]) => element("tr", {}, element("th", { scope: "row" }, name), ...cells.map((cell) => element("td", {}, cell)));
  const head = element("tr", {}, ...heads.map((each) => element("th", { scope: "col" }, each)));
  return element("table", {}, element("thead", {}, head), element("tbody", {}, ...rows.map(row)));
}

/** Gives a function that puts the focus back where it is now in `part`, even if that has been drawn again. */
export function markFocus(part) {
  const focused = document.activeElement;
  if (!part.contains(focused)) return () => {};
  const { id } = focused.closest("[id]");
  const stops = () => ($(id) ? [$(id), ...$(id).querySelectorAll("a, button, summary")] : []);
  const index = stops().indexOf(focused);
  return () => stops()[index]?.focus({ preventScroll: true });
}

/** The details that were open stay open, and the focus stays where it was. */
export function redraw(part, ...children) {
  const [open, refocus] = [[...part.querySelectorAll("[open]")], markFocus(part)];
  part.replaceChildren(...children.filter(Boolean));
  for (const { id } of open) $(id)?.setAttribute("open", "");
  refocus();
}
