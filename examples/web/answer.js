// Shows an answer, with its doubtful words marked, and copies it.
import { ui } from "./elements.js";

const DOUBTFUL_BELOW = 0.9;
// A block ends with the first line after this many characters.
const BLOCK_LENGTH = 4000;

/** @param {import("./types.js").Span} span */
function isDoubtful({ confidence, text }) {
  return confidence < DOUBTFUL_BELOW && text.trim() !== "";
}

/** @param {import("./types.js").Span[]} spans */
function blocksOf(spans) {
  const blocks = document.createDocumentFragment();
  let block = blocks.appendChild(document.createElement("span"));
  let length = 0;
  for (const span of spans) {
    length += span.text.length;
    const cut = length > BLOCK_LENGTH ? span.text.lastIndexOf("\n") + 1 : 0;
    if (isDoubtful(span)) {
      const mark = block.appendChild(document.createElement("mark"));
      mark.textContent = span.text;
      mark.title = `${Math.floor(100 * span.confidence)} % sure`;
    } else if (cut > 0) {
      block.append(span.text.slice(0, cut));
      block = blocks.appendChild(document.createElement("span"));
      block.append(span.text.slice(cut));
      length = 0;
    } else {
      block.append(span.text);
    }
  }
  blocks.normalize();
  return blocks;
}

/** @param {import("./types.js").Answer} [answer] If it is omitted, the previous answer is cleared. */
export function showAnswer(answer) {
  const spans = answer?.spans ?? [];
  ui.output.replaceChildren(blocksOf(spans));
  ui.copied.textContent = "";
  const doubtful = spans.filter(isDoubtful).length;
  const isCopied = spans.every(({ source }) => source === "copy") && /\p{L}/u.test(ui.output.value);
  ui.notes.textContent = [
    doubtful > 0 && `The model is unsure of the ${doubtful > 1 ? `${doubtful} marked words` : "marked word"}.`,
    answer?.truncated && "Part of the answer grew too long, and was cut.",
    answer?.loops && "The model repeated itself, and the repeats were cut.",
    isCopied && "The text has nothing for this model to answer, so it is unchanged.",
  ]
    .filter(Boolean)
    .join(" ");
}

function selectAnswer() {
  getSelection()?.selectAllChildren(ui.output);
}

async function copyAnswer() {
  if (ui.output.ariaBusy === "true") return "The answer is not ready yet.";
  if (ui.output.value === "") return "There is no answer to copy.";
  try {
    await navigator.clipboard.writeText(ui.output.value);
  } catch {
    // A page that came over plain HTTP has no Clipboard API.
    selectAnswer();
    if (!document.execCommand("copy")) return "The browser refused. The answer is selected, so that you can copy it.";
  }
  return "The answer is copied.";
}

ui.copy.addEventListener("click", async () => {
  ui.copied.textContent = await copyAnswer();
});
ui.output.addEventListener("keydown", (event) => {
  if (event.code !== "KeyA" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  selectAnswer();
});
