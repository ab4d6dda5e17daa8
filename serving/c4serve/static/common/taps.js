// A button often gives its place to another control, which the second tap of a double tap would press.

const DOUBLE_TAP_MS = 500;
const [MOUSE_DRIFT_PX, FINGER_DRIFT_PX] = [5, 24];

export function ignoreStrayTaps() {
  let last = null; // The last tap on a button: { button, event }.
  let drift = FINGER_DRIFT_PX;
  const onClick = (event) => {
    const button = event.target.closest("button:not(.column)"); // A column stays where it is.
    const isSecond = last && event.detail > 0 && event.timeStamp - last.event.timeStamp < DOUBLE_TAP_MS;
    const distance = isSecond && Math.hypot(event.clientX - last.event.clientX, event.clientY - last.event.clientY);
    if (isSecond && distance < drift && button !== last.button) {
      event.preventDefault();
      event.stopPropagation();
    } else last = button && { button, event };
  };
  addEventListener("pointerdown", ({ pointerType }) => (drift = pointerType === "mouse" ? MOUSE_DRIFT_PX : FINGER_DRIFT_PX));
  addEventListener("click", onClick, { capture: true });
}
