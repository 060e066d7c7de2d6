// One thing that was said.

import { h } from "../shared/dom.js";
import { titled } from "../shared/format.js";

// Until the rest is asked for.
const SHOWN_CHARACTERS = 600;
const SHOWN_LINES = 8;
const SPEAKERS = new Map(Object.entries({
  person: "User",
  material: "User (not their own words)",
  local: "Senter",
  tool: "Tool result",
  week: "Summary of a week",
  month: "Summary of a month",
}));

export function moment({ origin, role, text, multimodal_summary: attached }, ...extras) {
  return h("article.moment", { "data-role": role },
    h("header", h("b", SPEAKERS.get(origin) ?? titled(origin ?? role)), extras),
    text ? folded(text) : !attached && h("p.muted", "Empty, or erased from the notebook."),
    attached && h("p", h("span.tag", attached)));
}

function folded(text) {
  const body = h("p.said", { dir: "auto" }, text);
  const start = text.slice(0, SHOWN_CHARACTERS).split("\n", SHOWN_LINES).join("\n").trimEnd();
  if (text.length < start.length * 1.2) return body;
  let isWhole = true;
  const button = h("button.link", { type: "button", onclick: toggle });
  function toggle() {
    isWhole = !isWhole;
    body.textContent = isWhole ? text : `${start}…`;
    button.textContent = isWhole ? "Show less" : "Show all";
  }
  toggle();
  return [body, button];
}
