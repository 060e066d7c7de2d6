// The profile: what goes upstream with every conversation, and what is left out.

import { get } from "../shared/api.js";
import { empty, h } from "../shared/dom.js";
import { failure } from "../shared/feedback.js";
import { count } from "../shared/format.js";
import { marks, sayButtons } from "./review.js";

export function profileView(notebook) {
  function row(fact) {
    const id = `fact-${fact.id}`;
    const actions = ["reject", fact.pin !== "pinned" && "pin", fact.pin !== "unpinned" && "unpin"];
    return h("li", { tabIndex: -1 }, h("div.entry",
      h("div.grow",
        h("p.lead", { id, dir: "auto" }, fact.text),
        h("p.muted.small", marks(fact), fact.why)),
      h("div.row", sayButtons(actions, fact, notebook, id))));
  }
  const list = (label, facts) => h("div.card.flush",
    h("ul.list", { "aria-label": label }, facts.map(row)));

  return get(`${notebook.path()}/profile`).then(({ lines, left_out: leftOut, tokens, budget }) => [
    lines.length ? [
      h("h2", "With every conversation ",
        h("small.muted", `${count(tokens)} of ${count(budget)} tokens`)),
      list("In the profile", lines.flatMap(({ facts }) => facts)),
      h("details", h("summary", "As it is sent"),
        h("div.code", { tabIndex: 0 }, lines.map(({ line }) => h("p", line)))),
    ] : h("div.card", empty("Nothing goes with every conversation",
      "Your name, place, health, diet, household and how to answer come here, "
      + "as does any fact that you pin.")),
    leftOut.length > 0 && [h("h2", "Left out"), list("Left out", leftOut)],
  ], failure);
}
