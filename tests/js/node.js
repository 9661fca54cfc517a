// Reads {texts, jobs: [[zip, decoder]]} on standard input, and prints each job's tokens.
import { readFileSync } from "node:fs";
import { unzipSync } from "fflate";
import * as ort from "onnxruntime-node";
import { decodeAll } from "./decode.js";

const { texts, jobs } = JSON.parse(readFileSync(0, "utf8"));
const results = [];
for (const [zip, decoder] of jobs) {
  results.push(await decodeAll(ort, unzipSync, readFileSync(zip), decoder, texts));
}
console.log(JSON.stringify(results));
