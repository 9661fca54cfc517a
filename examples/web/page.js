// Answers as the user types, with whichever model is chosen.
import { about } from "./about.js";
import { showAnswer } from "./answer.js";
import { backend } from "./backend.js";
import { ui } from "./elements.js";
import { choose, fetchList, isSample, showChoice } from "./models.js";
import { showError, startWork } from "./work.js";

/** @typedef {import("./types.js").Work} Work */

const PAUSE_MILLISECONDS = 150;
const MOST_FILE_BYTES = 16 << 20;

/** @type {{ choice: import("./types.js").Choice, model: import("./types.js").OpenModel } | undefined} */
let current;
/** @type {AbortSignal | undefined} The signal of the load that is running. */
let loading;
let isListStale = true;

/**
 * The tab keeps the text and the key over a reload, and forgets them when it closes.
 * @param {(storage: Storage) => void} use
 */
function withStorage(use) {
  try {
    use(sessionStorage);
  } catch {
    // Storage is forbidden or full, and the page works without it.
  }
}

/** @param {HTMLInputElement | HTMLTextAreaElement} field */
function keep(field) {
  withStorage((storage) => {
    storage.removeItem(field.id);
    storage.setItem(field.id, field.value);
  });
}

/**
 * @param {import("./types.js").Choice} choice
 * @param {Work} work
 */
async function load(choice, work) {
  // A phone may have no room for two models.
  current?.model.close();
  current = undefined;
  showAnswer();
  ui.about.textContent = "";
  ui.status.textContent = `Loading ${choice.name}…`;
  // Text that the user has typed stays.
  if (ui.input.value === "" || isSample(ui.input.value)) ui.input.value = choice.sample ?? "";
  loading = work.signal;
  try {
    current = { choice, model: await backend.open(choice, work) };
    ui.about.textContent = about(current.model);
  } finally {
    if (loading === work.signal) {
      loading = undefined;
      ui.status.textContent = current?.model.status ?? "No model is loaded.";
    }
  }
}

/** @param {Work} work */
async function update(work) {
  if (isListStale) await fetchList();
  work.signal.throwIfAborted();
  isListStale = false;
  if (ui.lock.contains(document.activeElement)) ui.input.focus();
  ui.lock.hidden = true;
  const { choice, notice } = showChoice();
  ui.own.open ||= !choice;
  if (choice && choice !== current?.choice) await load(choice, work);
  if (notice) ui.status.textContent = notice;
  ui.progress.removeAttribute("value");
  await new Promise((resolve) => setTimeout(resolve, PAUSE_MILLISECONDS));
  work.signal.throwIfAborted();
  const answer = await current?.model.answer(ui.input.value, work);
  work.signal.throwIfAborted();
  showAnswer(answer);
}

function run() {
  startWork(update, () => {
    showAnswer();
    isListStale = true;
    lookForOtherModels();
  });
}

/** The server may have restarted with other models. If it is unreachable, the next answer says so. */
async function lookForOtherModels() {
  if (await fetchList().catch(() => false)) run();
}

function textChanged() {
  keep(ui.input);
  // A running load continues, and then answers the latest text.
  if (!loading) run();
}

/** @param {File} file */
function openFile(file) {
  if (backend.takesZips && /\.zip$/i.test(file.name)) return openZip(file);
  if (file.size > MOST_FILE_BYTES) return showError(`${file.name} is over 16 MiB. Give it to the command imf run.`);
  const reader = new FileReader();
  reader.addEventListener("loadend", () => {
    if (typeof reader.result !== "string" || /[\0\ufffd]/.test(reader.result))
      return showError(`${file.name} is not a text file in UTF-8. Save it as one, or paste its text.`);
    ui.input.value = reader.result;
    textChanged();
  });
  reader.readAsText(file);
}

/** @param {string | File} source */
function openZip(source) {
  choose(source);
  run();
}

/**
 * @param {HTMLInputElement} field
 * @param {(file: File) => void} open
 */
function onFile(field, open) {
  field.addEventListener("change", () => {
    if (field.files?.[0]) open(field.files[0]);
    field.value = ""; // So that the same name can be chosen again.
  });
}

ui.input.addEventListener("input", textChanged);
ui.open.addEventListener("click", () => ui.document.click());
onFile(ui.document, openFile);
onFile(ui.file, openZip);
ui.models.addEventListener("change", () => {
  choose();
  run();
});
ui.address.addEventListener("submit", (event) => {
  event.preventDefault();
  openZip(ui.url.value.trim());
});
ui.lock.addEventListener("submit", (event) => {
  event.preventDefault();
  keep(ui.key);
  run();
});

addEventListener("dragover", (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", (event) => {
  document.body.classList.remove("dropping");
  const dropped = event.dataTransfer?.files[0];
  if (!dropped) return;
  event.preventDefault();
  openFile(dropped);
});
addEventListener("focus", lookForOtherModels);
addEventListener("pageshow", (event) => event.persisted && lookForOtherModels());

ui.where.textContent = backend.where;
ui.own.hidden = !backend.takesZips;
withStorage((storage) => {
  for (const field of [ui.input, ui.key]) field.value = storage.getItem(field.id) ?? field.value;
});
run();
