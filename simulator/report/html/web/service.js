// Requests to the service, from the dashboard or from a report that it serves.

/** The reply as JSON. A refusal is thrown, with its status. A reading waits for the reader to sign in again. */
async function ask(path, method = "GET", body = undefined, headers = {}) {
  const request = method === "POST" && fingerprintOf(path, body);
  try {
    const reply = await send(path, method, body, request ? { ...headers, "Idempotency-Key": unanswered.keyFor(request) } : headers);
    if (request) unanswered.forget(request);
    return reply;
  } catch (error) {
    if (error.status !== 401) throw error;
    const signedIn = signIn(SIGN_IN_HAS_ENDED);
    if (method === "GET") return signedIn.then(() => ask(path, method, body, headers));
    // Not sent again unasked, since the reader may come back hours later, and it may dial.
    throw Object.assign(new Error("Your sign-in had ended, so this was not done. Try again."), { status: 401 });
  }
}

async function send(path, method = "GET", body = undefined, ownHeaders = {}) {
  const isForm = body instanceof FormData;
  const headers = { "X-Ringtest-Page": "1", ...(body && !isForm && { "Content-Type": "application/json" }), ...ownHeaders };
  const advice = method === "GET" ? "" : " It is safe to try again.";
  const noAnswer = () => {
    throw new Error(`The service does not answer.${advice}`);
  };
  const response = await fetch(path, { method, headers, body: isForm ? body : JSON.stringify(body) }).catch(noAnswer);
  if (response.ok) return response.status === 204 ? null : response.json().catch(noAnswer);
  const problem = await response.json().catch(() => null);
  throw Object.assign(new Error(problem?.detail ?? `The service answered ${response.status}.`), { status: response.status, errors: problem?.errors ?? [] });
}

/** FNV-1a, so that what was typed is not stored. Plain http has no crypto.subtle. */
function fingerprintOf(path, body) {
  const plain = body instanceof FormData ? [...body].map(([name, each]) => [name, each instanceof File ? [each.name, each.size, each.lastModified] : each]) : body;
  const bytes = new TextEncoder().encode(JSON.stringify([path, plain]));
  return bytes.reduce((hash, byte) => BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n), 0xcbf29ce484222325n).toString(16);
}

/**
 * The keys of requests that have had no answer of success, and so may or may not have been carried out.
 * They outlast a reload. They end when the reader goes to another page, since a request after that is on purpose.
 */
const unanswered = (() => {
  const stored = kept("unanswered", "sessionStorage");
  let keys = stored?.page === location.href ? stored.keys : {};
  const save = () => keep("unanswered", { page: location.href, keys }, "sessionStorage");
  addEventListener("hashchange", () => {
    if (!Object.keys(keys).length) return;
    keys = {};
    save();
  });
  return {
    keyFor(request) {
      // Plain http has no crypto.randomUUID.
      keys[request] ??= [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
      save();
      return keys[request];
    },
    forget(request) {
      delete keys[request];
      save();
    },
  };
})();

/** A run that a service holds. `base` leads to its URL, and `home` is its page. */
function servedSource(view, base, home) {
  const urlOf = (callId) => `${base}calls/${encodeURIComponent(callId)}`;
  return {
    ...servedRulings(view, urlOf), ...linksFrom(home), base,
    call: async (callId) => embedded(`call-${callId}`) ?? ask(`${urlOf(callId)}/view`),
  };
}

const linksFrom = (home) => ({
  home,
  callLink: (callId, query) => `${home.replace(/\/$/, "")}/calls/${encodeURIComponent(callId)}${query ? `?${query}` : ""}`,
});
