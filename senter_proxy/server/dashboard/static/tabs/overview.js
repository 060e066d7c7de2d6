// The Overview tab.

import { billCards } from "../parts/bill.js";
import { routesChart } from "../parts/chart.js";
import { badge } from "../parts/decision.js";
import { modeSwitch } from "../parts/mode.js";
import { periodChoice } from "../parts/period.js";
import { follow, get } from "../shared/api.js";
import { card, empty, fill, h, refill, table } from "../shared/dom.js";
import { failure, waiting } from "../shared/feedback.js";
import { compact, count, duration, money, percent, plural } from "../shared/format.js";
import { ROUTES } from "../shared/glossary.js";
import { sentenceFor } from "../shared/reasons.js";

export const title = "Overview";

const MOST_REASONS = 5;

export function open(root, proxy, signal) {
  const figures = h("div.stacked", waiting()), mode = modeSwitch(proxy);
  const periods = periodChoice(() => refresh());
  fill(root, h("div.heading", h("h1", title), periods.node), mode.node, figures);

  const refresh = follow({
    load: async () => ({
      ...(await get("overview", periods.query())),
      mode: proxy.status.mode,
    }),
    show: (overview) => refill(figures, draw(overview, proxy.status)),
    fail: (error) => figures.querySelector(".card") || fill(figures, failure(error)),
    seconds: 5,
    signal,
  });
  return {
    onStatus() {
      mode.update();
      refresh();
    },
  };
}

function draw(overview, status) {
  const { acted, shadow } = overview;
  if (!acted.requests && !shadow.requests) return h("div.card", nothingYet(status));
  const leadsWithShadow = !acted.requests || (status.mode === "shadow" && shadow.requests > 0);
  const [lead, other] = leadsWithShadow ? [shadow, acted] : [acted, shadow];
  return [
    tiles(lead, leadsWithShadow, overview.decide_ms),
    other.requests > 0 && h("p.notice.plain", leadsWithShadow
      ? `Besides, it acted on ${plural(other.requests, "request")}, and saved `
      : `Besides, ${plural(other.requests, "request")} ran in shadow, which would have saved `,
      h("b", money(other.cost.saved)), ` and ${plural(other.calls_avoided, "call")}.`),
    h("section.card.routes",
      h("h2", shadow.requests ? "Routes, with those decided in shadow" : "Routes"),
      routesChart(overview)),
    billCards(overview.paid),
    h("div.halves", reasons(overview.reasons), latency(overview.latency_ms)),
  ];
}

function nothingYet(status) {
  if (status.mode === "off") {
    return empty("The proxy is off", "It decides nothing, so there is nothing to count. "
      + "Shadow shows what it would save, and changes no request.");
  }
  const address = new URL("../v1", location.href).href;
  return empty("No requests in this period",
    "Give your chat client this base URL, and say hello.",
    h("code.address", address),
    ["What needs a big model goes on to ", h("code", status.upstream), ". You can also ",
      h("a", { href: "#/try" }, "try a message"), " here."]);
}

function tiles(savings, inShadow, deciding) {
  const { cost, requests, calls_avoided: avoided, handoffs, errors, broken } = savings;
  const tile = (label, value, ...notes) =>
    h("section.card.tile", h("h2", label), h("p.figure", value), h("p.muted", notes));
  const tokens = savings.tokens_no_proxy - savings.tokens_proxy;
  const share = cost.no_proxy ? percent(Math.abs(cost.saved) / cost.no_proxy) : null;
  return h("div.tiles",
    tile(inShadow ? "Would have saved" : "Money saved",
      [h(cost.saved < 0 ? "span" : "span.good", money(cost.saved)),
        share && h("small", `${share} ${cost.saved < 0 ? "more" : "less"}`)],
      `${money(cost.proxy)} in place of ${money(cost.no_proxy)}, net of the cache`,
      cost.memory > 0 && ` and with ${money(cost.memory)} for memory`),
    tile(inShadow ? "Calls it would have saved" : "Calls saved",
      [count(avoided), h("small", percent(avoided / requests))],
      `of ${plural(requests, "request")}`,
      errors > 0 && ["; ", h("a", { href: "#/requests/failed" }, `${count(errors)}\u00a0failed`)],
      broken > 0 && (broken === errors ? " in mid-reply" : `, ${count(broken)} in mid-reply`)),
    tile(tokens < 0 ? "Tokens added" : inShadow ? "Tokens it would have saved" : "Tokens saved",
      compact(Math.abs(tokens)),
      `${compact(savings.tokens_proxy)} in place of ${compact(savings.tokens_no_proxy)}`,
      handoffs > 0 && `, with ${plural(handoffs, "handoff").replace(" ", "\u00a0")}`),
    deciding && !inShadow
      ? tile("Time to decide", [duration(deciding.median), h("small", "median")],
        `95% within ${duration(deciding.p95)}`)
      : tile("Time to decide", "No wait", "Shadow decides beside the request"));
}

function reasons(all) {
  const rows = all.slice(0, MOST_REASONS).map((each) =>
    [sentenceFor(each), badge(each.route), count(each.count)]);
  const columns = ["Reason", "Route", "Requests"];
  return card("Commonest reasons", h("div.numeric.reasons", table(columns, rows)));
}

function latency(byRoute) {
  const rows = [...ROUTES.keys()].filter((route) => byRoute[route]).map((route) => {
    const { count: number, median, p95 } = byRoute[route];
    return [badge(route), count(number), duration(median), duration(p95)];
  });
  const columns = ["Route", "Requests", "Median", "95%"];
  return card("Time to the whole reply", h("div.numeric", table(columns, rows)));
}
