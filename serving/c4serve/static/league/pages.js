// Turning the pages of a long list.

import { setAction, setText } from "../common/dom.js";

export const PAGE = 20;

/** `controls` holds a button, the range, and a button. `turnTo` takes an offset. */
export function drawPages(controls, heading, offset, total, turnTo) {
  const [before, range, after] = controls.children;
  const turn = (to) => () => {
    turnTo(to);
    heading.scrollIntoView({ block: "nearest" });
  };
  controls.hidden = total <= PAGE && offset === 0;
  setText(range, `${Math.min(offset + 1, total)} to ${Math.min(offset + PAGE, total)} of ${total}`);
  setAction(before, offset > 0 && turn(offset - PAGE));
  setAction(after, offset + PAGE < total && turn(offset + PAGE));
}
