// The Memory tab: one owner's notebook.

import { factRow, newFactForm } from "../parts/facts.js";
import { ownerPicker } from "../parts/owners.js";
import { pagedList } from "../parts/paging.js";
import { profileView } from "../parts/profile.js";
import { decisionRow, momentRow, sessionHead, sessionRow } from "../parts/sessions.js";
import { call } from "../shared/api.js";
import { empty, fill, h, markCurrent } from "../shared/dom.js";
import { action, confirmed, failure, toast } from "../shared/feedback.js";
import { titled } from "../shared/format.js";

export const title = "Memory";

const TYPING_PAUSE_MS = 250;
// How a row of each kind is drawn, and how the first one comes to be.
const KINDS = new Map(Object.entries({
  facts: [factRow, "Add one above, or say “remember that…” in a chat."],
  profile: [],
  review: [factRow, "Facts that are learned from your chats wait here for a yes or a no."],
  sessions: [sessionRow, "Each conversation that passes through the proxy becomes one."],
  decisions: [decisionRow, "Ask for the best way to do something, and the advice is kept here."],
  moments: [momentRow, "Each message that passes through the proxy becomes one."],
}));

function doomed({ items, more }) {
  const row = ({ kind, whole, text }) => h("li",
    h("small.muted", whole ? kind : `part of a ${kind}`), h("p", { dir: "auto" }, text));
  return h("ul.doomed", { tabIndex: 0, "aria-label": "What will be erased" },
    items.map(row), more > 0 && h("li.muted", `and ${more} more`));
}

export function open(root) {
  let kind, sessionId, owner, typing, newest = 0;
  const notebook = { path: () => `owners/${owner.value}`, reload, forgetButton };
  const content = h("div.stacked", { tabIndex: -1 }), teach = newFactForm(notebook);
  const links = [...KINDS.keys()].map((name) => h("a", { href: `#/memory/${name}` }, titled(name)));
  const search = h("input", { type: "search", maxLength: 600, oninput });
  const rows = () => [...content.querySelectorAll(".list > li")];
  const heading = h("div.heading", h("h1", title));
  fill(root, heading);

  const opened = ownerPicker(() => (sessionId ? (location.hash = "#/memory/sessions") : reload()))
    .then(layOut, (error) => root.append(failure(error)));

  function layOut(picker) {
    if (!(owner = picker)) {
      root.append(h("div.card", empty("The notebook is empty",
        "It begins with the first request that the proxy handles in active or canary mode.",
        "Each API key and user name gets a notebook of its own.")));
      return;
    }
    heading.append(owner);
    const kinds = h("nav.segments", { "aria-label": "Kind" }, links);
    root.append(h("div.heading", kinds, search), teach, content);
  }

  function oninput() {
    clearTimeout(typing);
    typing = setTimeout(reload, TYPING_PAUSE_MS);
  }

  /** `inPlace` keeps the rows that were paged in, and the keyboard's place among them. */
  async function reload({ inPlace = false } = {}) {
    const own = ++newest, q = search.value.trim(), id = sessionId;
    const [row, howToBegin] = KINDS.get(id ? "moments" : kind);
    const shown = kind === "profile" ? await profileView(notebook) : await pagedList({
      path: `${notebook.path()}/${kind}${id ? `/${encodeURIComponent(id)}` : ""}`,
      q,
      atLeast: inPlace ? rows().length : 0,
      row: (item) => row(item, notebook, Boolean(id)),
      above: (page) => page.session && sessionHead(page.session, notebook),
      whenEmpty: q ? empty("Nothing matches", "Try fewer words, or others.")
        : id ? empty("All of it has been erased")
        : empty(kind === "review" ? "Nothing to review" : `No ${kind} yet`, howToBegin),
    });
    if (own !== newest) return;
    const hadFocus = content.contains(document.activeElement);
    const at = rows().findIndex((each) => each.contains(document.activeElement));
    const byWords = q && kind === "moments" && h("div.row.end",
      forgetButton("Forget these words…", q, "All of this is erased."));
    fill(content, byWords, shown);
    const next = inPlace && hadFocus && (rows()[at] ?? rows().at(-1));
    if (hadFocus) (next || content).focus({ preventScroll: true });
  }

  function forgetButton(label, what, erased, afterwards = reload) {
    const onclick = action(async () => {
      const found = await call("POST", `${notebook.path()}/forget`, { what, dry_run: true });
      const left = found.spared ? ` ${found.spared} other moments hold these words, and stay.` : "";
      const consequence = `${erased} This cannot be undone.${left}`;
      const question = { title: "Forget this?", list: doomed(found), consequence, verb: "Forget" };
      if (!(await confirmed({ ...question, isDestructive: true }))) return;
      await call("POST", `${notebook.path()}/forget`, { what });
      toast("Forgotten.");
      await afterwards();
    });
    return h("button.quiet", { onclick }, label);
  }

  async function go(asked, id) {
    await opened;
    if (!owner) return;
    kind = KINDS.has(asked) ? asked : "facts";
    sessionId = kind === "sessions" ? id : undefined;
    markCurrent(links, (link) => link.hash === `#/memory/${kind}`);
    teach.hidden = kind !== "facts";
    search.hidden = kind === "profile";
    search.value = "";
    search.ariaLabel = `Search ${sessionId ? "this session" : kind}`;
    search.placeholder = kind === "moments" ? "Search by words, meaning or date" : search.ariaLabel;
    await reload();
    scrollTo(0, 0);
  }
  return { go };
}
