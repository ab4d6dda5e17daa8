// The one banner that says what went wrong, and the retries behind it.

import { ServiceError } from "./api.js";
import { $, setText } from "./dom.js";

const [FIRST_WAIT_MS, LONGEST_WAIT_MS] = [1000, 10_000];

const failures = new Map(); // Of each piece of work that waits for another try: { text, wake }.
let remark = "";

/** It stays until it is dismissed, or the person does something else. */
export function showNotice(text) {
  remark = text;
  draw();
}

export const clearNotice = () => showNotice("");

/**
 * Run work that calls the service, again and again while the service is down or busy. It ends with
 * undefined if the service refuses it, which the banner then says, or if the signal is aborted.
 */
export async function attempt(work, signal, note = "") {
  const self = Symbol();
  try {
    for (let wait = FIRST_WAIT_MS; !signal?.aborted; wait = Math.min(2 * wait, LONGEST_WAIT_MS)) {
      try {
        return await work();
      } catch (error) {
        if (signal?.aborted) return;
        if (!(error instanceof ServiceError)) throw error;
        if (!error.temporary) return showNotice(error.message);
        await new Promise((wake) => {
          failures.set(self, { text: `${error.message} ${note}`.trim(), wake });
          draw();
          setTimeout(wake, wait);
          signal?.addEventListener("abort", wake);
        });
      }
    }
  } finally {
    if (failures.delete(self)) draw();
  }
}

function draw() {
  const [failure] = failures.values();
  const text = [remark, failure && `${failure.text} Trying again…`].filter(Boolean).join(" ");
  setText($("notice-text"), text);
  $("retry").hidden = !failure;
  $("dismiss").hidden = !remark;
  $("notice").hidden = !text;
}

const retryNow = () => failures.forEach(({ wake }) => wake());

$("dismiss").addEventListener("click", clearNotice);
$("retry").addEventListener("click", retryNow);
addEventListener("online", retryNow);
