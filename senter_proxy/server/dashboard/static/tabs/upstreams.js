// The Upstreams tab: each upstream's health and spending, and the budgets.

import { learnNames, nameOf } from "../parts/owners.js";
import { periodChoice } from "../parts/period.js";
import { follow, get } from "../shared/api.js";
import { empty, fill, h, pairs, refill } from "../shared/dom.js";
import { explained } from "../shared/failures.js";
import { failure, waiting } from "../shared/feedback.js";
import { count, dated, duration, money, percent, when } from "../shared/format.js";

export const title = "Upstreams";

const STATES = {
  working: "Answering",
  failing: "Last request failed",
  resting: "Resting, so tried last",
  unused: "No requests",
  removed: "No longer in the policy",
};
const NEARLY = 0.8;

export function open(root, proxy, signal) {
  const figures = h("div.stacked", waiting()), periods = periodChoice(() => refresh());
  fill(root, h("div.heading", h("h1", title), periods.node), figures);
  const refresh = follow({
    async load() {
      const found = await get("upstreams", periods.query());
      await learnNames(found.budgets.flatMap(({ spenders }) => spenders ?? []).map((s) => s.owner));
      return { ...found, mode: proxy.status.mode };
    },
    show: ({ upstreams, budgets, mode }) => refill(figures,
      mode === "off" && h("p.notice.plain", "The proxy is off, so only budgets count requests."),
      h("div.upstream-cards", upstreams.map(upstreamCard)),
      h("h2", "Budgets"),
      budgets.length ? h("div.upstream-cards", budgets.map(budgetCard)) : noBudgets()),
    fail: (error) => figures.querySelector(".card") || fill(figures, failure(error)),
    seconds: 5,
    signal,
  });
  return { onStatus: refresh };
}

function upstreamCard(upstream) {
  const { name, state, url, model, fallback, median_ms: median } = upstream;
  const failed = Object.values(upstream.failures).reduce((sum, each) => sum + each, 0);
  const wiring = [model, fallback?.length && `falls back to ${fallback.join(", then ")}`];
  return h("section.card.stacked", { "aria-label": name },
    h("div",
      h("div.row", h("h2", name), h("span.state", { "data-state": state }, STATES[state])),
      h("p.muted.small", url),
      h("p.muted.small", wiring.filter(Boolean).join(" · "))),
    pairs([
      ["Spent", money(upstream.spent)],
      ["Answered", count(upstream.answered)],
      ["Failed", h(failed ? "span.bad" : "span", count(failed))],
      ["Median", median === null ? "–" : duration(median)],
    ]),
    upstream.last_failure && lastFailure(upstream));
}

function lastFailure({ state, failures, last_failure: { time, request, cause, detail } }) {
  const causes = Object.entries(failures).map(([each, n]) => `${explained(each).label} (${count(n)})`);
  return h(state === "working" ? "div.notice.plain.small" : "div.notice.bad.small",
    h("p", h("a", { href: `#/requests/${encodeURIComponent(request)}` }, `Last failed ${when(time)}`),
      ". ", detail ?? explained(cause).sentence),
    causes.length > 1 && h("p.muted", causes.join(" · ")));
}

function budgetCard({ name, limit, per, each, upstreams, then, renews, spenders }) {
  const whom = `${money(limit)} a ${per}${each === "owner" ? " for each owner" : ""}`;
  const where = upstreams.length ? ` at ${upstreams.join(" and ")}` : "";
  const after = then === "refuse" ? "are refused" : `go to ${then}`;
  return h("section.card.stacked", { "aria-label": `Budget ${name}` },
    h("div", h("h3", name),
      h("p.muted.small", `${whom}${where}. Past it, requests ${after}. Renews ${dated(renews)}.`)),
    spenders?.map((spender) => standing(spender, limit))
      ?? h("p.notice.bad", "Its store cannot be read, so it counts as used up."));
}

function standing({ key, owner, spent, share }, limit) {
  const name = owner ? nameOf(owner) : key ? `Key ${key}` : "Everyone";
  const level = share >= 1 ? "over" : share >= NEARLY ? "near" : "under";
  const used = `${money(spent)} of ${money(limit)}`;
  return h("div",
    h("div.row", h("bdi.grow", name), h("span.muted", used),
      h(share >= 1 ? "b.bad" : "b", share >= 1 ? "Used up" : percent(Math.min(share, 0.99)))),
    h("div.meter", { "aria-hidden": true, "data-level": level },
      h("i", { style: { width: `${100 * Math.min(1, share)}%` } })));
}

const noBudgets = () => h("div.card", empty("No budgets",
  ["A budget caps what is spent in a day or a month. Add one under ", h("code", "budgets"),
    " in the ", h("a", { href: "#/policy" }, "policy"), "."]));
