// Whose notebook is shown, and their name. The choice is shared between tabs.

import { call, get } from "../shared/api.js";
import { fill, h, select } from "../shared/dom.js";
import { confirmed } from "../shared/feedback.js";
import { plural, when } from "../shared/format.js";

const CHOSEN = "senter-owner";

export const chooseOwner = (id) => sessionStorage.setItem(CHOSEN, id);

let keyNames = new Map();  // from the policy, by owner
const noteKeyNames = (owners) =>
  (keyNames = new Map(owners.map(({ id, key_names: names }) => [id, names?.join(", ")])));

export const nameOf = ({ id, name, user }) => name || user || keyNames.get(id) || `Owner ${id}`;

/** For views that are only given owners' ids, names and users. */
export async function learnNames(owners) {
  if (owners.every((owner) => !owner || keyNames.has(owner.id))) return;
  await get("owners").then((all) => noteKeyNames(all.owners), () => {});
}

/** A list to choose from, which is hidden until `update` has given it an owner. */
export function ownerPicker(onChoice, ...extraOptions) {
  let known = [];
  const node = select("Owner", [], null, (id) => {
    chooseOwner(id);
    onChoice();
  });
  node.hidden = true;

  function labelOf(owner) {
    const name = nameOf(owner), keyName = keyNames.get(owner.id);
    const isShared = known.filter((each) => nameOf(each) === name).length > 1;
    const isNamed = owner.name || owner.user;
    if ((isNamed || keyName) && !isShared) return name;
    const words = owner.first_said ? `“${owner.first_said}”` : `key ${owner.key}`;
    return `${name} · ${(isNamed && keyName) || words}`;
  }

  function update(owners) {
    known = owners;
    noteKeyNames(owners);
    node.hidden = !owners.length;
    const options = [...owners.map((owner) => [String(owner.id), labelOf(owner)]), ...extraOptions];
    const shown = [...node.options].map(({ value, textContent }) => [value, textContent]);
    if (JSON.stringify(options) === JSON.stringify(shown)) return;  // or an open list would close
    const busiest = owners.toSorted((a, b) => b.moments - a.moments)[0];
    const wanted = [sessionStorage.getItem(CHOSEN), node.value || null, String(busiest?.id)];
    fill(node, options.map(([value, text]) => h("option", { value }, text)));
    node.value = wanted.find((id) => options.some(([value]) => value === id)) ?? "";
  }
  return { node, update, chosen: () => known.find(({ id }) => String(id) === node.value) };
}

export const aboutOwner = (owner) => [
  owner.name && owner.user && `user\u00a0${owner.user}`,
  plural(owner.moments, "moment"),
  plural(owner.facts, "fact"),
  owner.last_seen && `last seen ${when(owner.last_seen)}`,
  owner.key && `key\u00a0${keyNames.get(owner.id) || owner.key}${owner.keys > 1 ? ` and ${owner.keys - 1} more` : ""}`,
].filter(Boolean).join(" · ");

/** Resolves to whether it was renamed. */
export async function rename(owner) {
  const name = h("input", { value: owner.name, placeholder: owner.user, maxLength: 200, dir: "auto" });
  const question = {
    title: `Rename ${nameOf(owner)}`,
    content: h("label.field", "Name", name),
    consequence: "A name is only a label. Requests still find this notebook by their key and user.",
    verb: "Save",
  };
  if (!(await confirmed(question))) return false;
  await call("PUT", `owners/${owner.id}`, { name: name.value });
  return true;
}
