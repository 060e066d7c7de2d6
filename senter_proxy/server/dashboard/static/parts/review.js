// The person's say on a fact: confirming, rejecting, pinning and unpinning it.

import { call } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { action, toast } from "../shared/feedback.js";
import { titled } from "../shared/format.js";

const DONE = {
  confirm: "Confirmed.",
  reject: "Rejected. It is no longer used; Review can bring it back.",
  pin: "Pinned. It comes first in the profile.",
  unpin: "It has left the profile, but still goes where it is relevant.",
};

/** `describedBy` is the id of the fact's text, which tells one row's buttons from the next's. */
export function sayButtons(actions, fact, notebook, describedBy) {
  return actions.filter(Boolean).map((name) => {
    const onclick = action(async () => {
      await call("POST", `${notebook.path()}/review`, { action: name, facts: [fact.id] });
      toast(DONE[name]);
      await notebook.changed();
    });
    // Beside "Pin", "Unpin" would read as if it were pinned already.
    const label = name === "unpin" ? "Leave out of profile" : titled(name);
    return h("button.quiet", { onclick, "aria-describedby": describedBy }, label);
  });
}

/** Those that would change something. */
export function actionsFor({ review, origin, pin, in_profile: inProfile }) {
  const isSetAside = review === "doubted" || review === "rejected";
  return [
    (isSetAside || (!review && origin !== "taught")) && "confirm",
    review !== "rejected" && "reject",
    (isSetAside || pin !== "pinned") && "pin",
    !isSetAside && inProfile && "unpin",
  ];
}

export const marks = (fact) => [fact.topic, fact.review, fact.pin].filter(Boolean)
  .map((mark) => [h("span.tag", { "data-mark": mark }, mark), " "]);
