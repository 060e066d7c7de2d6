// What an edit of the policy changes, and what saving it has to ask first.

import { call } from "../shared/api.js";
import { h, withCode } from "../shared/dom.js";
import { confirmed } from "../shared/feedback.js";

export const changeList = (changes) => h("ul.changes", changes.map((change) => h("li",
  h("p", h("code", h("b", change.key)), " ",
    change.needs_restart && [h("span.tag.warn", "needs a restart"), " "],
    change.guard && [h("span.tag.warn", "needs the code"), " "],
    change.overridden_by && h("span.tag", `${change.overridden_by} overrides it`)),
  change.before !== null && h("p.was", h("del", change.before)),
  change.after !== null && h("p.now", h("ins", change.after)),
  change.before === change.after && h("p.muted.small", "What is hidden differs."))));

/** Resolves to the saved file, or to null if the person thought better of it. */
export async function savedWithConsent(edit, { warnings, changes }, codeFile) {
  const content = warnings.map((warning) => h("p.notice", withCode(warning)));
  if (warnings.length && !(await confirmed({ title: "Save the policy?", content, verb: "Save" }))) {
    return null;
  }
  for (let code = ""; code !== null;) {
    try {
      return await call("PUT", "policy", { ...edit, acknowledge: warnings.length > 0, code });
    } catch (error) {
      if (error.code !== "code_needed") throw error;
      code = await askForCode(changes.filter(({ guard }) => guard), codeFile, Boolean(code));
    }
  }
  return null;
}

async function askForCode(guarded, file, wasWrong) {
  const code = h("input", { required: true, autocomplete: "off", autocapitalize: "off" });
  const content = [
    guarded.map(({ key, guard }) => h("p", h("code", key), ` ${guard}.`)),
    h("p.muted", "The admin token is not enough for that. On the proxy's machine, read the code in ",
      h("code.path", file)),
    wasWrong && h("p.notice.bad", { role: "alert" }, "That is not the code for this edit."),
    h("label.field", "Code", code),
  ];
  const question = { title: "This edit needs a code", content, verb: "Save" };
  return (await confirmed(question)) ? code.value : null;
}
