// Rows for sessions, and for the decisions and moments in them.

import { h } from "../shared/dom.js";
import { dated, plural, spaced, when } from "../shared/format.js";
import { moment } from "./moment.js";

const UNTITLED = "Untitled";
const sessionLink = (id, text) => id && h("a", { href: `#/memory/sessions/${id}` }, text);

const tags = (session) => [
  h("span.tag", spaced(session.task_status)), " ",
  session.apart && [h("span.tag", { title: "Hidden from other conversations" }, "kept apart"), " "],
];

export const sessionRow = (session) => [
  h("p.lead", { dir: "auto" }, sessionLink(session.id, session.task || UNTITLED)),
  h("p.muted.small", tags(session),
    `${plural(session.moments, "moment")} · last used ${dated(session.last_touched)}`),
];

export const sessionHead = (session, notebook) => h("section.card.entry",
  h("div.grow.stacked.tight",
    h("a", { href: "#/memory/sessions" }, "← All sessions"),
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
    sessionLink(decision.session_id, "Open the session")),
];

export const momentRow = (said, notebook, isInSession) => moment(said,
  h("time.muted.grow", when(said.time)),
  !isInSession && sessionLink(said.session_id, "Session"),
  notebook.forgetButton("Forget", `m_${said.id}`,
    "The whole moment is erased, with the facts, summaries and handoffs made from it."));
