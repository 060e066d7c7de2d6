// The Requests tab: a live list, and the chosen request beside it.

import { correctionList } from "../parts/correction.js";
import { badge } from "../parts/decision.js";
import { requestDetail } from "../parts/request_detail.js";
import { follow, get } from "../shared/api.js";
import { empty, fill, h, markCurrent, select } from "../shared/dom.js";
import { failure, waiting } from "../shared/feedback.js";
import { duration, size, when } from "../shared/format.js";
import { ROUTES } from "../shared/glossary.js";

export const title = "Requests";

const PAGE = 50;
const MOST = 1000;

export function open(root, proxy, signal) {
  let route = "", limit = PAGE, chosen;
  const list = h("div.request-list", { onkeydown }), foot = h("div.foot", waiting());
  const detail = h("section.card.detail", { tabIndex: -1, "aria-label": "The chosen request" });
  const corrections = correctionList();
  const routes = [["", "Every route"], ...[...ROUTES.keys()].map((name) => [name, name])];
  const filter = select("Route", routes, route, (name) => {
    [route, limit] = [name, PAGE];
    refresh();
  });
  fill(root,
    h("div.heading", h("h1", title), filter),
    h("div.split", h("div.card.flush.master", list, foot), detail),
    corrections.node);

  const refresh = follow({
    load: async () => ({ ...(await get("requests", { route, limit })), route }),
    show,
    fail: (error) => list.hasChildNodes() || fill(foot, failure(error)),
    seconds: 2,
    signal,
  });

  function show({ requests, more }) {
    const focused = list.contains(document.activeElement) && document.activeElement.dataset.id;
    fill(list, requests.map(row));
    markCurrent(list.children, (link) => link.dataset.id === chosen);
    rowOf(focused)?.focus({ preventScroll: true });
    root.classList.toggle("is-empty", !requests.length && !chosen);
    const older = () => ((limit = Math.min(MOST, limit + PAGE)), refresh());
    fill(foot, more && h("button", { onclick: older }, "Show older"), !requests.length && none());
  }

  function none() {
    if (route) return empty(`No request took the route “${route}”`);
    return empty("No requests yet", proxy.status.mode === "off"
      ? "The proxy is off, and records none. Switch it on in the Overview."
      : "Each chat request appears here as it ends, with its decision and the reason.");
  }

  const rowOf = (id) => [...list.children].find((link) => link.dataset.id === id);

  function onkeydown(event) {
    const next = { ArrowUp: "previousSibling", ArrowDown: "nextSibling" }[event.key];
    if (!next) return;
    event.preventDefault();
    event.target[next]?.focus();
  }

  async function go(id) {
    const before = chosen;
    chosen = id;
    root.classList.toggle("has-choice", Boolean(id));
    markCurrent(list.children, (link) => link.dataset.id === id);
    if (!id) {
      fill(detail, empty("Choose a request", "See why it went where it did, and what was sent."));
      rowOf(before)?.focus();
      return;
    }
    const content = await get(`requests/${encodeURIComponent(id)}`)
      .then((record) => requestDetail(record, proxy.status, corrections.refresh), failure);
    if (id !== chosen) return;
    fill(detail, h("a.back", { href: "#/requests" }, "← All requests"), content);
    detail.scrollTop = 0;
    detail.focus({ preventScroll: list.checkVisibility() });
  }
  return { go };
}

function row(record) {
  const decision = record.shadow ?? record;
  const notes = [
    decision.intent === "other" ? decision.reason : `${decision.intent}: ${decision.reason}`,
    record.handoff_bytes > 0 && `${size(record.handoff_bytes)} handoff`,
    decision.dispatch && `to ${decision.upstream ?? "no upstream"}`,
    record.paid?.miss && "cache miss",
    record.shadow && "in shadow",
  ];
  return h("a.request", { href: `#/requests/${record.id}`, "data-id": record.id },
    badge(decision.route),
    record.said
      ? h("span.opening", { dir: "auto" }, record.said)
      : h("span.opening.muted", decision.intent === "other" ? "No text kept" : decision.intent),
    h("time.muted", when(record.time)),
    h("span.notes.muted", record.status >= 400 && h("b.bad", `${record.status} · `),
      notes.filter(Boolean).join(" · ")),
    h("span.took.muted", duration(record.ms)));
}
