"""Greedy decoding with default session options. It runs on Python 3.7 and ONNX Runtime 1.12."""

import json
import sys
import zipfile

import numpy as np
import onnxruntime as ort


def decode(encoder, decoder, text):
    ids = np.array([[byte + 3 for byte in text.encode()] + [1]])
    feed = {"encoder_hidden_states": encoder.run(None, {"input_ids": ids})[0]}
    ports = decoder.get_inputs()[2:]
    for port in ports:
        heads, d_kv = (size if isinstance(size, int) else 1 for size in port.shape[1::2])
        feed[port.name] = np.zeros((1, heads, 0, d_kv), np.float32)
    tokens = [0]
    while len(tokens) <= 256:
        feed["input_ids"] = np.array([tokens[-1:] if ports else tokens])
        outputs = decoder.run(None, feed)
        token = int(outputs[0][0, -1].argmax())
        if token == 1:
            break
        tokens.append(token)
        for index, port in enumerate(ports):
            feed[port.name] = outputs[index + 1]
    return tokens[1:]


if __name__ == "__main__":
    with zipfile.ZipFile(sys.argv[1]) as archive:
        sessions = [ort.InferenceSession(archive.read(n)) for n in ["encoder.onnx", sys.argv[2]]]
    rows = [decode(*sessions, text) for text in json.load(sys.stdin)]
    json.dump({"version": ort.__version__, "tokens": rows}, sys.stdout)
