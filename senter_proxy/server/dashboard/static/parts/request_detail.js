// One request in full.

import { h } from "../shared/dom.js";
import { count, dated, duration, money, size } from "../shared/format.js";
import { explained, LEFT } from "../shared/failures.js";
import { ownBill } from "./bill.js";
import { correction } from "./correction.js";
import { gates, grounds, verdict, yaml } from "./decision.js";
import { moment } from "./moment.js";
import { chooseOwner } from "./owners.js";
import { sessionAddress } from "./sessions.js";

export function requestDetail(record, status, onCorrection) {
  const decision = record.shadow ?? record, { turn, cost, spend } = record;
  const said = turn?.message?.role === "user" ? turn.message.text : null;
  const versus = (ours, theirs) =>
    [ours, ours !== theirs && h("small.muted", `No proxy: ${theirs}`)];
  return [
    verdict(decision, record.shadow && "Would have been"),
    failures(record),
    record.fallback && h("p.notice", `The original was sent after all: ${record.fallback}.`),
    grounds(decision,
      ["Deciding", record.decide_ms > 0 && duration(record.decide_ms)],
      [record.failure ? "Ended after" : "Whole reply", duration(record.ms)],
      ["Tokens sent", spend && versus(count(spend.proxied.prompt), count(spend.original.prompt))],
      ["Estimated cost", cost && versus(money(cost.proxy), money(cost.no_proxy))],
      ["Status", record.status !== 200 && record.failure !== LEFT && String(record.status)]),
    gates(record.gates),
    turn?.message ? conversation(turn) : h("p.notice.plain", whyNoText(record)),
    correction(said, decision, status.intents, onCorrection),
    ownBill(record.paid),
    turn && record.handoff_bytes > 0 && handoff(turn.handoff, record.handoff_bytes),
    h("p.muted.small", [dated(record.time), record.format, record.id].filter(Boolean).join(" · ")),
  ];
}

function failures({ failure, failure_detail: detail, failed = {}, upstream }) {
  const { label, sentence } = failure ? explained(failure) : {};
  return [
    failure && h(failure === LEFT ? "p.notice.plain" : "p.notice.bad",
      h("b", `${label}. `), detail ?? sentence),
    Object.entries(failed).filter(([name]) => name !== upstream).map(([name, cause]) =>
      h("p.notice", h("b", `Also tried: ${name}. `), explained(cause).sentence)),
  ];
}

function conversation({ owner, previous, message, reply }) {
  const link = {
    href: sessionAddress(message.session_id, message.id),
    onclick: () => chooseOwner(owner),
  };
  return h("section.stacked.tight",
    h("div.row", h("h3.grow", "The turn"), h("a", link, "Open the session")),
    previous && h("details", h("summary", "The message before it"), moment(previous)),
    moment(message),
    reply && moment(reply));
}

function handoff(documents, bytes) {
  return h("section.stacked.tight",
    h("h3", "The handoff that was sent ", h("span.muted", size(bytes))),
    documents.length
      ? documents.map(yaml)
      : h("p.muted", "It is not kept, since something that it may quote has been erased."));
}

function whyNoText(record) {
  if (record.shadow) {
    return ["Shadow stores no text. To correct a route, type the message in ",
      h("a", { href: "#/try" }, "Try it"), "."];
  }
  return record.route === "pass"
    ? "A request that is only relayed is not stored."
    : "The notebook does not hold this turn.";
}
