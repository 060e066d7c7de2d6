// A list of notebook rows that grows a page at a time.

import { get } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { action, failure } from "../shared/feedback.js";

const PAGE = 50, LONGEST_PAGE = 500;

/** Resolves once the first page is there, so that a list is replaced without a flash. */
export async function pagedList({ path, q, row, whenEmpty, above, atLeast = 0 }) {
  const list = h("ul.list"), foot = h("div.foot");
  async function extend(limit = PAGE) {
    const page = await get(path, { q, limit, offset: list.children.length });
    const rows = page.items.map((item) => h("li", { tabIndex: -1 }, row(item)));
    const wasAsked = list.hasChildNodes();
    list.append(...rows);
    fill(foot,
      page.more && h("button", { onclick: action(() => extend()) }, "Show more"),
      !list.hasChildNodes() && whenEmpty);
    if (wasAsked) rows[0]?.focus();
    return page;
  }
  return extend(Math.min(Math.max(PAGE, atLeast), LONGEST_PAGE))
    .then((first) => [above?.(first), h("div.card.flush", list, foot)], failure);
}
