// The page's side of a heat: imfkit, or onnxruntime-web in the loop that its users have.

export interface Job {
  contender: "onnxruntime-web" | "relaxed" | "plain";
  zip: string;
  threads: number;
  /** The number of a plane model's forward passes, or 0. */
  passes: number;
  cap: number;
  /** The text of the first answer. It is in no workload. */
  first: string;
  workloads: Record<string, string[]>;
}

export interface Figures {
  kernels: string;
  firstAnswerSeconds: number;
  workloads: Record<string, { seconds: number; outputs: string[] }>;
}

interface Contender {
  kernels: string;
  answer(text: string): Promise<string>;
}

interface Tensor {
  data: Float32Array;
  dims: number[];
}

interface Session {
  inputNames: string[];
  run(feed: Record<string, unknown>): Promise<Record<string, Tensor>>;
}

const ZIP_URL = "/model.zip";
// These are paths of the heat's server, which no compiler can follow.
const [IMFKIT, ORT] = ["/imfkit/index.js", "/ort/ort.wasm.min.mjs"];

async function ours(job: Job): Promise<Contender> {
  // Only the test for relaxed SIMD uses this class.
  if (job.contender === "plain") Reflect.deleteProperty(WebAssembly, "Instance");
  const model = await (await import(IMFKIT)).Model.load(ZIP_URL, { threads: job.threads });
  const options = job.passes > 0 ? { raw: true } : { raw: true, maxLen: job.cap };
  return { kernels: model.instructionSet, answer: (text) => model.translate(text, options) };
}

/** The browser itself inflates and hashes, and only the members that are asked for. */
async function openZip(): Promise<(name: string) => Promise<Uint8Array>> {
  const cache = await caches.open("peer");
  if (!(await cache.match(ZIP_URL))) await cache.add(ZIP_URL);
  const zip = await ((await cache.match(ZIP_URL)) as Response).blob();
  return async (name) => {
    for (let at = 0; ; ) {
      const header = new DataView(await zip.slice(at, at + 30).arrayBuffer());
      const nameEnd = at + 30 + header.getUint16(26, true);
      const start = nameEnd + header.getUint16(28, true);
      const end = start + header.getUint32(18, true);
      if ((await zip.slice(at + 30, nameEnd).text()) === name) {
        const inflated = zip.slice(start, end).stream().pipeThrough(new DecompressionStream("deflate-raw"));
        const bytes = new Uint8Array(header.getUint32(22, true));
        let filled = 0;
        const write = (chunk: Uint8Array): void => {
          bytes.set(chunk, filled);
          filled += chunk.length;
        };
        await inflated.pipeTo(new WritableStream({ write }));
        await crypto.subtle.digest("SHA-256", bytes);
        return bytes;
      }
      at = end;
    }
  };
}

function bestOfEach({ data, dims }: Tensor): number[] {
  const width = dims.at(-1) ?? 1;
  return Array.from({ length: data.length / width }, (_, row) => {
    const logits = data.subarray(row * width, (row + 1) * width);
    return logits.indexOf(Math.max(...logits));
  });
}

async function theirs(job: Job): Promise<Contender> {
  const ort = await import(ORT);
  ort.env.wasm.numThreads = job.threads;
  const member = await openZip();
  const open = async (name: string): Promise<Session> => ort.InferenceSession.create(await member(name));
  const tensor = (ids: number[]): unknown => new ort.Tensor("int64", BigInt64Array.from(ids, BigInt), [1, ids.length]);
  const idsOf = (text: string): number[] => Array.from(new TextEncoder().encode(text), (byte) => byte + 3);

  if (job.passes > 0) {
    const classes: string[] = JSON.parse(new TextDecoder().decode(await member("classes.json")));
    const graph = await open("plane.onnx");
    const classify = async (text: string): Promise<string> => {
      let planes = idsOf(text).map(() => classes.length);
      for (let pass = 0; pass < job.passes; ++pass) {
        const outputs = await graph.run({ input_ids: tensor(idsOf(text)), plane_ids: tensor(planes) });
        planes = bestOfEach(outputs.class_logits as Tensor);
      }
      return Array.from(text, (letter) => letter + classes[planes.splice(0, idsOf(letter).length)[0] ?? 0]).join("");
    };
    return { kernels: "SIMD", answer: classify };
  }

  const [encoder, decoder] = [await open("encoder.onnx"), await open("decoder-kv.onnx")];
  const pasts = decoder.inputNames.filter((name) => name.startsWith("past_"));
  const translate = async (text: string): Promise<string> => {
    const encoded = await encoder.run({ input_ids: tensor([...idsOf(text), 1]) });
    const feed: Record<string, unknown> = { encoder_hidden_states: encoded.last_hidden_state };
    for (const name of pasts) feed[name] = new ort.Tensor("float32", new Float32Array(), [1, 6, 0, 64]);
    const bytes: number[] = [];
    for (let token = 0; bytes.length < job.cap; bytes.push(token - 3)) {
      const outputs = await decoder.run({ ...feed, input_ids: tensor([token]) });
      [token = 1] = bestOfEach(outputs.logits as Tensor);
      if (token === 1) break;
      for (const name of pasts) feed[name] = outputs[name.replace("past_", "present_")];
    }
    return new TextDecoder().decode(Uint8Array.from(bytes));
  };
  return { kernels: "SIMD", answer: translate };
}

/** Each text is a call of its own, as when someone types. */
export async function race(job: Job): Promise<Figures> {
  const seconds = (since: number): number => (performance.now() - since) / 1000;
  const opened = performance.now();
  const contender = await (job.contender === "onnxruntime-web" ? theirs(job) : ours(job));
  await contender.answer(job.first);
  const figures: Figures = { kernels: contender.kernels, firstAnswerSeconds: seconds(opened), workloads: {} };
  for (const [name, texts] of Object.entries(job.workloads)) {
    const started = performance.now();
    const outputs: string[] = [];
    for (const text of texts) outputs.push(await contender.answer(text));
    figures.workloads[name] = { seconds: seconds(started), outputs };
  }
  return figures;
}
