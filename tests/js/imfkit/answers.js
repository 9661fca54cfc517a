// What a model answers, and how its calls behave.
import { ANSWER, assert, assertEqual, assertRejects, assertWorks, WORD } from "./kit.js";

const LONG = Array.from({ length: 60 }, (_, i) => `слово ${i} `.repeat(40));

export default {
  async "the answers are those of the native portable kernels"({ Model, site, facts, kernels, threads }) {
    for (const { zip, calls } of facts.models) {
      const model = await Model.load(site.url(zip), { threads: 2 });
      assertEqual([model.instructionSet.replace(", fused", ""), model.threads], [kernels, threads]);
      for (const { texts, options, answers, tokens, margins } of calls) {
        const heard = { tokens: [], margins: [] };
        const onToken = (token, text) => heard.tokens.push([text, token]);
        const onMargin = margins.length > 0 ? (margin) => heard.margins.push(margin) : undefined;
        const got = await model.answer(texts, { ...options, onToken, onMargin });
        const what = `${zip} with ${JSON.stringify(options)}`;
        // A margin is the difference of two logits, so these hold every bit of the kernels.
        assertEqual(heard, { tokens, margins }, what);
        // A probability goes through the C library's exp and log, whose last bits differ.
        const isNear = (a, b) =>
          typeof a === "object"
            ? Object.keys({ ...a, ...b }).every((key) => isNear(a[key], b?.[key]))
            : a === b || Math.abs(a - b) < 1e-6;
        if (!isNear(got, answers)) assertEqual(got, answers, what);
      }
      await model.dispose();
    }
  },

  async "a text gives a text, and a list a list"({ Model, site }) {
    const model = await Model.load(site.url("int8.zip"), { lexicon: new Map([["мир", "peace"]]) });
    assertEqual(
      [model.id, model.kind, model.sourceScript, model.passes],
      ["cyrl-grek-latn-1.0", "seq2seq", "Cyrl, Grek", 0],
    );
    assertEqual(await model.translate("Москва — столица России."), "Moskva — stolitsa Rossii.");
    assertEqual(await model.translate([WORD, "", "мир\0\n😀"]), [ANSWER, "", "peace\0\n😀"]);
    assertEqual(await model.translate([]), []);
    assertEqual(await model.translate("\ufeffмир", { lexicon: { мир: "world" }, beam: undefined }), "\ufeffworld");
    const { output, truncated, spans } = await model.answer(WORD, { raw: true, maxLen: 3 });
    assertEqual([output, truncated, spans.length], ["Mos", true, 1]);
    assertEqual(await Promise.all([WORD, "дом", "Αθήνα"].map((word) => model.translate(word))), [
      ANSWER,
      "dom",
      "Athina",
    ]);
    await model.dispose();
  },

  async "a wrong call names its cause"({ Model, site, facts }) {
    const model = await Model.load(site.url("int8.zip"));
    const unknown = await assertRejects(
      model.translate(WORD, { max_len: 3 }),
      "UsageError",
      /unknown option "max_len"/,
    );
    for (const name of facts.options) assert(unknown.message.includes(` ${name},`), `the option ${name} is missing`);
    await assertRejects(model.translate(WORD, { maxLen: 0 }), "UsageError", /"maxLen" must be from 1/);
    await assertRejects(model.translate(WORD, { maxLen: Number.NaN }), "UsageError", /"maxLen" must be a whole/);
    await assertRejects(model.translate(WORD, { keepMarks: true }), "UsageError", /"keepMarks" has no meaning/);
    await assertRejects(model.translate(WORD, { onMargin() {} }), "UsageError", /set "raw"/);
    await assertRejects(model.translate(WORD, 256), "UsageError", /must be an object/);
    await assertRejects(model.translate([WORD, null]), "UsageError", /index 1 is not a string/);
    await assertRejects(model.translate("\ud83d"), "InputError", /surrogate/);
    await assertRejects(model.translate([WORD, "я".repeat(3000)], { raw: true }), "InputError", /index 1.*limit/);
    await assertRejects(Model.load(), "UsageError", /source must be/);
    await assertRejects(Model.load("my-model-1.0"), "UsageError", /"index"/);
    await assertRejects(Model.load(site.url("int8.zip"), { cache: "false" }), "UsageError", /"cache" must be true/);
    await assertRejects(Model.load(site.url("int8.zip"), { threads: -1 }), "UsageError", /"threads"/);
    await assertRejects(Model.load(site.url("int8.zip"), { lexicon: { a: 1 } }), "UsageError", /"lexicon"/);
    await assertWorks(model);
  },

  async "an abort stops the work, and leaves the model usable"({ Model, site }) {
    const model = await Model.load(site.url("odd-fp32.zip"));
    const usual = await model.translate(WORD, { raw: true, maxLen: 8 });
    // Unless it stops, this takes hours, and the calls behind it never end.
    const endless = { raw: true, maxLen: 60_000 };
    const controller = new AbortController();
    const running = model.translate(LONG, { ...endless, signal: controller.signal, onToken: () => controller.abort() });
    const waiting = model.translate(LONG, { ...endless, signal: controller.signal });
    const behind = model.translate(WORD, { raw: true, maxLen: 8 });
    await Promise.all([running, waiting].map((call) => assertRejects(call, "AbortError")));
    assertEqual(await behind, usual);
    await assertRejects(model.translate(LONG, { ...endless, signal: AbortSignal.timeout(30) }), "TimeoutError");
    const onToken = () => assert(false, "from the callback");
    await assertRejects(model.translate(LONG, { ...endless, onToken }), "Error", /from the callback/);
    assertEqual(await model.translate(WORD, { raw: true, maxLen: 8 }), usual);
    await model.dispose();
  },

  async "disposing lets earlier calls end, and refuses later ones"({ Model, site }) {
    const model = await Model.load(site.url("int8.zip"));
    const [early, disposed, late] = [model.translate(WORD), model.dispose(), model.translate(WORD)];
    const refused = assertRejects(late, "UsageError", /disposed/);
    assertEqual(await early, ANSWER);
    await Promise.all([disposed, refused, model.dispose()]);
  },
};
