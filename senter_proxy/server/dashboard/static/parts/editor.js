// A text area with numbered lines, of which one can be marked. Tab leaves it, as YAML has no tabs.

import { fill, h } from "../shared/dom.js";

const FEWEST_ROWS = 14;

export function editor({ label, describedBy, placeholder, onInput }) {
  let marked = null;
  const numbers = h("div.numbers", { "aria-hidden": true });
  const area = h("textarea", {
    wrap: "off", spellcheck: false, autocapitalize: "off", autocomplete: "off", placeholder,
    "aria-label": label, "aria-describedby": describedBy, onkeydown,
    oninput: () => (draw(), onInput()),
  });
  const lines = () => area.value.split("\n");

  function draw() {
    const all = lines();
    area.rows = Math.max(FEWEST_ROWS, all.length + 1);
    area.cols = all.reduce((longest, line) => Math.max(longest, line.length), 0) + 2;
    area.style.setProperty("--above", Math.min(marked ?? 1, all.length) - 1);
    area.ariaInvalid = marked ? "true" : null;
    if (numbers.children.length !== all.length) {
      fill(numbers, all.map((_, index) => h("div", String(index + 1))));
    }
    numbers.querySelector(".marked")?.classList.remove("marked");
    if (marked) (numbers.children[marked - 1] ?? numbers.lastChild).classList.add("marked");
  }

  function onkeydown(event) {
    if (event.key !== "Enter" || event.isComposing || event.ctrlKey || event.metaKey) return;
    const [indent] = area.value.slice(0, area.selectionStart).split("\n").at(-1).match(/^ */);
    // The one way to insert text that the browser's own undo can take back.
    if (indent && document.execCommand("insertText", false, `\n${indent}`)) event.preventDefault();
  }

  return {
    node: h("div.editor", h("div.sheet", numbers, area)),
    area,
    set(text) {
      area.value = text;
      draw();
    },
    mark(line) {
      marked = line;
      draw();
    },
    goTo(line) {
      const end = lines().slice(0, line).join("\n").length;
      area.focus({ preventScroll: true });
      area.setSelectionRange(end, end);
      numbers.children[line - 1]?.scrollIntoView({ block: "center" });
    },
  };
}
