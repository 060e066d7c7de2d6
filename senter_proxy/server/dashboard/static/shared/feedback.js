// Asking before something is done, and saying how it went.

import { fill, h, withCode } from "./dom.js";

const TOAST_S = 6;
let fading;

export function toast(message, isError = false) {
  const place = document.getElementById("toast");
  fill(place, h(isError ? "p.failed" : "p", message));
  clearTimeout(fading);
  fading = setTimeout(() => fill(place), TOAST_S * (isError ? 2000 : 1000));
}

/** It appears only if the wait is long enough to notice. */
export const waiting = () => h("p.empty.muted.waiting", "Reading the decision log…");

export function whenTyped(work, pauseMs = 250) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, pauseMs);
  };
}

export const failure = (error) => h("p.notice.bad", { role: "alert" }, withCode(error.message));

/** A handler whose failure is shown, and which a second click cannot start twice. */
export function action(work) {
  let isBusy = false;
  return async (...given) => {
    if (given[0] instanceof Event) given[0].preventDefault();
    if (isBusy) return;
    isBusy = true;
    try {
      await work(...given);
    } catch (error) {
      toast(error.message, true);
    } finally {
      isBusy = false;
    }
  };
}

export function confirmed({ title, content, consequence, verb, isDestructive }) {
  return new Promise((resolve) => {
    const onsubmit = (event) => (event.preventDefault(), dialog.close("yes"));
    const dialog = h("dialog", { "aria-label": title }, h("form.stacked", { onsubmit },
      h("h2", title),
      content,
      consequence && h("p.muted", consequence),
      h("div.row.end",
        h("button", { type: "button", onclick: () => dialog.close("") }, "Cancel"),
        h(isDestructive ? "button.danger" : "button.primary", verb))));
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
    document.body.append(dialog);
    dialog.showModal();
  });
}
