// The service's public routes.

const PATIENCE_MS = 75_000; // The solver's own limit is a minute.
const AGENTS_OWN_FAULTS = ["agent_failed", "member_unloadable"]; // Waiting won't mend them.

export class ServiceError extends Error {
  /** `status` is 0 if the service itself didn't answer. The rest is from its error. */
  constructor(message, status, { code, field, belongs_in } = {}) {
    super(message);
    Object.assign(this, { status, code, field, belongsIn: belongs_in });
    this.temporary = status === 0 || (status >= 500 && !AGENTS_OWN_FAULTS.includes(code));
  }
}

/** Rejects with a ServiceError, or with the signal's reason once that is aborted. With `lines`, the reply is JSON Lines. */
export async function call(route, { body, method, signal, headers, lines } = {}) {
  signal?.throwIfAborted();
  const request = new AbortController(); // Safari has no AbortSignal.any before 17.4.
  const abort = () => request.abort();
  const timer = setTimeout(abort, PATIENCE_MS);
  signal?.addEventListener("abort", abort);
  let response, reply;
  try {
    response = await fetch(`v1/${route}`, {
      method: method ?? (body ? "POST" : "GET"),
      body: body && JSON.stringify(body),
      headers,
      signal: request.signal,
    });
    reply = lines && response.ok ? (await response.text()).trim().split("\n").map((line) => JSON.parse(line)) : await response.json();
  } catch {
    // Told apart below: aborted, unreachable, or an answer that isn't ours.
  }
  clearTimeout(timer);
  signal?.removeEventListener("abort", abort);
  signal?.throwIfAborted();
  if (response?.ok && reply) return reply;
  // Whatever a proxy says in the service's place, even a 404, lasts only until the service is back.
  const error = reply?.error;
  if (!error?.code || !error.message) throw new ServiceError("The service can't be reached.", 0);
  const message = error.code === "overloaded" ? `the service is busy: ${error.message}` : error.message;
  throw new ServiceError(sentence(message), response.status, error);
}

/** A first word such as ada-v1 or main.py is a name, and keeps its case. */
export const sentence = (text) => text.replace(/^[a-z](?=[a-z']*[ ,:])/, (letter) => letter.toUpperCase()) + (/[.?]$/.test(text) ? "" : ".");

export async function pause(milliseconds, signal) {
  await new Promise((done) => setTimeout(done, milliseconds));
  signal.throwIfAborted();
}
