// Writes the npm package around the compiled modules: node pack.ts BUILD_FOLDER DIST_FOLDER
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { buildSync } from "esbuild";

const [build = "", dist = ""] = process.argv.slice(2);
const folder = resolve(build, "package");
const own = (path: string): string => join(import.meta.dirname, path);

rmSync(folder, { recursive: true, force: true });
execFileSync(own("node_modules/.bin/tsc"), ["--project", own("."), "--outDir", folder], { stdio: "inherit" });

const { outputFiles } = buildSync({
  entryPoints: [join(folder, "engine.js")],
  bundle: true,
  minify: true,
  globalName: "imfkit",
  target: "es2022",
  write: false,
});
writeFileSync(
  join(folder, "engine-script.js"),
  `export const engineScript = ${JSON.stringify(outputFiles[0]?.text)};\n`,
);

cpSync(join(build, "imfkit"), join(folder, "imfkit"), { recursive: true });
cpSync(join(build, "share/licenses/imf"), join(folder, "licenses"), { recursive: true });
cpSync(own("../../LICENSE"), join(folder, "LICENSE"));
cpSync(own("README.md"), join(folder, "README.md"));
// The repository's manifest serves an install from git, which builds this folder and exports from it.
const text = readFileSync(own("../../package.json"), "utf8").replaceAll("./build-wasm/package/", "./");
const { files: _files, scripts: _scripts, ...manifest } = JSON.parse(text);
writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);

mkdirSync(dist, { recursive: true });
execFileSync("npm", ["pack", "--silent", "--pack-destination", dist, folder], { stdio: "inherit" });
