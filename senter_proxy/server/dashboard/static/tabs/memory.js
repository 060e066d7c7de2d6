// The Memory tab: one owner's notebook.

import { factRow, newFactForm, scopeNotice } from "../parts/facts.js";
import { forgetButton } from "../parts/forgetting.js";
import { aboutOwner, ownerPicker, rename } from "../parts/owners.js";
import { pagedList } from "../parts/paging.js";
import { profileView } from "../parts/profile.js";
import { decisionRow, momentRow, sessionHead, sessionRow } from "../parts/sessions.js";
import { follow, get } from "../shared/api.js";
import { empty, fill, h, markCurrent } from "../shared/dom.js";
import { action, failure, whenTyped } from "../shared/feedback.js";
import { titled } from "../shared/format.js";

export const title = "Memory";

// How a row of each kind is drawn, and how the first one comes to be.
const KINDS = new Map(Object.entries({
  facts: [factRow, "Add one above, or say “remember that…” in a chat."],
  profile: [],
  review: [factRow, "Facts that are learned from your chats wait here for a yes or a no."],
  sessions: [sessionRow, "Each conversation that passes through the proxy becomes one."],
  decisions: [decisionRow, "Ask for the best way to do something, and the advice is kept here."],
  moments: [momentRow, "Each message that passes through the proxy becomes one."],
}));

export function open(root, proxy, signal) {
  let kind = "facts", sessionId, hit, shownFor, newest = 0;
  const owner = ownerPicker(() => (sessionId ? (location.hash = "#/memory/sessions") : reload()));
  const notebook = {
    path: () => `owners/${owner.chosen().id}`,
    changed,
    forgetButton: (...given) => forgetButton(notebook, ...given),
  };
  const content = h("div.stacked", { tabIndex: -1, onclick: keepPlace }), teach = newFactForm(notebook);
  const links = [...KINDS.keys()].map((name) => h("a", { href: `#/memory/${name}` }, titled(name)));
  const reloadSoon = whenTyped(() => signal.aborted || reload());
  const search = h("input", { type: "search", maxLength: 600, oninput });
  const renaming = h("button", { hidden: true, onclick: action(renameOwner) }, "Rename");
  const about = h("p.muted.small.about-owner"), instead = h("div");
  const stale = h("p.notice.plain", { hidden: true }, "There is something new. ",
    h("button.link", { onclick: () => (content.focus(), reload({ inPlace: true })) }, "Show it"));
  const body = h("div.stacked", { hidden: true },
    h("div.heading", h("nav.segments", { "aria-label": "Kind" }, links), search),
    teach, stale, content);
  const rows = () => [...content.querySelectorAll(".list > li")];
  fill(root,
    h("div.heading", h("h1", title), h("div.row.owner", owner.node, renaming)), about, instead, body);

  const refresh = follow({
    load: () => get("owners"),
    show({ owners }) {
      showOwners(owners);
      if (shownFor === JSON.stringify(owner.chosen())) return;
      if (!shownFor) arrive();
      else if (isInUse()) stale.hidden = false;
      else reload({ inPlace: true });
    },
    fail: (error) => owner.chosen() || fill(instead, failure(error)),
    seconds: 10,
    signal,
  });

  function showOwners(owners) {
    owner.update(owners);
    body.hidden = renaming.hidden = about.hidden = !owners.length;
    instead.hidden = owners.length > 0;
    fill(about, owner.chosen() && aboutOwner(owner.chosen()));
    fill(instead, !owners.length && h("div.card", empty("The notebook is empty",
      "It begins with the first request that the proxy handles in active or canary mode.",
      "Each API key and user name gets a notebook of its own.")));
  }

  /** Rows must not move under someone who is reading or editing one. */
  const isInUse = () => Boolean(sessionId || document.querySelector("dialog")
    || content.querySelector("form, details[open], :focus-visible"));

  async function changed() {
    showOwners((await get("owners")).owners);
    await reload({ inPlace: true });
  }

  async function renameOwner() {
    if (await rename(owner.chosen())) await changed();
  }

  // The search is kept with the history's entry. In the address, it would outlast forgetting.
  const keep = (state) => history.replaceState({ ...history.state, ...state }, "");

  function oninput() {
    keep({ q: search.value });
    reloadSoon();
  }

  function keepPlace({ target }) {
    if (target.hash) keep({ left: target.hash, rows: rows().length });
  }

  /** `inPlace` keeps the rows that were paged in, and the keyboard's place among them. */
  async function reload({ inPlace = false, atLeast = inPlace ? rows().length : 0 } = {}) {
    if (!owner.chosen()) return;
    const own = ++newest, q = search.value.trim(), id = sessionId;
    shownFor = JSON.stringify(owner.chosen());
    fill(about, aboutOwner(owner.chosen()));
    const [row, howToBegin] = KINDS.get(id ? "moments" : kind);
    const shown = kind === "profile" ? await profileView(notebook) : await pagedList({
      path: `${notebook.path()}/${kind}${id ? `/${encodeURIComponent(id)}` : ""}`,
      q,
      atLeast,
      around: q ? "" : hit,
      row: (item) => row(item, notebook, Boolean(id) && !q),
      above: (page) => (page.session ? sessionHead(page.session, notebook) : scopeNotice(page)),
      whenEmpty: q ? empty("Nothing matches", "Try fewer words, or others.")
        : id ? empty("All of it has been erased")
        : empty(kind === "review" ? "Nothing to review" : `No ${kind} yet`, howToBegin),
    });
    if (own !== newest) return;
    const hadFocus = content.contains(document.activeElement);
    const at = rows().findIndex((each) => each.contains(document.activeElement));
    const byWords = q && kind === "moments" && h("div.row.end",
      notebook.forgetButton("Forget these words…", q, "All of this is erased."));
    fill(content, byWords, shown);
    stale.hidden = true;
    const next = inPlace && at >= 0 && (rows()[at] ?? rows().at(-1));
    if (hadFocus) (next || content).focus({ preventScroll: true });
  }

  /** At the moment that the address names, or at the link by which this list was left. */
  async function arrive() {
    await reload({ atLeast: history.state?.rows });
    const left = [...content.querySelectorAll("a")].find(({ hash }) => hash === history.state?.left);
    const place = content.querySelector("li[aria-current]") ?? left;
    if (!place) return scrollTo(0, 0);
    place.focus({ preventScroll: true });
    place.scrollIntoView({ block: "center" });
  }

  function go(asked, id, moment) {
    if (moment && search.value.trim() && !history.state) keep({ isFromSearch: true });
    kind = KINDS.has(asked) ? asked : "facts";
    [sessionId, hit] = kind === "sessions" ? [id, moment] : [];
    markCurrent(links, (link) => link.hash === `#/memory/${kind}`);
    teach.hidden = kind !== "facts";
    search.hidden = kind === "profile";
    search.value = history.state?.q ?? "";
    search.ariaLabel = `Search ${sessionId ? "this session" : kind}`;
    search.placeholder = kind === "moments" ? "Search by words, meaning or date" : search.ariaLabel;
    arrive();
  }
  return { go, onStatus: refresh };
}
