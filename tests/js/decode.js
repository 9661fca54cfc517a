// Greedy decoding from a zip's bytes, the same under Node and in a browser.
export async function decodeAll(ort, unzipSync, zip, decoderName, texts) {
  const files = unzipSync(zip);
  const encoder = await ort.InferenceSession.create(files["encoder.onnx"]);
  const decoder = await ort.InferenceSession.create(files[decoderName]);
  const pasts = decoder.inputMetadata.filter((port) => port.name.startsWith("past_"));
  const ids = (tokens) => new ort.Tensor("int64", BigInt64Array.from(tokens, BigInt), [1, tokens.length]);

  const rows = [];
  for (const text of texts) {
    const input = [...new TextEncoder().encode(text)].map((byte) => byte + 3);
    const encoded = await encoder.run({ input_ids: ids([...input, 1]) });
    const feed = { encoder_hidden_states: encoded.last_hidden_state };
    for (const { name, shape } of pasts) {
      feed[name] = new ort.Tensor("float32", new Float32Array(0), [1, shape[1], 0, shape[3]]);
    }
    const tokens = [0];
    while (tokens.length <= 256) {
      feed.input_ids = ids(pasts.length > 0 ? tokens.slice(-1) : tokens);
      const outputs = await decoder.run(feed);
      const logits = outputs.logits.data.slice(-outputs.logits.dims[2]);
      const token = logits.indexOf(Math.max(...logits));
      if (token === 1) break;
      tokens.push(token);
      for (const { name } of pasts) feed[name] = outputs[name.replace("past_", "present_")];
    }
    rows.push(tokens.slice(1));
  }
  return rows;
}
