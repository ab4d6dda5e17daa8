// What the League's views share. Each asks the service only while it is on screen, and has the keyboard's
// focus where it was left when Back returns to it.

import { pause } from "../common/api.js";
import { $, markFocus } from "../common/dom.js";
import { attempt } from "../common/notice.js";
import { roster } from "../common/roster.js";

/** A view gives `link` and `start(signal)`. `title` is the id of its heading. */
export class Screen {
  #asked = new AbortController();
  #title;
  #left = null; // { id, refocus }

  constructor(state, title) {
    [this.state, this.#title] = [state, title];
  }

  get rules() {
    return roster.rules;
  }

  restore(state) {
    this.state = state;
  }

  enter() {
    this.restart();
    if (this.#left && this.#left.id === this.state?.id) this.#left.refocus();
    else if (this.state) $(this.#title).focus({ preventScroll: true });
  }

  leave() {
    this.#asked.abort();
    this.#left = { id: this.state?.id, refocus: markFocus($(this.#title).closest("[data-views]")) };
  }

  restart() {
    this.#asked.abort();
    this.start((this.#asked = new AbortController()).signal);
  }
}

/** Do the work now, and again after each wait, though not while the tab is hidden. */
export async function keepUp(work, wait, signal) {
  for (let first = true; !signal.aborted; first = false) {
    if (first || !document.hidden) await attempt(work, signal);
    await pause(wait(), signal).catch(() => {});
  }
}
