// The frame around the tabs: the token, the address, and the proxy's state.

import { footer } from "./parts/footer.js";
import { signIn } from "./parts/sign_in.js";
import { follow, get, token } from "./shared/api.js";
import { fill, h, markCurrent } from "./shared/dom.js";
import { failure } from "./shared/feedback.js";
import { titled } from "./shared/format.js";
import * as memory from "./tabs/memory.js";
import * as overview from "./tabs/overview.js";
import * as requests from "./tabs/requests.js";
import * as trial from "./tabs/try.js";

// A tab's `open` draws it, and may return `go` (for the rest of the address) and `onStatus`.
const TABS = new Map(Object.entries({ overview, requests, memory, try: trial }));
const STATUS_EVERY_S = 3;

const part = (id) => document.getElementById(id);
const proxy = { status: null, refresh: null };
let session, current;

function start(wasRefused = false) {
  session?.abort();
  current?.leaving.abort();
  session = new AbortController();
  current = proxy.status = null;
  for (const id of ["state", "notices", "main"]) fill(part(id));
  part("tabs").hidden = !token.get();
  fill(part("footer"), footer(() => start()));
  if (!token.get()) {
    fill(part("main"), signIn(wasRefused, () => start()));
    return;
  }
  proxy.refresh = follow({
    load: () => get("status"),
    show: showStatus,
    fail: showOutage,
    seconds: STATUS_EVERY_S,
    signal: session.signal,
  });
}

function showStatus(status) {
  proxy.status = status;
  const problems = Object.entries(status.problems);
  const isLoading = !status.ready && !problems.length;
  part("state").dataset.state = isLoading ? "loading" : status.mode;
  fill(part("state"), titled(status.mode), isLoading && " · loading models");
  fill(part("notices"),
    status.mode !== status.configured_mode && h("p.notice",
      `${titled(status.configured_mode)} is not acknowledged, so the proxy runs as shadow.`),
    problems.map(([name, problem]) => h("p.notice.bad", h("b", `${titled(name)}: `), problem)));
  if (current) current.onStatus?.();
  else route();
}

function showOutage(error) {
  part("state").dataset.state = "down";
  fill(part("state"), "Not connected");
  if (part("notices").textContent !== error.message) fill(part("notices"), failure(error));
}

function route() {
  const [, asked, ...rest] = location.hash.split("/");
  const name = TABS.has(asked) ? asked : "overview";
  if (current?.name !== name) {
    current?.leaving.abort();
    const leaving = new AbortController(), root = h(`div.tab.${name}`), tab = TABS.get(name);
    fill(part("main"), root);
    current = { name, leaving, ...tab.open(root, proxy, leaving.signal) };
    document.title = `${tab.title} · senter-proxy`;
    markCurrent(part("tabs").children, (link) => link.hash === `#/${name}`);
  }
  current.go?.(...rest);
}

/** Moves the link's token out of the address bar and the history. */
function tookToken() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!given) return false;
  token.keep(given.replace(/[^!-~]/g, ""));  // no header can carry the rest
  history.replaceState(null, "", "#/overview");
  return true;
}

fill(part("tabs"), [...TABS].map(([name, tab]) => h("a", { href: `#/${name}` }, tab.title)));
addEventListener("hashchange", () => (tookToken() ? start() : proxy.status && route()));
addEventListener("token-refused", () => {
  token.drop();
  start(true);
});
tookToken();
start();
