// The frame around the tabs: the token, the address, and the proxy's state.

import { footer } from "./parts/footer.js";
import { signIn } from "./parts/sign_in.js";
import { follow, get, token } from "./shared/api.js";
import { fill, h, markCurrent } from "./shared/dom.js";
import { failure } from "./shared/feedback.js";
import { titled } from "./shared/format.js";
import * as memory from "./tabs/memory.js";
import * as overview from "./tabs/overview.js";
import * as policy from "./tabs/policy.js";
import * as requests from "./tabs/requests.js";
import * as trial from "./tabs/try.js";
import * as upstreams from "./tabs/upstreams.js";

// A tab's `open` draws it, and may return `go` (for the rest of the address) and `onStatus`.
const TABS = new Map(Object.entries({ overview, requests, upstreams, memory, try: trial, policy }));
const STATUS_EVERY_S = 3;

const part = (id) => document.getElementById(id);
const proxy = { status: null, refresh: null };
let session, current, announced;

function start(wasRefused = false) {
  session?.abort();
  current?.leaving.abort();
  session = new AbortController();
  current = announced = proxy.status = null;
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
  // The status changes with each request, and a screen reader would read all of it out again.
  const news = JSON.stringify([status.mode, status.configured_mode, status.ready, status.problems]);
  if (news !== announced) announce(status);
  announced = news;
  if (current) current.onStatus?.();
  else route();
}

function announce(status) {
  const problems = Object.entries(status.problems);
  const isLoading = !status.ready && !problems.length;
  part("state").dataset.state = isLoading ? "loading" : status.mode;
  fill(part("state"), titled(status.mode), isLoading && " · loading models");
  fill(part("notices"),
    status.mode !== status.configured_mode && h("p.notice",
      `${titled(status.configured_mode)} is not acknowledged, so the proxy runs as shadow.`),
    problems.map(problemNotice));
}

function problemNotice([name, problem]) {
  const [kind, which] = name.split(" ");
  const tab = { policy: "policy", upstream: "upstreams", budget: "upstreams" }[kind];
  const isBudget = kind === "budget";
  return h(isBudget ? "p.notice" : "p.notice.bad",
    h("b", `${titled(kind)}${which ? name.slice(kind.length) : ""}: `),
    isBudget ? problem.slice(name.length - kind.length + 1) : problem, " ",
    tab && h("a", { href: `#/${tab}` }, `See ${TABS.get(tab).title}`));
}

function showOutage(error) {
  announced = null;
  part("state").dataset.state = "down";
  fill(part("state"), "Not connected");
  if (part("notices").textContent !== error.message) fill(part("notices"), failure(error));
}

function route() {
  const [, asked, ...rest] = location.hash.split("/");
  const name = TABS.has(asked) ? asked : "overview";
  if (current?.name !== name) {
    const hadFocus = part("main").contains(document.activeElement);
    current?.leaving.abort();
    const leaving = new AbortController(), root = h(`div.tab.${name}`), tab = TABS.get(name);
    fill(part("main"), root);
    current = { name, leaving, ...tab.open(root, proxy, leaving.signal) };
    document.title = `${tab.title} · senter-proxy`;
    markCurrent(part("tabs").children, (link) => link.hash === `#/${name}`);
    if (hadFocus) part("main").focus({ preventScroll: true });
    scrollTo(0, 0);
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
part("skip").onclick = () => part("main").focus();
addEventListener("hashchange", () => (tookToken() ? start() : proxy.status && route()));
addEventListener("token-refused", () => {
  token.drop();
  start(true);
});
tookToken();
start();
