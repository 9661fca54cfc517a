// Feeds a zip's graphs as a runtime does, the same under Node and in a browser.
// A job is {zip, decoder, rows: [[input ids, fed ids]], past?: [heads, d_kv]}. The result has, for
// each row, the logits after each fed id. A plane zip has no decoder, and is fed plane ids.
// No session is released: the last to go would take WebGPU's compiled shaders with it.
export async function logitsOf(ort, files, job, options = {}) {
  const ids = (tokens) => new ort.Tensor("int64", BigInt64Array.from(tokens, BigInt), [1, tokens.length]);
  const results = [];
  if (!job.decoder) {
    const plane = await ort.InferenceSession.create(files["plane.onnx"], options);
    for (const [input, fed] of job.rows) {
      results.push([...(await plane.run({ input_ids: ids(input), plane_ids: ids(fed) })).class_logits.data]);
    }
    return results;
  }

  const encoder = await ort.InferenceSession.create(files["encoder.onnx"], options);
  const decoder = await ort.InferenceSession.create(files[job.decoder], options);
  const pasts = decoder.inputMetadata.filter((port) => port.name.startsWith("past_"));
  for (const [input, fed] of job.rows) {
    const encoded = await encoder.run({ input_ids: ids(input) });
    const feed = { encoder_hidden_states: encoded.last_hidden_state };
    for (const { name, shape } of pasts) {
      const [heads, width] = job.past ?? (typeof shape[1] === "number" ? [shape[1], shape[3]] : [6, 64]);
      feed[name] = new ort.Tensor("float32", new Float32Array(0), [1, heads, 0, width]);
    }
    const logits = [];
    for (const tokens of pasts.length > 0 ? fed.map((token) => [token]) : [fed]) {
      feed.input_ids = ids(tokens);
      const outputs = await decoder.run(feed);
      logits.push(...outputs.logits.data);
      for (const { name } of pasts) feed[name] = outputs[name.replace("past_", "present_")];
    }
    results.push(logits);
  }
  return results;
}
