// The Try it tab.

import { correction } from "../parts/correction.js";
import { earlierTurns } from "../parts/earlier_turns.js";
import { gates, grounds, verdict, yaml } from "../parts/decision.js";
import { moment } from "../parts/moment.js";
import { ownerPicker } from "../parts/owners.js";
import { call, get } from "../shared/api.js";
import { empty, fill, h } from "../shared/dom.js";
import { action, failure } from "../shared/feedback.js";
import { isLocal } from "../shared/glossary.js";

export const title = "Try it";

const EXAMPLES = [
  "Thanks a lot!",
  "What is 17.5% of 240?",
  "What do you know about me?",
  "What's the best way to back up my photos?",
];

export function open(root, proxy) {
  const owner = ownerPicker(() => hasRun && form.requestSubmit(), ["", "Someone new"]);
  let hasRun = false;
  const box = (rows, more) => h("textarea", { rows, dir: "auto", ...more });
  const message = box(4, { required: true, onkeydown }), system = box(2);
  const earlier = earlierTurns(), model = h("input", { placeholder: "default" });
  const result = h("section.card.detail", { "aria-live": "polite", "aria-label": "The decision" },
    empty("See what would happen", "The message takes the same way as a real one, but nothing "
      + "is stored and nothing is sent upstream."));
  const example = (text) => h("button.chip", {
    type: "button",
    onclick: () => ((message.value = text), form.requestSubmit()),
  }, text);
  const form = h("form.card.stacked", { onsubmit: action(run) },
    h("label.field", "Message", message),
    h("div.row", EXAMPLES.map(example)),
    h("details", h("summary", "Add what came before"), h("div.stacked",
      h("label.field", "Model", model),
      h("label.field", "System prompt", system),
      earlier.node)),
    h("div.row", h("button.primary", "Decide"), h("span.muted.small", "or press Enter")));
  const heading = h("div.heading", h("h1", title), owner.node);
  fill(root, heading, h("div.split", form, result));
  const listOwners = () => get("owners").then(({ owners }) => owner.update(owners));
  const picking = listOwners().catch((error) => heading.after(failure(error)));

  function onkeydown(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  }

  async function run() {
    await picking;
    const messages = [
      { role: "system", content: system.value },
      ...earlier.messages(),
      { role: "user", content: message.value },
    ].filter(({ content }) => content);
    const trial = { messages, owner: owner.chosen()?.id, model: model.value.trim() || undefined };
    const explained = await call("POST", "try", trial);
    hasRun = true;
    fill(result, outcome(explained, messages, proxy.status));
    result.scrollIntoView({ block: "nearest" });
  }
  return { onStatus: () => listOwners().catch(() => {}) };  // the frame reports an outage
}

function outcome(explained, messages, status) {
  const decision = explained.shadow ?? explained;
  return [
    verdict(decision, explained.shadow ? "If the proxy were acting:" : "Would be"),
    grounds(decision),
    gates(decision.gates ?? explained.gates),
    isLocal(decision.route) ? answer(decision.answer)
      : decision.refused ? h("p.notice.plain", decision.refused)
      : sent(decision.upstream_request, messages),
    correction(messages.at(-1).content, decision, status.intents),
  ];
}

function answer(text) {
  return text
    ? moment({ origin: "local", role: "assistant", text })
    : h("p.notice.plain", "The answer needs a model or a service, which a trial does not call.");
}

function sent(body, typed) {
  const isOurs = ({ content }) => !typed.some((message) => message.content === content);
  const documents = (body?.messages ?? []).filter(isOurs).map(({ content }) =>
    yaml(typeof content === "string" ? content : JSON.stringify(content, null, 2)));
  return h("section.stacked.tight",
    documents.length
      ? [h("h3", "The handoff"), documents]
      : h("p.notice.plain", "It needs no handoff: the messages go upstream as they are."),
    body && h("details", h("summary", "The whole request"),
      h("pre.code", { tabIndex: 0 }, JSON.stringify(body, null, 2))));
}
