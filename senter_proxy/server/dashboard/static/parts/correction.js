// Marking a wrong route, and the list of what has been marked.

import { call, get } from "../shared/api.js";
import { fill, h, select } from "../shared/dom.js";
import { action, failure, toast } from "../shared/feedback.js";
import { isLocal } from "../shared/glossary.js";
import { isByPolicyRule } from "../shared/reasons.js";

const LONGEST_EXAMPLE = 300;

const take = (text) => call("DELETE", "corrections", { text });

/** Offers nothing where an example would change nothing: guards and escalation rules come first. */
export function correction(text, decision, intents, onChange) {
  if (!text?.trim() || text.length > LONGEST_EXAMPLE) return null;
  const isLocalAnswer = isLocal(decision.route);
  const canMend = isLocalAnswer || !(decision.source === "guard" || isByPolicyRule(decision));
  const box = h("div.correction.stacked.tight", { hidden: true });
  const earlier = [];  // what each Undo brings back; null is no correction
  let current = null;

  async function set(intent) {
    await (intent ? call("POST", "corrections", { text, intent }) : take(text));
    current = intent;
    onChange?.();
  }
  const changing = (work) => action(async (...given) => {
    await work(...given);
    draw();
    box.querySelector("button, select")?.focus();
  });
  const mark = changing(async (intent) => {
    const before = await stored();  // another request with these words may have been marked since
    await set(intent);
    earlier.push(before);
  });
  const undo = changing(async () => {
    await set(earlier.at(-1) ?? null);
    earlier.pop();
  });
  const stored = async () => (await get("corrections", { text })).corrections[0]?.intent ?? null;

  function offer() {
    const others = intents.filter((name) => !["other", current ?? decision.intent].includes(name));
    const options = [["", "Was meant as…"], ...others.map((name) => [name, name])];
    // Arrow keys change a closed list, so choosing alone must not write a rule.
    const add = h("button", { hidden: true, onclick: () => mark(meant.value) }, "Add example");
    const meant = select("Was meant as", options, "", (intent) => (add.hidden = !intent));
    return h("div.row",
      h("span.grow.muted", current ? "Still wrong?" : "Wrong route?"),
      (current ? current !== "other" : isLocalAnswer)
        && h("button", { onclick: () => mark("other") }, "Should have gone upstream"),
      meant, add);
  }
  function draw() {
    box.hidden = !current && !canMend;
    fill(box,
      current && h("div.row",
        h("span.grow", h("b.good", "Corrected: "), "your rules now ",
          current === "other" ? "send it upstream." : ["read it as ", h("b", current), "."]),
        h("button", { onclick: undo }, earlier.length ? "Undo" : "Remove")),
      canMend && offer());
  }
  stored().then((intent) => (current = intent), () => {}).then(draw);  // marking names the fault
  return box;
}

export function correctionList(onRemoval) {
  const node = h("details.card.corrections", { hidden: true });
  const entry = ({ text, intent }) => h("li.row",
    h("span.grow", { dir: "auto" }, text),
    h("span.tag", intent),
    h("button.quiet", { onclick: action(() => remove(text)) }, "Remove"));
  async function remove(text) {
    await take(text);
    toast("Removed from your rules.");
    await refresh();
    (node.hidden ? document.getElementById("main") : node.firstChild).focus({ preventScroll: true });
    onRemoval();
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
