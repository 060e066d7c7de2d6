// The Requests tab: a live list, and the chosen request beside it.

import { correctionList } from "../parts/correction.js";
import { badge } from "../parts/decision.js";
import { learnNames, nameOf } from "../parts/owners.js";
import { requestDetail } from "../parts/request_detail.js";
import { follow, get } from "../shared/api.js";
import { empty, fill, h, markCurrent, select } from "../shared/dom.js";
import { explained, LEFT } from "../shared/failures.js";
import { failure, waiting, whenTyped } from "../shared/feedback.js";
import { duration, size, when } from "../shared/format.js";
import { ROUTES } from "../shared/glossary.js";

export const title = "Requests";

const PAGE = 50;
const MOST = 1000;
const FAILED = "failed";
let q = "", route = "";  // kept while another tab is open

export function open(root, proxy, signal) {
  let limit = PAGE, chosen;
  const list = h("div.request-list", { onkeydown }), foot = h("div.foot", waiting());
  const detail = h("section.card.detail", { tabIndex: -1, "aria-label": "The chosen request" });
  const corrections = correctionList(() => go(chosen, false).then(refresh));
  const routes = [...ROUTES.keys()].map((name) => [name, name]);
  const filter = select("Route", [["", "Every route"], ...routes, [FAILED, "Failed"]], route, narrow);
  const search = h("input.grow", {
    type: "search", value: q, maxLength: 600, oninput: whenTyped(narrow),
    "aria-label": "Search requests", placeholder: "Words or an id",
  });
  fill(root,
    h("div.heading", h("h1", title), h("div.row.finding", { role: "search" }, search, filter)),
    h("div.split", h("div.card.flush.master", list, foot), detail),
    corrections.node);

  const refresh = follow({
    async load() {
      const which = route === FAILED ? { failed: true } : { route };
      const found = await get("requests", { q, limit, ...which });
      await learnNames(found.requests.map(({ owner }) => owner));
      return { ...found, q, route };
    },
    show,
    fail: (error) => list.hasChildNodes() || fill(foot, failure(error)),
    seconds: 2,
    signal,
  });

  function narrow() {
    [q, route, limit] = [search.value.trim(), filter.value, PAGE];
    refresh();
  }

  /** The list is one stop for Tab, and arrow keys move within it. */
  function markChosen() {
    markCurrent(list.children, (link) => link.dataset.id === chosen);
    const stop = rowOf(chosen) ?? list.firstChild;
    for (const link of list.children) link.tabIndex = link === stop ? 0 : -1;
  }

  function show({ requests, more }) {
    const focused = list.contains(document.activeElement) && document.activeElement.dataset.id;
    const wasAtFoot = foot.contains(document.activeElement), known = list.children.length;
    const hasOwners = new Set(requests.map(({ owner }) => owner?.id).filter(Boolean)).size > 1;
    fill(list, requests.map((record) => row(record, hasOwners)));
    markChosen();
    rowOf(focused)?.focus({ preventScroll: true });
    root.classList.toggle("is-empty", !requests.length && !chosen);
    const older = () => ((limit = Math.min(MOST, limit + PAGE)), refresh());
    fill(foot, more && h("button", { onclick: older }, "Show older"), !requests.length && none());
    if (wasAtFoot) (list.children[known] ?? foot.firstChild)?.focus();
  }

  function none() {
    if (q) {
      return empty("Nothing matches", "Words are sought in the latest 1,000 requests: in the "
        + "message, the reply, the owner and the decision. A whole id is found at any age.");
    }
    if (route) return empty(route === FAILED ? "None has failed" : `None took the route “${route}”`);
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

  async function go(id, takesFocus = true) {
    if (id === FAILED) {
      [search.value, filter.value] = ["", FAILED];
      narrow();
      return location.replace("#/requests");
    }
    const before = chosen;
    chosen = id;
    root.classList.toggle("has-choice", Boolean(id));
    markChosen();
    if (!id) {
      fill(detail, empty("Choose a request", "See why it went where it did, and what was sent."));
      if (takesFocus) rowOf(before)?.focus();
      return;
    }
    const content = await get(`requests/${encodeURIComponent(id)}`)
      .then((record) => requestDetail(record, proxy.status, corrected), failure);
    if (id !== chosen) return;
    fill(detail, h("a.back", { href: "#/requests" }, "← All requests"), content);
    if (!takesFocus) return;
    detail.scrollTop = 0;
    detail.focus({ preventScroll: list.checkVisibility() });
  }

  const corrected = () => (corrections.refresh(), refresh());
  detail.onkeydown = ({ key }) => void (key === "Escape" && (location.hash = "#/requests"));
  return { go };
}

function row(record, hasOwners) {
  const decision = record.shadow ?? record;
  const notes = [
    hasOwners && record.owner && nameOf(record.owner),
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
    h("span.notes.muted",
      record.failure
        && [h(record.failure === LEFT ? "b" : "b.bad", explained(record.failure).label), " · "],
      record.corrected_as && [h("b.good", "Corrected"), " · "],
      notes.filter(Boolean).join(" · ")),
    h("span.took.muted", duration(record.ms)));
}
