// A decision and its gates, shown alike for a request and for a trial.

import { h, pairs, table } from "../shared/dom.js";
import { percent, spaced, titled } from "../shared/format.js";
import { ROUTES } from "../shared/glossary.js";
import { sentenceFor } from "../shared/reasons.js";

export const badge = (route) => h("span.badge", { "data-route": route }, route);

/** `supposing` opens the title of a decision that was not carried out. */
export function verdict(decision, supposing) {
  const outcome = ROUTES.get(decision.route) ?? decision.route;
  const title = supposing ? `${supposing} ${outcome[0].toLowerCase()}${outcome.slice(1)}` : outcome;
  return h("div.verdict",
    h("div.row", h("h2", title), badge(decision.route)),
    h("p.muted", `${sentenceFor(decision)}.`));
}

export const grounds = (decision, ...more) => pairs([
  ["Reason", decision.reason],
  ["Intent", decision.intent],
  ["Decided by", decision.source],
  ["Confidence", decision.source === "model" ? percent(decision.confidence) : "certain"],
  ["Upstream", decision.upstream],
  ["Chosen by", decision.dispatch],
  ["Not translated", decision.left_out?.join(", ")],
  ...more,
]);

export function gates(decided) {
  const rows = Object.entries(decided ?? {}).map(([name, gate]) => {
    const { decision, reason, source, confidence, acted, ...rest } = gate;
    const notes = [
      source === "model" && confidence !== undefined ? `model, ${percent(confidence)}` : source,
      ...Object.entries(rest).map(([key, value]) => `${spaced(key)} ${value}`),
    ];
    return [
      titled(name),
      [spaced(decision), " ", acted && h("span.tag", "acted")],
      [reason && `${spaced(reason)} `, h("small.muted", notes.filter(Boolean).join(" · "))],
    ];
  });
  return rows.length > 0 && h("section.gates", table(["Gate", "Decision", "Why"], rows));
}

/** A handoff, with its comments and keys picked out. */
export function yaml(text) {
  const lines = text.trimEnd().split("\n").map((line) => {
    if (line.startsWith("#")) return h("div.comment", line);
    const [, indent, key, rest] = line.match(/^( {2,4}(?:- )?|)([a-z_]+:)( .*|)$/s) ?? [];
    const row = key ? h("div", indent, h("span.key", key), rest) : h("div", line || " ");
    // A wrapped line hangs under its own start, so the structure stays readable.
    const depth = `${Math.min(line.search(/\S|$/), 12) + 2}ch`;
    Object.assign(row.style, { paddingLeft: depth, textIndent: `-${depth}` });
    return row;
  });
  return h("div.code", { tabIndex: 0, role: "group", "aria-label": "Handoff" }, lines);
}
