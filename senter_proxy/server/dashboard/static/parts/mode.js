// The mode, and its switch.

import { call } from "../shared/api.js";
import { h, segments } from "../shared/dom.js";
import { action, confirmed, toast } from "../shared/feedback.js";
import { percent, titled } from "../shared/format.js";
import { MODES } from "../shared/glossary.js";

const acts = (mode) => mode === "canary" || mode === "active";

export function modeSwitch(proxy) {
  const change = action(async (mode) => {
    const begins = acts(mode) && !acts(proxy.status.mode);
    const question = {
      title: `Switch to ${mode}?`,
      consequence: "The proxy will answer some messages in the upstream's place, rewrite "
        + "others, and store conversations in its notebook.",
      verb: `Switch to ${mode}`,
    };
    if (begins && !(await confirmed(question))) return;
    const status = await call("PUT", "mode", { mode, acknowledge: begins });
    await proxy.refresh();
    toast(`The mode is ${status.mode}.`);
  });
  const choice = segments("Mode", [...MODES.keys()].map((mode) => [mode, titled(mode)]), change);
  const about = h("p.muted");
  function update() {
    const { mode, mode_is_fixed: isFixed, canary_share: share } = proxy.status;
    choice.mark(mode);
    for (const button of choice.buttons) button.disabled = isFixed;
    about.textContent = MODES.get(mode).replace("a share", percent(share))
      + (isFixed ? " It was set with --mode, so it cannot be switched here." : "");
  }
  update();
  return { node: h("section.card.mode", h("div", h("h2", "Mode"), about), choice.node), update };
}
