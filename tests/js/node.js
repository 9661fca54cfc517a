// Reads a list of jobs on standard input, and prints each one's logits.
import { readFileSync } from "node:fs";
import { unzipSync } from "fflate";
import * as ort from "onnxruntime-node";
import { logitsOf } from "./decode.js";

const results = [];
for (const job of JSON.parse(readFileSync(0, "utf8"))) {
  results.push(await logitsOf(ort, unzipSync(readFileSync(job.zip)), job));
}
console.log(JSON.stringify(results));
