// Shown in place of the tabs until there is a token.

import { token } from "../shared/api.js";
import { h } from "../shared/dom.js";

export function signIn(wasRefused, onToken) {
  const field = h("input", {
    type: "password",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
    title: "The token, or the whole link",
    autocomplete: "off",
  });
  function onsubmit(event) {
    event.preventDefault();
    const [typed, inLink] = field.value.trim().split("#token=");
    token.keep(inLink ? decodeURIComponent(inLink) : typed);
    onToken();
  }
  return h("form.card.sign-in", { onsubmit },
    h("h1", "Open the dashboard"),
    h("p.muted", "Follow the link that ", h("code", "senter-proxy serve"), " printed, or paste ",
      "the token: ", h("code", "access.admin_token"), " in your policy, or else the file ",
      h("code", "admin.token"), " in the home folder."),
    wasRefused && h("p.notice.bad", { role: "alert" }, "The proxy does not accept that token."),
    h("label.field", "Admin token", field),
    h("button.primary", "Open"));
}
