// Shows an answer, with its doubtful words marked.

const DOUBTFUL_BELOW = 0.9;

/** @param {import("imfkit").Span} span */
function isDoubtful({ confidence, text }) {
  return confidence < DOUBTFUL_BELOW && text.trim() !== "";
}

/** @param {import("imfkit").Span} span */
function nodeOf(span) {
  if (!isDoubtful(span)) return document.createTextNode(span.text);
  const mark = document.createElement("mark");
  mark.textContent = span.text;
  mark.title = `${Math.floor(100 * span.confidence)} % sure`;
  return mark;
}

/**
 * @param {HTMLElement} output
 * @param {HTMLElement} notes
 * @param {import("imfkit").Answer} [answer] Without one, both are emptied.
 */
export function showAnswer(output, notes, answer) {
  const spans = answer?.spans ?? [];
  const nodes = document.createDocumentFragment();
  for (const span of spans) nodes.append(nodeOf(span));
  output.replaceChildren(nodes);
  const doubtful = spans.filter(isDoubtful).length;
  notes.textContent = [
    doubtful > 0 && `The model is unsure of the ${doubtful > 1 ? `${doubtful} marked words` : "marked word"}.`,
    answer?.truncated && "Part of the answer grew too long, and was cut.",
    answer?.loops && "The model repeated itself, and the repeats were cut.",
  ]
    .filter(Boolean)
    .join(" ");
}
