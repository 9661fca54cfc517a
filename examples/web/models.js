// The list of models, and the choice among them.
import { backend } from "./backend.js";
import { ui } from "./elements.js";

/** @typedef {import("./types.js").Choice} Choice */

/** @type {Choice[]} */
let listed = [];
/** @type {Choice[]} The user's own zips. */
const own = [];
/** @type {string | File | undefined} */
let wanted = new URLSearchParams(location.search).get("model") ?? undefined;

const choices = () => [...listed, ...own];

/** @param {string} text */
export function isSample(text) {
  return listed.some(({ sample }) => sample === text);
}

/** @param {string | File} [source] The default is the model that the list shows. */
export function choose(source = choices()[ui.models.selectedIndex]?.source) {
  wanted = source;
}

/** Says whether the list has changed. */
export async function fetchList() {
  const fresh = await backend.list(ui.key.value.trim());
  if (JSON.stringify(fresh) === JSON.stringify(listed)) return false;
  listed = fresh;
  return true;
}

/** @param {string | File} source */
function nameOf(source) {
  if (source instanceof File) return source.name;
  const path = source.replace(/[?#].*/, "");
  return path.slice(path.lastIndexOf("/") + 1) || source;
}

/** Selects the wanted model in the list, or else the first model, with a notice that it is a different one. */
export function showChoice() {
  const isWanted = (/** @type {Choice} */ { source }) => source === wanted;
  if (wanted && backend.takesZips && !choices().some(isWanted)) own.push({ name: nameOf(wanted), source: wanted });
  const names = choices().map(({ name }) => name);
  // Replacing the options would close a list that is open.
  if (JSON.stringify(names) !== JSON.stringify(Array.from(ui.models.options, ({ value }) => value)))
    ui.models.replaceChildren(...names.map((name) => new Option(name, name)));
  const index = choices().findIndex(isWanted);
  const notice = wanted && index < 0 ? `The server does not have ${wanted}, so this is another model.` : "";
  ui.models.selectedIndex = Math.max(index, 0);
  choose();
  // The address keeps the model over a reload.
  const query = typeof wanted === "string" ? `?${new URLSearchParams({ model: wanted })}` : location.pathname;
  if (query !== location.search) history.replaceState(null, "", query);
  return { choice: choices()[ui.models.selectedIndex], notice };
}
