// Building nodes. A string is only ever a text node, so nothing in the notebook can become markup.

/** `tag` may carry classes, as in "p.muted". The properties may be left out. */
export function h(tag, ...rest) {
  const [name, ...classes] = tag.split(".");
  const node = document.createElement(name);
  node.classList.add(...classes);
  const properties = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [key, value] of Object.entries(properties)) {
    if (value === undefined || value === null) continue;
    if (key === "style") Object.assign(node.style, value);
    else if (key.includes("-") || key === "role") node.setAttribute(key, value);
    else node[key] = value;
  }
  return fill(node, ...rest);
}

/** Children that are false, null or empty are left out, so `condition && node` works. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

/** For figures that are drawn again while someone tabs through them. */
export function refill(node, ...children) {
  const stops = () => [...node.querySelectorAll("a, button, summary, [tabindex]")];
  const at = stops().indexOf(document.activeElement);
  fill(node, ...children);
  stops()[at]?.focus({ preventScroll: true });
}

export function card(title, ...content) {
  return h("section.card", h("h2", title), content);
}

export function empty(title, ...advice) {
  return h("div.empty", h("h2", title), advice.map((each) => h("p", each)));
}

export function pairs(entries) {
  const shown = entries.filter((entry) => entry && entry[1]);
  return h("dl.pairs", shown.map(([term, value]) => h("div", h("dt", term), h("dd", value))));
}

export function table(columns, rows) {
  return h("table",
    h("thead", h("tr", columns.map((column) => h("th", { scope: "col" }, column)))),
    h("tbody", rows.map((row) => h("tr", row.map((cell) => h("td", cell))))));
}

/** `options` are pairs of value and label. */
export function select(label, options, chosen, onChoice) {
  return h("select", { "aria-label": label, onchange: (event) => onChoice?.(event.target.value) },
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)));
}

/** A row of buttons of which one is pressed. `mark` changes which. */
export function segments(label, options, onChoice) {
  const buttons = options.map(([value, text]) =>
    h("button", { type: "button", value, onclick: () => onChoice(value) }, text));
  const node = h("div.segments", { role: "group", "aria-label": label }, buttons);
  const mark = (chosen) => {
    for (const button of buttons) button.setAttribute("aria-pressed", button.value === chosen);
  };
  return { node, mark, buttons };
}

export function markCurrent(links, isCurrent) {
  for (const link of links) link.ariaCurrent = isCurrent(link) ? "page" : null;
}

/** The proxy's messages put names between backticks. */
export const withCode = (message) =>
  message.split("`").map((part, index) => (index % 2 ? h("code", part) : part));
