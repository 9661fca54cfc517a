// Says in plain words what a model does.

const SCRIPTS = new Intl.DisplayNames("en", { type: "script" });

/** @param {string} codes ISO 15924 codes, or the name of a scheme such as IPA. */
function named(codes) {
  const parts = codes.split(/\s*[,+]\s*/);
  const names = parts.map((part) => (/^[A-Z][a-z]{3}$/.test(part) && SCRIPTS.of(part)) || part);
  return new Intl.ListFormat("en").format(names);
}

/** @param {import("./types.js").OpenModel} model */
export function about({ task, sourceScript, target }) {
  // An export that was told no script has only guessed the task.
  if (!sourceScript || sourceScript === "Zyyy")
    return "Its author has not said what it does, or which script it reads.";
  const text = `${named(sourceScript)} text`;
  const form = !target || target === "Zyyy" ? "" : named(target);
  if (task === "diacritization") return `It adds diacritics, such as vowel marks, to ${text}.`;
  if (task === "g2p") return `It writes how ${text} is pronounced${form && `, in ${form}`}.`;
  if (task === "translit") return `It transliterates ${text}${form && ` into ${form}`}.`;
  return `It reads ${text}, and its task is ${task || "not named"}.`;
}
