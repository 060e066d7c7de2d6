// Marking a wrong route, and the list of what has been marked.

import { call, get } from "../shared/api.js";
import { fill, h, select } from "../shared/dom.js";
import { action, failure, toast } from "../shared/feedback.js";
import { isByPolicyRule, isLocal } from "../shared/glossary.js";

const LONGEST_EXAMPLE = 300;

const take = (text) => call("DELETE", "corrections", { text });

/** Nothing where an example would change nothing: guards and escalation rules come first. */
export function correction(text, decision, intents, onChange) {
  const isLocalAnswer = isLocal(decision.route);
  if (!text?.trim() || text.length > LONGEST_EXAMPLE) return null;
  if (!isLocalAnswer && (decision.source === "guard" || isByPolicyRule(decision))) return null;

  const box = h("div.correction.row");
  const mark = action(async (intent) => {
    await call("POST", "corrections", { text, intent });
    const undo = h("button", { onclick: action(takeBack) }, "Undo");
    fill(box, h("span.grow", "Added to your rules as an example of ", h("b", intent), "."), undo);
    undo.focus();
    onChange?.();
  });
  async function takeBack() {
    await take(text);
    offer();
    box.querySelector("button, select").focus();
    onChange?.();
  }
  function offer() {
    const others = intents.filter((name) => name !== "other" && name !== decision.intent);
    const options = [["", "Was meant as…"], ...others.map((name) => [name, name])];
    // Arrow keys change a closed list, so choosing alone must not write a rule.
    const add = h("button", { hidden: true, onclick: () => mark(meant.value) }, "Add example");
    const meant = select("Was meant as", options, "", (intent) => (add.hidden = !intent));
    fill(box,
      h("span.grow.muted", "Wrong route?"),
      isLocalAnswer && h("button", { onclick: () => mark("other") }, "Should have gone upstream"),
      meant, add);
  }
  offer();
  return box;
}

export function correctionList() {
  const node = h("details.card.corrections", { hidden: true });
  const entry = ({ text, intent }) => h("li.row",
    h("span.grow", { dir: "auto" }, text),
    h("span.tag", intent),
    h("button.quiet", { onclick: action(() => remove(text)) }, "Remove"));
  async function remove(text) {
    await take(text);
    toast("Removed from your rules.");
    await refresh();
  }
  async function refresh() {
    try {
      const { corrections, file } = await get("corrections");
      node.hidden = !corrections.length;
      fill(node, h("summary", `Your corrections (${corrections.length})`),
        h("ul.list", corrections.map(entry)), h("p.muted", "Kept in ", h("code", file)));
    } catch (error) {
      node.hidden = false;
      fill(node, h("summary", "Your corrections"), failure(error));
    }
  }
  refresh();
  return { node, refresh };
}
