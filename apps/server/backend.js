// Stands in for the backend.js of examples/web, and has this server run the models.

/** @typedef {import("../../examples/web/types.js").Work} Work */
/** @typedef {{ name: string, digest: string, task: string, source_script: string, target: string }} Served */

// The server's limit on a request body, less the JSON that surrounds the text.
const MOST_BYTES = 2 ** 20 - 4096;
// Matches a comment, a block of code or a tag, up to its end or else to the end of the text.
const BLOCKS = /<!--.*?(?:-->|$)|<(script|style|code)\b.*?(?:<\/\1|$)|(```|~~~).*?(?:\2|$)|<[^<>]*$/gis;

let key = "";
/** @type {Served[]} */
let served = [];

function keyError() {
  const error = new Error(key ? "That key is wrong. Enter the server's key." : "This server needs its key.");
  return Object.assign(error, { name: "KeyError" });
}

/**
 * The reply is the last line of the response, and any before it tell of progress.
 * @param {Response} response
 * @param {Work["onProgress"]} [onProgress]
 */
async function replyIn(response, onProgress) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader?.read(); read && !read.done; read = await reader?.read()) {
    rest += read.value;
    while (read.value.includes("\n") && /^{"progress":.*\n/.test(rest)) {
      const end = rest.indexOf("\n");
      onProgress?.(JSON.parse(rest.slice(0, end)).progress);
      rest = rest.slice(end + 1);
    }
  }
  return JSON.parse(rest);
}

/**
 * @param {string} route
 * @param {object} [job]
 * @param {Work} [work]
 */
async function call(route, job, work) {
  if (/[^ -~]/.test(key)) throw keyError();
  const response = await fetch(route, {
    method: job ? "POST" : "GET",
    headers: { Accept: "application/x-ndjson", "Content-Type": "application/json", "X-API-Key": key },
    body: job ? JSON.stringify(job) : null,
    signal: work?.signal ?? null,
  }).catch(() => {
    throw new Error("The server cannot be reached. Check that it runs, and try again.");
  });
  if (response.status === 401) throw keyError();
  const reply = await replyIn(response, work?.onProgress).catch(() => ({
    error: response.ok ? "its answer broke off" : `it gave the status ${response.status}`,
  }));
  if (reply.error) throw new Error(`The server could not answer: ${reply.error}.`);
  return reply;
}

/**
 * As much as one request takes. It ends with a line if it can, and not inside what the model must copy.
 * @param {string} text
 */
function firstPart(text) {
  let part = text.slice(0, MOST_BYTES);
  while (new Blob([JSON.stringify(part)]).size > MOST_BYTES) part = part.slice(0, 0.8 * part.length);
  if (part === text) return text;
  part = part.slice(0, part.lastIndexOf("\n") + 1 || part.lastIndexOf(" ") + 1 || part.search(/.$/su));
  const open = [...part.matchAll(BLOCKS)].find((block) => block.index + block[0].length === part.length);
  return part.slice(0, (open && (part.lastIndexOf("\n", open.index) + 1 || open.index)) || part.length);
}

/**
 * @param {string} model
 * @param {string} text
 * @param {Work} work
 */
async function answer(model, text, { signal, onProgress }) {
  const replies = [];
  for (let done = 0; done < text.length; ) {
    const input = firstPart(text.slice(done));
    /** @type {Work} */
    const work = { signal, onProgress: (fraction) => onProgress((done + fraction * input.length) / text.length) };
    replies.push(await call("infer", { model, input, confidence: true }, work));
    done += input.length;
  }
  return {
    spans: replies.flatMap((reply) => reply.spans),
    truncated: replies.some((reply) => reply.truncated),
    loops: replies.some((reply) => reply.loops),
  };
}

/** @type {import("../../examples/web/types.js").Backend} */
export const backend = {
  where: "The model runs on this server, which does not keep your text.",
  takesZips: false,

  async list(givenKey) {
    key = givenKey;
    served = (await call("models")).models;
    return served.map(({ name, digest }) => ({ name, source: name, digest }));
  },

  async open({ name }) {
    const { task = "", source_script = "", target = "" } = served.find((one) => one.name === name) ?? {};
    return {
      task,
      sourceScript: source_script,
      target,
      status: "",
      answer: (text, work) => answer(name, text, work),
      close() {},
    };
  },
};
