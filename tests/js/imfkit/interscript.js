// The calls that Interscript's worker makes.
import { assert, assertEqual, assertRejects } from "./kit.js";

export default {
  async "Interscript's calls give its runtime's answers"({ interscript: { imf }, site, facts }) {
    const progress = [];
    const onProgress = (...heard) => progress.push(heard);
    const { bytes } = await imf.resolve("odd-1.0", site.url("models.yaml"), { onProgress });
    assertEqual(progress.at(-1), [1, bytes.length]);
    assert(bytes.length < facts.sizes["odd-fp32.zip"], "it has the KV graph");
    const model = await imf.IMFModel.fromZipBytes(bytes);
    for (const { text, maxLen, raw, output, steps } of facts.interscript) {
      const heard = [];
      const onToken = (id, step) => heard.push([id, step]);
      const onConfidence = (gap, step) => heard.at(-1).push(gap, step);
      assertEqual(await model.translate(text, maxLen ?? undefined, { raw, onToken, onConfidence }), output);
      assertEqual(
        heard.map(([id, step, , again]) => [id, step, again]),
        steps.map(([id, step]) => [id, step, step]),
      );
      assert(
        heard.every(([, , gap], i) => Math.abs(gap - steps[i][2]) < 2e-3),
        `the gaps are ${heard}`,
      );
    }
    await model.dispose();
  },

  async "Interscript's loop guard stops a loop, unless raw"({ interscript: { imf }, site, facts }) {
    const model = await imf.IMFModel.load("cyrl-grek-latn-1.0", site.url("models.yaml"));
    const { text, guarded, raw } = facts.loop;
    assertEqual([await model.translate(text), await model.translate(text, 256, { raw: true })], [guarded, raw]);
    await model.dispose();
  },

  async "Interscript's calls take a long word, and tell of a withdrawn model"({ interscript: { imf }, site }) {
    const index = site.url("models.yaml");
    const model = await imf.IMFModel.load("parted-1.0", index);
    for (const { warnings } of [model, await imf.resolve("parted-1.0", index)])
      assert(/withdrawn/.test(warnings), "there is no warning");
    let tokens = 0;
    await model.translate("ភាសាខ្មែរ".repeat(160), 2, { onConfidence: () => ++tokens });
    assertEqual(tokens, 4);
    await model.dispose();
    const controller = new AbortController();
    const stopping = { signal: controller.signal, onProgress: () => controller.abort() };
    await assertRejects(imf.resolve("parted-1.0", index, stopping), "AbortError");
  },

  async "a browser reaches Interscript's releases through its proxy"({ interscript: { imf }, site, folder }) {
    if (folder) return false;
    const { fetch } = globalThis;
    // Nothing leaves this machine: the test's server stands in for the proxy, and other hosts are refused.
    globalThis.fetch = async (url, options) => {
      const local = url.replace("https://api.interscript.org/v1/assets/index-v12/", site.url(""));
      assert(local.startsWith(site.origin), `it asked for ${url}`);
      return fetch(local.replace("models-index", "models"), options);
    };
    try {
      assertEqual((await imf.resolve("upper-1.0")).warnings, []);
    } finally {
      globalThis.fetch = fetch;
    }
  },

  async "Interscript's plane model"({ interscript: { imf, PlaneModel }, bytesOf }) {
    const bytes = await bytesOf("plane-int8.zip");
    const plane = await PlaneModel.fromZip(bytes);
    assertEqual(plane.kPasses, 2);
    const [bare, marked] = ["سنش جاقس على المهقوغ", "سَنَشَ جَاقِسٌ عَلَى الْمَهْقُوغِ"];
    assertEqual(await plane.transform(bare), marked);
    assert(
      (await plane.transform(`سُ${bare.slice(1)}`, { preserveDiacritics: true })).startsWith("سُن"),
      "a mark is lost",
    );
    const long = `${bare}\n`.repeat(120);
    assertEqual((await plane.transform(long)).replace(/\p{Mn}/gu, ""), long);
    await plane.dispose();
    await assertRejects(imf.IMFModel.fromZipBytes(bytes), "InputError", /open it with PlaneModel/);
  },

  async "Interscript can fall back with a foreign zip"({ interscript, site, bytesOf, cachedBytes }) {
    const { imf, ForeignZipError } = interscript;
    const index = site.url("models.yaml");
    await imf.resolve("foreign-1.0", index);
    await site.set({ isDown: true });
    const { bytes } = await imf.resolve("foreign-1.0", index);
    const error = await assertRejects(imf.IMFModel.fromZipBytes(bytes), "ForeignZipError");
    const whole = await bytesOf("foreign.zip");
    assert(error instanceof ForeignZipError, "its class is another");
    assert(bytes.length === whole.length && bytes.every((byte, i) => byte === whole[i]), "the bytes have changed");
    await assertRejects(imf.IMFModel.load("foreign-1.0", index), "ForeignZipError");
    assertEqual((await imf.resolve("foreign-1.0", index)).bytes.length, whole.length);
    await site.set();
    const before = await cachedBytes();
    await assertRejects(imf.resolve("wrong-digest-1.0", index), "InputError", /should have 0123/);
    assert((await cachedBytes()) < before + 2000, "the zip stayed in the cache");
  },
};
