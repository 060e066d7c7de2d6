// Facts: adding, editing and deleting them, with where each came from.

import { call } from "../shared/api.js";
import { fill, h, select } from "../shared/dom.js";
import { action, toast } from "../shared/feedback.js";
import { dated, titled } from "../shared/format.js";
import { actionsFor, marks, sayButtons } from "./review.js";
import { sessionLink } from "./sessions.js";

const KINDS = ["note", "preference", "contact"].map((kind) => [kind, titled(kind)]);
const LONGEST = 300;
const ORIGINS = { written: "Kept by the writer", upstream: "Saved by the upstream" };

const textField = (label, more) => h("input.grow",
  { "aria-label": label, required: true, maxLength: LONGEST, dir: "auto", ...more });

export function newFactForm(notebook) {
  const text = textField("A new fact", { placeholder: "I take my tea black" });
  const kind = select("Kind", [["", "Any kind"], ...KINDS], "");
  const onsubmit = action(async () => {
    const body = { text: text.value, kind: kind.value || null };
    const stored = await call("POST", `${notebook.path()}/facts`, body);
    text.value = "";
    toast(stored.scope === "owner"
      ? `Remembered for all of this owner's chats: ${stored.text}`
      : "Stored, but no chat will see it while conversations are kept apart.");
    await notebook.changed();
  });
  return h("form.row.new-fact", { onsubmit }, text, kind, h("button.primary", "Add fact"));
}

export const scopeNotice = ({ scope }) => scope === "conversation" && h("p.notice",
  h("b", "This owner's conversations are kept apart. "),
  "A fact applies only in the chat where it was said, so one that is added here reaches none. ",
  "To share facts, set ", h("code", "notebook.scope"), " to ", h("code", "owner"), " in the ",
  h("a", { href: "#/policy" }, "policy"), ".");

export function factRow(fact, notebook) {
  const node = h("div"), id = `fact-${fact.id}`;
  const edit = h("button.quiet", { onclick: showEditor, "aria-describedby": id }, "Edit");
  const says = sayButtons(actionsFor(fact), fact, notebook, id);
  const shown = h("div.entry",
    h("div.grow",
      fact.asked && h("p.muted.small", "Asked ", h("q", h("bdi", fact.asked))),
      h("p.lead", { id, dir: "auto" }, fact.text),
      h("p.muted.small", h("span.tag", fact.kind), " ", marks(fact), provenance(fact),
        fact.speaker && [", said by ", h("bdi", fact.speaker)]),
      background(fact)),
    h("div.row", says, edit, notebook.forgetButton("Delete", `f_${fact.id}`,
      "The fact and its history are erased, with the sentences that state or repeat them. "
      + "A message that you marked as a wrong route stays in your rules.")));

  function showEditor() {
    const text = textField("The fact", { value: fact.text });
    const kind = select("Kind", KINDS, fact.kind);
    const cancel = () => (fill(node, shown), edit.focus());
    const onsubmit = action(async () => {
      const body = { text: text.value, kind: kind.value };
      await call("PUT", `${notebook.path()}/facts/${fact.id}`, body);
      toast("Saved.");
      await notebook.changed();
    });
    const onkeydown = (event) => void (event.key === "Escape" && cancel());
    fill(node, h("form.row", { onsubmit, onkeydown }, text, kind,
      h("button.primary", "Save"), h("button", { type: "button", onclick: cancel }, "Cancel")));
    text.focus();
  }
  return fill(node, shown);
}

const provenance = (fact) =>
  `${ORIGINS[fact.origin] ?? titled(fact.origin)} on ${dated(fact.created_at)}`;

function background(fact) {
  const source = ({ source: said, session_id: session, moment_id: at }) => said && h("blockquote",
    h("p.said.clamped", { dir: "auto" }, said),
    sessionLink("Open the session", session, at));
  const earlier = (old) => h("div",
    h("p", h("s", { dir: "auto" }, old.text)), h("p.muted.small", provenance(old)), source(old));
  const parts = [fact.source && "source", fact.history.length && "history"].filter(Boolean);
  return parts.length > 0 && h("details",
    h("summary", titled(parts.join(" and "))),
    h("div.stacked.tight", source(fact), fact.history.map(earlier)));
}
