// Choices that belong to this browser: its theme, and whether it keeps the token.

import { token } from "../shared/api.js";
import { h, select } from "../shared/dom.js";

const THEME = "senter-theme";
const THEMES = [["system", "System theme"], ["light", "Light"], ["dark", "Dark"]];

export function footer(onSignOut) {
  const theme = localStorage.getItem(THEME) ?? "system";
  document.documentElement.dataset.theme = theme;
  const remember = h("input", {
    type: "checkbox",
    checked: token.isRemembered(),
    onchange: () => token.keep(token.get(), remember.checked),
  });
  function signOut() {
    token.drop();
    onSignOut();
  }
  return [
    select("Theme", THEMES, theme, (chosen) => {
      localStorage.setItem(THEME, chosen);
      document.documentElement.dataset.theme = chosen;
    }),
    token.get() && [
      h("label.row", remember, "Remember this browser"),
      h("button.quiet", { onclick: signOut }, "Sign out"),
    ],
  ];
}
