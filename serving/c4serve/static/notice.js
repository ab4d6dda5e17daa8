// The one banner that says what went wrong.

import { ServiceError } from "./api.js";
import { $ } from "./dom.js";

let retries = [];

export function clearNotice() {
  $("notice").hidden = true;
  retries = [];
}

export const offersRetry = () => retries.length > 0;

/** Several things may fail together; Retry then tries them all again. */
export function showNotice(text, retry) {
  if (retry) retries.push(retry);
  $("notice-text").textContent = text;
  $("retry").hidden = retries.length === 0;
  $("dismiss").hidden = retries.length > 0;
  $("notice").hidden = false;
}

/** Run work that calls the service, and offer to retry it if that fails. An abort is no failure. */
export async function attempt(work, note = "") {
  try {
    await work();
  } catch (error) {
    if (error instanceof ServiceError) showNotice(error.message + note, () => attempt(work, note));
    else if (error.name !== "AbortError") throw error;
  }
}

$("dismiss").addEventListener("click", clearNotice);
$("retry").addEventListener("click", () => {
  const waiting = retries;
  clearNotice();
  for (const retry of waiting) retry();
});
