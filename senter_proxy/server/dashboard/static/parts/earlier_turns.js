// The conversation before a trial's message, a turn at a time.

import { h, select } from "../shared/dom.js";

const ROLES = [["user", "The user said"], ["assistant", "The assistant replied"]];

export function earlierTurns() {
  const list = h("div.stacked");
  const add = h("button.leading", { type: "button", onclick: addTurn }, "Add an earlier turn");
  const turns = () => [...list.children].map((turn) =>
    ({ role: turn.querySelector("select").value, content: turn.querySelector("textarea").value }));

  function addTurn() {
    const role = turns().at(-1)?.role === "user" ? "assistant" : "user";
    const words = h("textarea", { rows: 2, dir: "auto", "aria-label": "What was said" });
    const remove = () => (turn.remove(), (list.hidden = !list.hasChildNodes()), add.focus());
    const turn = h("div.turn", select("Speaker", ROLES, role),
      h("button.quiet", { type: "button", onclick: remove }, "Remove"), words);
    list.append(turn);
    list.hidden = false;
    words.focus();
  }
  list.hidden = true;
  return { node: h("div.stacked", list, add), messages: turns };
}
