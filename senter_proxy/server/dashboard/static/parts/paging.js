// A list of notebook rows that grows a page at a time.

import { get } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { action, failure } from "../shared/feedback.js";

const PAGE = 50, LONGEST_PAGE = 500;

/**
 * Resolves once the first page is there, so that a list is replaced without a flash.
 * `around` is the id of a row to open at, and to mark.
 */
export async function pagedList({ path, q, row, whenEmpty, above, around = "", atLeast = 0 }) {
  const list = h("ul.list"), head = h("div.foot"), foot = h("div.foot");
  let start = 0;
  const rowsOf = ({ items }) => items.map((item) =>
    h("li", { tabIndex: -1, ariaCurrent: String(item.id) === around ? "true" : null }, row(item)));
  const offerEarlier = () =>
    fill(head, start > 0 && h("button", { onclick: action(prepend) }, "Show earlier"));

  async function append(query) {
    const page = await get(path, { q, limit: PAGE, offset: start + list.children.length, ...query });
    const rows = rowsOf(page), wasAsked = list.hasChildNodes();
    list.append(...rows);
    fill(foot,
      page.more && h("button", { onclick: action(() => append()) }, "Show more"),
      !list.hasChildNodes() && whenEmpty);
    if (wasAsked) rows[0]?.focus();
    return page;
  }

  async function prepend() {
    const limit = Math.min(PAGE, start);
    const rows = rowsOf(await get(path, { q, limit, offset: start - limit }));
    start -= limit;
    list.prepend(...rows);
    offerEarlier();
    rows.at(-1)?.focus();
  }

  return append({ around, limit: Math.min(Math.max(PAGE, atLeast), LONGEST_PAGE) }).then((first) => {
    start = first.offset ?? 0;
    offerEarlier();
    return [above?.(first), h("div.card.flush", head, list, foot)];
  }, failure);
}
