// Loads a model, and answers as the user types.
import { CacheFullError, Model } from "imfkit";
import { showAnswer } from "./answer.js";

/** @typedef {{ name: string, source: string | File, sample?: string }} Choice */

const PAUSE_MILLISECONDS = 120;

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

const models = element("models", HTMLSelectElement);
const url = element("url", HTMLInputElement);
const file = element("file", HTMLInputElement);
const status = element("status", HTMLElement);
const loadingRow = element("loading", HTMLElement);
const progress = element("progress", HTMLProgressElement);
const error = element("error", HTMLElement);
const input = element("input", HTMLTextAreaElement);
const output = element("output", HTMLOutputElement);
const notes = element("notes", HTMLElement);

/** @type {Choice[]} One for each option of the list. */
const choices = [];
/** @type {Model | undefined} */
let model;
let loading = new AbortController();
let answering = new AbortController();

/** @param {unknown} fault */
function showError(fault) {
  error.textContent = fault instanceof Error ? fault.message : String(fault);
}

async function answer() {
  answering.abort();
  answering = new AbortController();
  const { signal } = answering;
  if (!model) return;
  output.setAttribute("aria-busy", "true");
  await new Promise((resolve) => setTimeout(resolve, PAUSE_MILLISECONDS));
  try {
    signal.throwIfAborted();
    showAnswer(output, notes, await model.answer(input.value, { signal }));
    if (!signal.aborted) error.textContent = "";
  } catch (fault) {
    if (signal.aborted) return;
    showAnswer(output, notes);
    showError(fault);
  }
  output.setAttribute("aria-busy", "false");
}

/**
 * @param {Choice} choice
 * @param {AbortSignal} signal
 */
async function open({ name, source }, signal) {
  /** @param {number} fraction */
  const onProgress = (fraction) => {
    if (fraction > 0) progress.value = fraction;
  };
  try {
    model = await Model.load(source, { onProgress, signal });
    status.textContent = [`${model.id} is ready.`, ...model.warnings].join(" ");
  } catch (fault) {
    if (!(fault instanceof CacheFullError)) throw fault;
    model = await Model.load(source, { onProgress, signal, cache: false });
    status.textContent = `${name} is ready, but there is no room to keep it for next time.`;
  }
}

/** @param {Choice} choice */
async function load(choice) {
  loading.abort();
  answering.abort();
  loading = new AbortController();
  const { signal } = loading;
  // A phone may have no room for two models.
  model?.dispose();
  model = undefined;
  showAnswer(output, notes);
  output.removeAttribute("aria-busy");
  error.textContent = "";
  status.textContent = `Loading ${choice.name}…`;
  progress.removeAttribute("value");
  loadingRow.hidden = false;
  // Text that the user has typed stays.
  if (input.value === "" || choices.some(({ sample }) => sample === input.value)) input.value = choice.sample ?? "";
  try {
    await open(choice, signal);
    answer();
  } catch (fault) {
    if (signal !== loading.signal) return;
    status.textContent = "No model is loaded.";
    models.selectedIndex = -1; // So that choosing the same one tries again.
    if (!signal.aborted) showError(fault);
  }
  if (loadingRow.contains(document.activeElement)) (model ? input : models).focus();
  loadingRow.hidden = true;
}

/** @param {Choice} choice */
function add(choice) {
  choices.push(choice);
  models.add(new Option(choice.name));
}

/** @param {string | File} source */
function loadOwn(source) {
  const name =
    typeof source === "string"
      ? source
          .replace(/[?#].*/, "")
          .split("/")
          .pop() || source
      : source.name;
  if (source instanceof File && !/\.zip$/i.test(name)) return showError(`${name} is not a zip. Choose a model's zip.`);
  if (!choices.some((choice) => choice.source === source)) add({ name, source });
  models.selectedIndex = choices.findIndex((choice) => choice.source === source);
  models.dispatchEvent(new Event("change"));
}

models.addEventListener("change", () => {
  const choice = choices[models.selectedIndex];
  if (!choice) return;
  // The address keeps the model over a reload.
  const query =
    typeof choice.source === "string" ? `?${new URLSearchParams({ model: choice.source })}` : location.pathname;
  history.replaceState(null, "", query);
  load(choice);
});
input.addEventListener("input", answer);
element("cancel", HTMLButtonElement).addEventListener("click", () => loading.abort());
element("address", HTMLFormElement).addEventListener("submit", (event) => {
  event.preventDefault();
  loadOwn(url.value.trim());
});
file.addEventListener("change", () => {
  if (file.files?.[0]) loadOwn(file.files[0]);
  file.value = ""; // So that the same name can be chosen again.
});
element("copy", HTMLButtonElement).addEventListener("click", async () => {
  if (output.value === "") return;
  try {
    await navigator.clipboard.writeText(output.value);
    status.textContent = "The answer is copied.";
  } catch {
    getSelection()?.selectAllChildren(output);
    status.textContent = "The browser refused to copy. The answer is selected, so that you can.";
  }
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
  loadOwn(dropped);
});

/** @type {{ name: string, url: string, sample: string }[]} A copy of this page may have none. */
const examples = await fetch("examples.json")
  .then((response) => response.json())
  .catch(() => []);
for (const { name, url: source, sample } of examples) add({ name, source, sample });
const first = new URLSearchParams(location.search).get("model") ?? examples[0]?.url;
if (first) loadOwn(first);
else element("own", HTMLDetailsElement).open = true;
