// Where the money went: the parts of a bill, and its cache misses.

import { card, h, table } from "../shared/dom.js";
import { compact, count, money, percent, plural, titled, when } from "../shared/format.js";
import { CAUSES, PARTS } from "../shared/glossary.js";

export const causeOf = (miss) => CAUSES.get(miss.cause) ?? miss.cause;

/** For the overview. */
export function billCards(paid) {
  if (!(paid.total > 0)) return null;
  const source = `By the provider's usage for ${count(paid.reported)} of `
    + `${plural(paid.requests, "request")}. The savings above are estimates.`;
  return h("div.halves",
    card("Where the money went", parts(paid.parts), h("p.muted.small", source)),
    card("Cache misses", paid.causes.length
      ? [causes(paid.causes), h("h3", "The dearest"), dearest(paid.misses)]
      : h("p.muted", "No conversation paid twice for what the cache could have held.")));
}

/** For one request. */
export function ownBill(paid) {
  if (!paid || !Object.keys(paid.parts).length) return null;
  const { miss } = paid;
  return h("section.stacked.tight",
    h("h3", "Where the money went ",
      h("span.muted", paid.is_reported ? "by the provider's usage" : "estimated")),
    miss && h("p.notice", h("b", `Cache miss: ${causeOf(miss).toLowerCase()}. `),
      `${plural(miss.tokens, "token")} cost ${money(miss.cost)} more than a hit.`),
    parts(paid.parts));
}

function parts(costs) {
  const used = [...PARTS.keys()].filter((part) => costs[part] > 0);
  const total = used.reduce((sum, part) => sum + costs[part], 0);
  const rows = used.map((part) => [
    h("span.swatch", { "data-part": part, title: PARTS.get(part) }, titled(part)),
    percent(costs[part] / total),
    money(costs[part]),
  ]);
  return [
    h("div.shares", { "aria-hidden": true }, used.map((part) =>
      h("i", { "data-part": part, style: { flexGrow: (100 * costs[part]) / total } }))),
    h("div.numeric.parts",
      table(["Part", "Share", "Cost"], [...rows, [h("b", "Paid"), "", h("b", money(total))]])),
  ];
}

function causes(all) {
  const rows = all.map((each) =>
    [causeOf(each), count(each.misses), compact(each.tokens), money(each.cost)]);
  return h("div.numeric", table(["Cause", "Misses", "Tokens", "Over a hit"], rows));
}

function dearest(misses) {
  const rows = misses.map((miss) => [
    h("a", { href: `#/requests/${encodeURIComponent(miss.request)}` }, when(miss.time)),
    causeOf(miss), compact(miss.tokens), money(miss.cost),
  ]);
  return h("div.numeric.misses", table(["Request", "Cause", "Tokens", "Over a hit"], rows));
}
