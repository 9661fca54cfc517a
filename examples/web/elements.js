// The parts of index.html, each with its type.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
function element(id, type) {
  const found = document.getElementById(id);
  if (found instanceof type) return found;
  throw new TypeError(`the page has no ${id}`);
}

export const ui = {
  where: element("where", HTMLElement),
  lock: element("lock", HTMLFormElement),
  locked: element("locked", HTMLElement),
  key: element("key", HTMLInputElement),
  models: element("models", HTMLSelectElement),
  about: element("about", HTMLElement),
  own: element("own", HTMLDetailsElement),
  address: element("address", HTMLFormElement),
  url: element("url", HTMLInputElement),
  file: element("file", HTMLInputElement),
  status: element("status", HTMLElement),
  open: element("open", HTMLButtonElement),
  document: element("document", HTMLInputElement),
  input: element("input", HTMLTextAreaElement),
  error: element("error", HTMLElement),
  work: element("work", HTMLElement),
  progress: element("progress", HTMLProgressElement),
  stop: element("stop", HTMLButtonElement),
  copied: element("copied", HTMLElement),
  copy: element("copy", HTMLButtonElement),
  notes: element("notes", HTMLElement),
  output: element("output", HTMLOutputElement),
};
