// What the scenarios share. It runs wherever the package does, so it imports nothing of Node's.

export function assert(holds, message) {
  if (!holds) throw new Error(message);
}

/** Keys may come in any order. */
export function assertEqual(actual, expected, what = "") {
  const sorted = (_, value) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value;
  const [a, b] = [actual, expected].map((value) => JSON.stringify(value, sorted));
  assert(a === b, `${what}: got ${a?.slice(0, 400)}, but expected ${b?.slice(0, 400)}`);
}

export async function assertRejects(promise, name, pattern = /./) {
  const error = await promise.then(
    () => assert(false, `it succeeded, where ${name} ${pattern} was expected`),
    (thrown) => thrown,
  );
  assert(error.name === name && pattern.test(error.message), `got ${error}, but expected ${name} ${pattern}`);
  return error;
}

export const WORD = "Москва";
export const ANSWER = "Moskva";

export async function assertWorks(loading) {
  const model = await loading;
  assertEqual(await model.translate(WORD), ANSWER);
  await model.dispose();
  return model;
}

/** A folder of the test's server, with rules of its own. */
export class Site {
  constructor(origin) {
    this.name = Math.random().toString(36).slice(2);
    this.origin = origin;
  }

  url(file) {
    return `${this.origin}/site/${this.name}/${file}`;
  }

  /** Replaces its rules, and gives the requests since the last time. */
  async set(rules = {}) {
    return (await fetch(`${this.origin}/rules/${this.name}`, { method: "POST", body: JSON.stringify(rules) })).json();
  }

  /** The same, but only the requests for zips, each as the offset that it asked for. */
  async downloads(rules) {
    return (await this.set(rules)).filter(({ file }) => /\.zip/.test(file)).map(({ from }) => from);
  }
}

/** Gives "passed" or the failure for each scenario. One that does not apply returns false. */
export async function runAll(suites, world) {
  const results = {};
  const bytesOf = async (file) => new Uint8Array(await (await fetch(`${world.origin}/site/-/${file}`)).arrayBuffer());
  const facts = JSON.parse(new TextDecoder().decode(await bytesOf("facts.json")));
  for (const [name, scenario] of suites.flatMap(Object.entries)) {
    if (world.only && !new RegExp(world.only).test(name)) continue;
    await world.imfkit.clearCache();
    let timer;
    const hung = new Promise((_, reject) => {
      timer = setTimeout(() => reject(new Error("it hangs")), 120_000);
    });
    try {
      const own = { ...world, ...world.imfkit, facts, bytesOf, site: new Site(world.origin) };
      const applies = await Promise.race([scenario(own), hung]);
      results[name] = applies === false ? "not here" : "passed";
    } catch (error) {
      results[name] = `${error}\n${error.stack}`;
    }
    clearTimeout(timer);
  }
  return results;
}
