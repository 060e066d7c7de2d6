// The admin API, and the token that opens it.

const TOKEN = "senter-token";
// The first is per tab. Relayed pages share our origin, so the second is used only when asked for.
const STORES = [sessionStorage, localStorage];

export const token = {
  get: () => STORES.map((store) => store.getItem(TOKEN)).find(Boolean),
  isRemembered: () => localStorage.getItem(TOKEN) !== null,
  keep(value, remembered = token.isRemembered()) {
    token.drop();
    STORES[Number(remembered)].setItem(TOKEN, value);
  },
  drop: () => STORES.forEach((store) => store.removeItem(TOKEN)),
};

export const get = (path, query = {}) => {
  const given = Object.entries(query).filter(([, value]) => value !== "");
  return call("GET", `${path}?${new URLSearchParams(given)}`);
};

/** A failure has the API's `code`, where the proxy answered. */
export async function call(method, path, given, signal) {
  const sent = token.get(), isForm = given instanceof FormData;
  const headers = { Authorization: `Bearer ${sent}` };
  if (!isForm) headers["Content-Type"] = "application/json";
  const body = isForm ? given : JSON.stringify(given);
  const reply = await fetch(`api/${path}`, { method, headers, body, signal })
    .catch(() => Promise.reject(new Error("The proxy does not answer. Is it still running?")));
  const answer = await reply.json().catch(() => null);
  if (reply.status === 401 && sent === token.get()) dispatchEvent(new Event("token-refused"));
  if (reply.ok && answer) return answer;
  const message = answer?.error?.message ?? `The proxy answered with status ${reply.status}.`;
  const sentence = message.replace(/^[a-z]+(?=[ :])/, (word) => word[0].toUpperCase() + word.slice(1));
  throw Object.assign(new Error(sentence), { code: answer?.error?.code });
}

/**
 * Loads now and then at intervals while the page is in view, and shows only what has changed.
 * Returns a function that loads again at once; an answer that it overtakes is dropped.
 */
export function follow({ load, show, fail, seconds, signal }) {
  let timer, last, newest = 0;
  async function refresh() {
    clearTimeout(timer);
    const own = ++newest;
    const [answer, error] = await load().then((value) => [value], (cause) => [null, cause]);
    if (own !== newest || signal.aborted) return;
    timer = setTimeout(() => document.hidden || refresh(), seconds * 1000);
    const previous = last;
    last = error ? undefined : JSON.stringify(answer);
    if (error) fail(error);
    else if (last !== previous) show(answer);
  }
  document.addEventListener("visibilitychange", () => document.hidden || refresh(), { signal });
  signal.addEventListener("abort", () => clearTimeout(timer));
  refresh();
  return refresh;
}
