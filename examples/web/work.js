// One piece of work at a time: its progress, the button that stops it, and its failure.
import { ui } from "./elements.js";

const PATIENCE_MILLISECONDS = 400;

let current = new AbortController();
let onButton = () => {};

/**
 * @param {string} label
 * @param {() => void} act
 */
function offer(label, act) {
  ui.stop.textContent = label;
  ui.progress.hidden = label !== "Stop";
  ui.work.hidden = false;
  onButton = act;
}

/** @param {unknown} fault */
export function showError(fault) {
  const message = fault instanceof Error ? fault.message : String(fault);
  if (fault instanceof Error && fault.name === "KeyError") {
    ui.locked.textContent = message;
    ui.lock.hidden = false;
    ui.lock.scrollIntoView({ block: "nearest" });
    if (document.activeElement === document.body) ui.key.focus();
  } else {
    ui.error.textContent = message;
    ui.error.scrollIntoView({ block: "nearest" });
  }
}

/**
 * Cancels any earlier work. If `task` fails or is stopped, `onFailure` runs, and the user may try again.
 * @param {(work: import("./types.js").Work) => Promise<void>} task
 * @param {() => void} onFailure
 */
export async function startWork(task, onFailure) {
  current.abort();
  const own = new AbortController();
  current = own;
  const { signal } = own;
  const offerStop = () => offer("Stop", () => own.abort());
  if (!ui.work.hidden) offerStop();
  const timer = setTimeout(() => own === current && offerStop(), PATIENCE_MILLISECONDS);
  ui.error.textContent = "";
  ui.progress.removeAttribute("value");
  ui.output.ariaBusy = "true";
  /** @param {number} fraction */
  const onProgress = (fraction) => {
    if (fraction > 0 && !signal.aborted) ui.progress.value = fraction;
  };
  try {
    await task({ signal, onProgress });
    if (own !== current) return;
    if (document.activeElement === ui.stop) ui.copy.focus();
    ui.work.hidden = true;
  } catch (fault) {
    if (own !== current) return;
    onFailure();
    offer("Try again", () => startWork(task, onFailure));
    if (signal.aborted) ui.notes.textContent = "You stopped it.";
    else showError(fault);
  } finally {
    clearTimeout(timer);
  }
  ui.output.ariaBusy = "false";
}

ui.stop.addEventListener("click", () => onButton());
