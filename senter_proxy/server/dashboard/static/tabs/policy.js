// The Policy tab: the user's policies.yaml, checked as it is typed.

import { editor } from "../parts/editor.js";
import { changeList, savedWithConsent } from "../parts/policy_changes.js";
import { previewCard } from "../parts/policy_preview.js";
import { call, get } from "../shared/api.js";
import { fill, h, withCode } from "../shared/dom.js";
import { action, confirmed, failure, whenTyped } from "../shared/feedback.js";

export const title = "Policy";

const EXAMPLE = "# Only what differs from the defaults, as in\nbudgets:\n  - {name: monthly, limit: 20}";
// An edit that is not saved, with the file that it began from. It outlasts a change of tab.
let unsaved = null;
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

export function open(root, proxy, signal) {
  let file, newest = 0;
  const checkSoon = whenTyped(() => signal.aborted || check(), 400);
  const text = editor({ label: "policies.yaml", describedBy: "verdict", placeholder: EXAMPLE, onInput });
  const editNow = () => ({ text: text.area.value, version: file.version });
  const verdict = h("div", { id: "verdict", role: "status" }), changes = h("div.stacked.tight");
  const where = h("p.muted.small"), defaults = h("pre.code", { tabIndex: 0 }), rescued = h("div");
  const preview = previewCard(editNow, signal), saving = action(save);
  const discard = h("button", { onclick: action(startOver) }, "Discard");
  const body = h("div.split", { hidden: true },
    h("section.card.stacked", { onkeydown },
      where, text.node, verdict,
      h("div.row", h("button.primary", { onclick: saving }, "Save"), discard),
      rescued,
      h("details", h("summary", "Every setting, with its default"), defaults)),
    h("div.stacked", h("section.card.stacked.tight", h("h2", "Changes"), changes), preview.node));
  fill(root, h("div.heading", h("h1", title)), body);
  (unsaved ? Promise.resolve(unsaved.file) : get("policy"))
    .then((opened) => (show(opened, unsaved?.text), check()), (error) => root.append(failure(error)));

  function show(opened, typed) {
    file = { ...opened, text: opened.text.replace(/\r\n?/g, "\n") };
    text.set(typed ?? file.text);
    text.area.readOnly = file.is_read_only;
    defaults.textContent = file.defaults;
    fill(where, h("code", file.file), file.is_read_only && " is read-only.",
      file.text.includes("<hidden-") && [h("br"), "Each ", h("code", "<hidden-…>"),
        " stands for a key, which stays in the file."]);
    body.hidden = false;
    noteEdit();
  }

  function noteEdit() {
    unsaved = text.area.value === file.text ? null : { file, text: text.area.value };
    discard.hidden = !unsaved;
    rescued.hidden = !rescued.hasChildNodes();
  }

  function onInput() {
    newest++;
    noteEdit();
    preview.outdate();
    checkSoon();
  }

  function onkeydown(event) {
    if (event.key === "s" && (event.ctrlKey || event.metaKey)) saving(event);
  }

  /** Resolves to what was found, or to null if the edit could not be checked. */
  async function check() {
    const own = ++newest;
    const checked = await call("POST", "policy/check", editNow()).catch(showFailure);
    if (own !== newest || !checked) return checked ?? null;
    const { problem } = checked;
    text.mark(problem?.line);
    fill(changes, problem ? h("p.muted", "They are listed once the file is valid.")
      : checked.changes.length ? changeList(checked.changes)
      : h("p.muted", "No setting differs from those in use."));
    if (problem) fill(verdict, problemNotice(problem));
    else if (unsaved) fill(verdict, h("p.notice.plain", "Valid, and not yet saved."));
    else if (!verdict.querySelector(".saved")) fill(verdict);
    return checked;
  }

  const problemNotice = ({ line, message }) => h("p.notice.bad",
    line && [h("button.link", { onclick: () => text.goTo(line) }, `Line ${line}`), ": "],
    withCode(message));

  function showFailure(error) {
    fill(verdict, error.code !== "file_changed" ? failure(error) : h("p.notice.bad",
      `${error.message} Saving would overwrite that. `,
      h("button.link", { onclick: action(loadAnew) }, "Load it, and keep my edit beside it")));
  }

  async function loadAnew() {
    const typed = unsaved?.text;
    fill(rescued, typed && h("details", { open: true }, h("summary", "Your edit, to copy from"),
      h("pre.code", { tabIndex: 0 }, typed)));
    await load();
  }

  async function startOver() {
    const question = { title: "Discard your edit?", verb: "Discard", isDestructive: true };
    if (await confirmed(question)) await load();
  }

  async function load() {
    show(await get("policy"));
    preview.clear();
    text.area.focus();
    await check();
  }

  async function save() {
    const edit = editNow(), checked = await check();
    if (checked?.problem?.line) text.goTo(checked.problem.line);
    if (!checked || checked.problem) return;
    const saved = await savedWithConsent(edit, checked, file.code_file).catch(showFailure);
    if (!saved) return;
    fill(rescued);
    show(saved, text.area.value === edit.text ? undefined : text.area.value);
    preview.clear();
    const later = saved.changes.filter((change) => change.needs_restart).map(({ key }) => key);
    fill(verdict, h(later.length ? "p.notice.saved" : "p.notice.plain.saved", h("b", "Saved. "),
      later.length
        ? `Restart the proxy for ${later.join(" and ")}. The rest applies to the next request.`
        : "It applies to the next request, with no restart."));
    await Promise.all([check(), proxy.refresh()]);
  }
  return {};
}
