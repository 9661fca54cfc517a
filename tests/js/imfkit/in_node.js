// Runs the scenarios in Node, with the package as npm installed it.
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import * as imfkit from "imfkit";
import * as interscript from "imfkit/interscript";
import answers from "./answers.js";
import compatible from "./interscript.js";
import { runAll } from "./kit.js";
import loading from "./loading.js";

const cached = () => readdirSync(process.env.IMFKIT_CACHE).map((name) => `${process.env.IMFKIT_CACHE}/${name}`);

const results = await runAll([answers, loading, compatible], {
  ...JSON.parse(process.argv[2]),
  imfkit,
  interscript,
  cachedBytes: () => cached().reduce((sum, path) => sum + statSync(path).size, 0),
  damageCache() {
    for (const path of cached().filter((one) => one.endsWith("-2"))) writeFileSync(path, readFileSync(path).reverse());
  },
});
// A scenario that hangs would keep the process alive.
process.stdout.write(JSON.stringify(results), () => process.exit());
