// Whose notebook is shown. The choice is shared between tabs.

import { get } from "../shared/api.js";
import { select } from "../shared/dom.js";
import { plural } from "../shared/format.js";

const CHOSEN = "senter-owner";

export const chooseOwner = (id) => sessionStorage.setItem(CHOSEN, id);

/** A list to choose from, or null where the notebook has no owner. */
export async function ownerPicker(onChoice, ...extraOptions) {
  const { owners } = await get("owners");
  if (!owners.length) return null;
  const options = owners.sort((a, b) => b.moments - a.moments).map(({ id, user, moments }) =>
    [String(id), `${user || `Owner ${id}`} · ${plural(moments, "moment")}`]);
  return select("Owner", [...options, ...extraOptions], sessionStorage.getItem(CHOSEN), (id) => {
    chooseOwner(id);
    onChoice?.();
  });
}
