// The API key. It is asked for when the service wants it, and the request that needed it goes on.

import { call } from "../common/api.js";
import { $ } from "../common/dom.js";

const KEY_CHARACTER = /[!-~]/;
let key = ""; // Never stored.

/** `purpose` ends the sentence "…wants its API key to". Gives null if the person declines. */
export async function callWithKey(route, request, purpose) {
  for (;;) {
    try {
      return await call(route, { ...request, headers: { ...request.headers, ...(key && { Authorization: `Bearer ${key}` }) } });
    } catch (error) {
      if (error.code !== "key_needed") throw error;
      key = await askForKey(purpose, key ? "That key is wrong." : "");
      if (!key) return null;
    }
  }
}

function askForKey(purpose, problem) {
  const dialog = $("key-dialog");
  $("key-purpose").textContent = `This service wants its API key to ${purpose}.`;
  $("key-problem").textContent = problem;
  $("key").value = "";
  if (!dialog.open) dialog.showModal();
  return new Promise((answer) => {
    const close = (given) => {
      dialog.close();
      answer(given);
    };
    dialog.oncancel = $("key-decline").onclick = () => close("");
    $("key-form").onsubmit = (event) => {
      event.preventDefault();
      const given = $("key").value.trim();
      const stray = [...given].find((character) => !KEY_CHARACTER.test(character));
      if (stray) $("key-problem").textContent = `That key is wrong: no key has “${stray}” in it. Check the keyboard's language.`;
      else close(given);
    };
  });
}
