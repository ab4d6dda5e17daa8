// The service's public routes.

const PATIENCE_MS = 75_000; // The solver's own limit is a minute.

export class ServiceError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
    this.temporary = status === 0 || status >= 500;
  }
}

/** Rejects with a ServiceError, or with the signal's reason once that is aborted. */
export async function call(route, { body, method, signal, headers } = {}) {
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
    reply = await response.json();
  } catch {
    // Told apart below: aborted, unreachable, or an answer that isn't ours.
  }
  clearTimeout(timer);
  signal?.removeEventListener("abort", abort);
  signal?.throwIfAborted();
  if (response?.ok && reply) return reply;
  if (!response || response.ok) throw new ServiceError("The service can't be reached.", 0);
  const cause = reply?.error?.message;
  if (response.status === 503 && (reply?.error?.code ?? "overloaded") === "overloaded") {
    throw new ServiceError(`The service is busy${cause ? `: ${cause}` : ""}.`, 503);
  }
  throw new ServiceError(sentence(cause ?? `the service failed with status ${response.status}`), response.status);
}

export const sentence = (text) => text[0].toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");

export async function pause(milliseconds, signal) {
  await new Promise((done) => setTimeout(done, milliseconds));
  signal.throwIfAborted();
}
