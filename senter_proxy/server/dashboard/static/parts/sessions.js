// Rows for sessions, and for the decisions and moments in them.

import { h } from "../shared/dom.js";
import { dated, plural, spaced, when } from "../shared/format.js";
import { moment } from "./moment.js";

const UNTITLED = "Untitled";

export const sessionAddress = (id, moment) => `#/memory/sessions/${id}${moment ? `/${moment}` : ""}`;
export const sessionLink = (text, id, moment) =>
  id && h("a", { href: sessionAddress(id, moment) }, text);

const backLink = () => (history.state?.isFromSearch
  ? h("button.link.leading", { onclick: () => history.back() }, "← Back to the search")
  : h("a.leading", { href: "#/memory/sessions" }, "← All sessions"));

const tags = (session) => [
  h("span.tag", spaced(session.task_status)), " ",
  session.apart && [h("span.tag", { title: "Hidden from other conversations" }, "kept apart"), " "],
];

export const sessionRow = (session) => [
  h("p.lead", { dir: "auto" }, sessionLink(session.task || UNTITLED, session.id)),
  h("p.muted.small", tags(session),
    `${plural(session.moments, "moment")} · last used ${dated(session.last_touched)}`),
];

export const sessionHead = (session, notebook) => h("section.card.entry",
  h("div.grow.stacked.tight",
    backLink(),
    h("h2", { dir: "auto" }, session.task || UNTITLED),
    h("p.muted.small", tags(session), `Begun ${dated(session.created_at)}`),
    session.summary && h("details", h("summary", "Summary"), h("p.said", session.summary))),
  notebook.forgetButton("Forget the session", `s_${session.id}`,
    "All its branches are erased, with the facts and decisions that came from them.",
    () => (location.hash = "#/memory/sessions")));

export const decisionRow = (decision) => [
  h("p.muted", { dir: "auto" }, decision.what),
  h("p.lead", { dir: "auto" }, decision.result),
  h("p.muted.small", `${dated(decision.time)} · `,
    sessionLink("Open the session", decision.session_id, decision.moment_id)),
];

export const momentRow = (said, notebook, isInContext) => moment(said,
  h("time.muted.grow", when(said.time)),
  !isInContext && sessionLink("In its session", said.session_id, said.id),
  notebook.forgetButton("Forget", `m_${said.id}`,
    "The whole moment is erased, with the facts, summaries and handoffs made from it."));
