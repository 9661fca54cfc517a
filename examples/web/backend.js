// Runs models on this device, in WebAssembly.
import { CacheFullError, Model } from "./imfkit/index.js";

const SPACES = [" ", "\n"];

/** @type {Promise<{ name: string, url: string, sample: string }[]>} A copy of this page may have none. */
const examples = fetch("examples.json")
  .then((response) => response.json())
  .catch(() => []);

/**
 * An answer has about as many spaces as its text, so the spaces written so far measure its progress.
 * @param {Model} model
 * @param {string} text
 * @param {import("./types.js").Work} work
 */
function answer(model, text, { signal, onProgress }) {
  const tokens = SPACES.map((space) => space.charCodeAt(0) + 3);
  const total = SPACES.reduce((count, space) => count + text.split(space).length, 0);
  let seen = 0;
  return model.answer(text, { signal, onToken: (token) => tokens.includes(token) && onProgress(++seen / total) });
}

/** @type {import("./types.js").Backend} */
export const backend = {
  where: "The model runs on this device, and your text stays here.",
  takesZips: true,

  async list() {
    return (await examples).map(({ name, url, sample }) => ({ name, source: url, sample }));
  },

  async open({ name, source }, work) {
    let status = "";
    const model = await Model.load(source, work).catch((fault) => {
      if (!(fault instanceof CacheFullError)) throw fault;
      status = `${name} is ready, but there is no room to keep it for next time.`;
      return Model.load(source, { ...work, cache: false });
    });
    return {
      ...model,
      status: status || [`${model.id} is ready.`, ...model.warnings].join(" "),
      answer: (text, work) => answer(model, text, work),
      close: () => model.dispose(),
    };
  },
};
