// Replaying recent traffic, or a recording, under the policy as it is and as it is edited.

import { call } from "../shared/api.js";
import { fill, h, table } from "../shared/dom.js";
import { failure } from "../shared/feedback.js";
import { compact, count, money, percent, plural } from "../shared/format.js";

/** `editNow` gives the edit to preview. `outdate` is for when that has changed. */
export function previewCard(editNow, leaving) {
  let running;
  const result = h("div.stacked", { role: "status" });
  const note = h("p.notice", "The policy has been edited since this preview.");
  const stop = h("button.quiet", { hidden: true, onclick: cancel }, "Stop");
  const recent = h("button", { onclick: () => run() }, "On recent traffic");
  const file = h("input", { type: "file", hidden: true, onchange: () => run(file.files[0]) });
  const recording = h("button", { onclick: () => running || file.click() }, "On a recording…");
  leaving.addEventListener("abort", () => running?.abort());

  function cancel() {
    running.abort();
    recent.focus();
  }

  function setRunning(controller) {
    running = controller;
    stop.hidden = !running;
    for (const button of [recent, recording]) button.ariaDisabled = Boolean(running);
  }

  async function run(chosen) {
    if (running) return;
    const edit = editNow(), form = new FormData();
    form.append("edit", JSON.stringify(edit));
    if (chosen) form.append("recording", chosen);
    setRunning(new AbortController());
    fill(result, h("p.muted", "Replaying under both policies. This can take a minute or two…"));
    const shown = await call("POST", "policy/preview", chosen ? form : edit, running.signal)
      .then((preview) => outcome(preview, chosen), failure);
    fill(result, !running.signal.aborted && [edit.text !== editNow().text && note, shown]);
    file.value = "";
    setRunning(null);
  }

  const node = h("section.card.stacked", { "aria-label": "Preview" },
    h("div", h("h2", "Preview"),
      h("p.muted", "See what the edit would change. Nothing is stored or sent upstream.")),
    h("div.row", recent, recording, file, stop),
    result);
  return {
    node,
    outdate: () => result.querySelector("table") && result.prepend(note),
    clear: () => running || fill(result),
  };
}

function outcome(preview, recording) {
  const { requests, of, changed, turns, before, after, problems, not_previewed: unseen } = preview;
  const compare = (label, key, format) => [label, format(before[key]),
    h(before[key] === after[key] ? "span" : "b", format(after[key]))];
  const rise = before.cost ? after.cost / before.cost - 1 : 0;
  return [
    h("p.lead", `${count(changed)} of ${plural(requests, "request")} would go another way`,
      Math.abs(rise) >= 0.001
        && `, and the bill would ${rise > 0 ? "rise" : "fall"} by ${percent(Math.abs(rise))}`, "."),
    h("div.numeric", table(["Estimate", "Now", "Edited"], [
      compare("Bill", "cost", money),
      compare("Tokens sent", "tokens", compact),
      compare("Answered here", "answered_here", count),
      compare("Handoffs", "handoffs", count),
    ])),
    turns.length > 0 && h("ul.changes.turns", { tabIndex: 0, "aria-label": "Requests that change" },
      turns.map((turn) => h("li", h("p.clamped", { dir: "auto" }, turn.said),
        h("p.was", h("del", turn.before)), h("p.now", h("ins", turn.after)))),
      changed > turns.length && h("li.muted", `and ${count(changed - turns.length)} more`)),
    unseen.length > 0 && h("p.notice", `Left as it is for the preview: ${unseen.join(", ")}.`),
    problems.map((problem) => h("p.notice", `Skipped ${problem}`)),
    h("p.muted.small",
      of > requests && `These are the first of ${count(of)} requests. `,
      !recording && "Rebuilt from the notebook, which keeps no system prompts or tools. ",
      "Both runs act, start with an empty notebook, and do without the local LLM."),
  ];
}
