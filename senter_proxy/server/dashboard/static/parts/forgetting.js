// The button that forgets something, once it has shown all that will go with it.

import { call } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { action, confirmed, toast } from "../shared/feedback.js";

function doomed({ items, more }) {
  const row = ({ kind, whole, text }) => h("li",
    h("small.muted", whole ? kind : `part of a ${kind}`), h("p", { dir: "auto" }, text));
  return h("ul.doomed", { tabIndex: 0, "aria-label": "What will be erased" },
    items.map(row), more > 0 && h("li.muted", `and ${more} more`));
}

export function forgetButton(notebook, label, what, erased, afterwards) {
  async function forget() {
    const path = `${notebook.path()}/forget`;
    const found = await call("POST", path, { what, dry_run: true });
    const left = found.spared ? ` ${found.spared} other moments hold these words, and stay.` : "";
    const consequence = `${erased} This cannot be undone.${left}`;
    const question = { title: "Forget this?", content: doomed(found), consequence, verb: "Forget" };
    if (!(await confirmed({ ...question, isDestructive: true }))) return;
    await call("POST", path, { what });
    toast("Forgotten.");
    afterwards?.();
    await notebook.changed();
  }
  async function orShowItGone(error) {
    if (error.code === "not_found") await notebook.changed();
    throw error;
  }
  return h("button.quiet", { onclick: action(() => forget().catch(orShowItGone)) }, label);
}
