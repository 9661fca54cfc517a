// Sources, the cache, and all that can go wrong with a zip on its way.
import { ANSWER, assert, assertEqual, assertRejects, assertWorks, Site, WORD } from "./kit.js";

const ID = "cyrl-grek-latn-1.0";
const PIECE = 2 << 20;

/** The engine then pauses at nearly every read. */
function trickle(bytes, stallsOnceAt = Infinity) {
  let stall = stallsOnceAt;
  function stream() {
    let at = 0;
    function pull(controller) {
      if (at >= bytes.length) return controller.close();
      if (at >= stall) {
        stall = Infinity;
        return new Promise(() => {});
      }
      controller.enqueue(bytes.slice(at, at + 4001));
      at += 4001;
    }
    return new ReadableStream({ pull });
  }
  return Object.assign(new Blob([bytes]), { stream });
}

export default {
  async "bytes, a Blob and a URL all load"({ Model, site, bytesOf }) {
    const bytes = await bytesOf("int8.zip");
    const padded = new Uint8Array(bytes.length + 9);
    padded.set(bytes, 4);
    for (const source of [
      bytes,
      bytes.buffer,
      padded.subarray(4, -5),
      new Blob([bytes]),
      new URL(site.url("int8.zip")),
    ]) {
      const heard = [];
      await assertWorks(Model.load(source, { onProgress: (...progress) => heard.push(progress) }));
      assertEqual(heard.at(-1), [1, bytes.length]);
      assert(
        heard.slice(1).every(([fraction], i) => fraction > heard[i][0]),
        "the progress went back",
      );
    }
    for (const name of ["int8", "int4", "fp16"]) await assertWorks(Model.load(trickle(await bytesOf(`${name}.zip`))));
  },

  async "a Blob whose stream stalls is read again from there"({ Model, bytesOf }) {
    await assertWorks(Model.load(trickle(await bytesOf("int8.zip"), 100_000)));
  },

  async "a path loads in Node"({ Model, folder }) {
    if (!folder) return false;
    await assertWorks(Model.load(`${folder}/int8.zip`));
    await assertWorks(Model.load(ID, { index: `${folder}/models.yaml` }));
    await assertRejects(Model.load("absent é.zip"), "InputError", /absent é.zip: cannot read it.*(ENOENT|no such)/);
    await assertRejects(Model.load(folder), "InputError", /cannot read it/);
  },

  async "a zip by URL is kept, checked for changes, and used offline"({ Model, site, cachedBytes, facts }) {
    const url = site.url("model.zip");
    await site.set({ alias: "large.zip" });
    await assertWorks(Model.load(url));
    assert((await cachedBytes()) >= facts.sizes["large.zip"], "the zip is not in the cache");
    // The start of a zip is all that a server need send.
    await site.set({
      alias: "large.zip",
      cuts: [70_000, 0, 0, 0, 0],
      modified: "Fri, 01 Jan 2027 00:00:00 GMT",
      holds: true,
    });
    await assertWorks(Model.load(url));
    assertEqual(await site.downloads({ isDown: true }), [0]);
    await assertWorks(Model.load(url));
    await site.set({ alias: "plane-int8.zip" });
    const other = await Model.load(url);
    assertEqual(other.kind, "plane");
    await other.dispose();
    assert((await cachedBytes()) < facts.sizes["large.zip"], "the older zip is still in the cache");
  },

  async "by id, the KV graph is not downloaded"({ Model, site, cachedBytes, facts }) {
    const index = site.url("models.yaml");
    for (const ranges of ["served", "ignored", "refused"]) {
      // Any byte of the KV graph would be a wrong one.
      await site.set({ ranges, flip: facts.prefix });
      let received;
      await assertWorks(Model.load(ID, { index, cache: false, onProgress: (_, bytes) => (received = bytes) }));
      assertEqual(received, facts.prefix);
      const [asked] = (await site.set()).filter(({ file }) => file === "large.zip");
      assertEqual([asked.from, asked.until], [0, facts.prefix]);
    }
    assertEqual(await cachedBytes(), 0);
    await assertWorks(Model.load(ID, { index }));
    await site.set();
    await assertWorks(Model.load(ID, { index }));
    assertEqual(await site.downloads({ isDown: true }), []);
    await assertWorks(Model.load(ID, { index }));
  },

  async "an index may have older zips, parts, renames and withdrawn models"({ Model, site, facts }) {
    const index = site.url("models.yaml");
    let received;
    const old = await Model.load("upper-1.0", { index, onProgress: (_, bytes) => (received = bytes) });
    assertEqual([await old.translate("abc"), received], ["ABC", facts.sizes["released.zip"]]);
    await old.dispose();
    const parted = await assertWorks(Model.load("renamed-0.1", { index }));
    assert(/parted-1.0 is withdrawn: a test/.test(parted.warnings), "there is no warning");
    await assertRejects(Model.load("absent-1.0", { index }), "InputError", /no model 'absent-1.0'.*upper-1.0/);
    await assertRejects(Model.load("upper", { index }), "InputError", /no model 'upper'.*upper-1.0/);
    await assertRejects(Model.load(ID, { index: site.url("facts.json") }), "InputError", /facts.json: has no .sha256/);
    await site.set({ flip: 200, flipIn: "models.yaml" });
    await assertRejects(Model.load(ID, { index }), "InputError", /models.yaml/);
  },

  async "an update that was cut short leaves the older zip usable"({ Model, site }) {
    const index = site.url("models.yaml");
    const { digest } = await assertWorks(Model.load(ID, { index }));
    const controller = new AbortController();
    await site.set({ isUpdated: true, cuts: [100_000], holds: true });
    const loading = Model.load(ID, { index, signal: controller.signal, onProgress: () => controller.abort() });
    await assertRejects(loading, "AbortError");
    await site.set({ isDown: true });
    assertEqual((await assertWorks(Model.load(ID, { index }))).digest, digest);
  },

  async "a web page is named, and a cached copy stands in with a warning"({ Model, site }) {
    for (const [source, index] of [[site.url("int8.zip")], [ID, site.url("models.yaml")]]) {
      await site.set({ isPortal: true });
      await assertRejects(Model.load(source, { index }), "InputError", /sent a web page; check the address/);
      await site.set();
      assertEqual((await assertWorks(Model.load(source, { index }))).warnings, []);
      for (const [rules, cause] of [
        [{ isPortal: true }, /web page.*cache/],
        [{ alias: "absent" }, /HTTP 404.*cache/],
      ]) {
        await site.set(rules);
        const { warnings } = await assertWorks(Model.load(source, { index }));
        assert(cause.test(warnings), `the warnings are ${warnings}`);
      }
    }
  },

  async "a signed URL is cached once, and its secrets stay out of errors"({ Model, site, cachedBytes, facts }) {
    const signed = (number) => site.url(`int8.zip?signature=${number}`);
    for (const number of [1, 2, 3]) await assertWorks(Model.load(signed(number)));
    assert((await cachedBytes()) < 2 * facts.sizes["int8.zip"], "it is cached again and again");
    await site.set({ alias: "absent" });
    await assertWorks(Model.load(signed(3)));
    await assertRejects(Model.load(signed(4)), "InputError", /int8.zip: answered HTTP 404/);
    const error = await assertRejects(Model.load(signed(5).replace("//", "//me:secret@")), "UsageError", /password/);
    assert(!/secret|signature/.test(error.message), error.message);
  },

  async "the index's size shows that a reply without a length broke off"({ Model, site }) {
    await site.set({ hidesLength: true, ranges: "ignored", cuts: [1_000_000] });
    await assertWorks(Model.load(ID, { index: site.url("models.yaml") }));
    assertEqual(await site.downloads({ length: 1_000_000 }), [0, 1_000_000]);
    await assertRejects(Model.load(ID, { index: site.url("models.yaml"), cache: false }), "InputError", /cut off/);
  },

  async "an abort while the cache is settled still counts"({ Model, site, folder }) {
    if (folder) return false;
    const { put } = Cache.prototype;
    const controller = new AbortController();
    Cache.prototype.put = function (key, response) {
      if (key.endsWith("-note")) controller.abort();
      return put.call(this, key, response);
    };
    await assertRejects(Model.load(site.url("int8.zip"), { signal: controller.signal }), "AbortError").finally(() => {
      Cache.prototype.put = put;
    });
  },

  async "a broken download goes on where it stopped"({ Model, site }) {
    for (const ranges of ["served", "ignored"]) {
      await site.set({ ranges, cuts: [1_000_000, 3_000_000] });
      await assertWorks(Model.load(site.url("large.zip"), { cache: ranges === "served" }));
      const [first, second, third, ...more] = await site.downloads();
      assert(
        first === 0 && second > 0 && third > second && more.length === 0,
        `it asked from ${[first, second, third]}`,
      );
    }
  },

  async "a later load goes on where an earlier one stopped"({ Model, site }) {
    const index = site.url("models.yaml");
    const controller = new AbortController();
    const onProgress = (_, bytes) => bytes > PIECE && controller.abort();
    await site.set({ cuts: [PIECE + 500_000], holds: true });
    await assertRejects(Model.load(ID, { index, onProgress, signal: controller.signal }), "AbortError");
    await site.set();
    await assertWorks(Model.load(ID, { index }));
    assertEqual(await site.downloads(), [PIECE]);
  },

  async "a network that stays down is an error"({ Model, site }) {
    await site.set({ cuts: [1_000_000, ...Array(20).fill(0)], ranges: "ignored" });
    await assertRejects(Model.load(site.url("large.zip?key=secret")), "IoError", /large.zip: the download broke off/);
  },

  async "what is damaged names its cause, and does not stay cached"({ Model, site, cachedBytes, facts }) {
    const index = site.url("models.yaml");
    const faults = [
      [site.url("large.zip"), { flip: facts.prefix - 1000 }, /large.zip: decoder.onnx: is damaged/],
      [site.url("large.zip"), { length: facts.prefix - 1000 }, /large.zip: is not a zip, or is cut off/],
      [site.url("large.zip"), { length: facts.prefix + 1000 }, /cut off/],
      [site.url("swapped.zip"), {}, /encoder.onnx has sha256/],
      [site.url("facts.json"), {}, /facts.json: is not a zip/],
      [site.url("absent.zip"), {}, /absent.zip: answered HTTP 404/],
      [ID, { flip: 10_000 }, /large.zip: has sha256 \w+, but should have/],
      ["wrong-digest-1.0", {}, /int8.zip: has sha256 \w+, but should have 0123/],
    ];
    for (const [source, rules, cause] of faults) {
      await site.set(rules);
      await assertRejects(Model.load(source, { index }), "InputError", cause);
      assert((await cachedBytes()) < 2000, `${cause} left something in the cache`);
    }
    await assertRejects(Model.load(site.url("foreign.zip")), "ForeignZipError", /imf export OLD.zip/);
    await assertRejects(Model.load(new Uint8Array()), "InputError", /not a zip/);
  },

  async "a zip with any byte changed is refused, or answers as before"({ Model, bytesOf }) {
    const sound = await bytesOf("int8.zip");
    for (let round = 1, at = 0; round <= 24; ++round) {
      at = (at * 31 + 7919 * round) % (round % 2 === 0 ? 4000 : sound.length);
      const bytes = sound.slice();
      bytes[at] ^= 1 << (round % 8);
      await Model.load(round % 3 === 0 ? trickle(bytes) : bytes, { threads: 1 }).then(assertWorks, (error) =>
        assert(/InputError|ForeignZipError/.test(error.name), `at ${at}: ${error}`),
      );
    }
  },

  async "a cache that has been damaged is filled again"({ Model, site, damageCache }) {
    for (const [source, index] of [[site.url("large.zip")], [ID, site.url("models.yaml")]]) {
      await assertWorks(Model.load(source, { index }));
      await damageCache();
      await assertWorks(Model.load(source, { index }));
      await site.set({ isDown: true });
      await assertWorks(Model.load(source, { index }));
      await site.set();
    }
  },

  async "two loads at once share a cache"({ Model, site }) {
    await Promise.all([1, 2].map(() => assertWorks(Model.load(site.url("large.zip"), { threads: 1 }))));
  },

  async "a cache that cannot be written is passed over, and a full one is an error"({
    Model,
    site,
    cachedBytes,
    folder,
  }) {
    if (folder) return false;
    const { put } = Cache.prototype;
    try {
      Cache.prototype.put = () => Promise.reject(new DOMException("", "UnknownError"));
      await assertWorks(Model.load(site.url("large.zip")));
      let room = 1;
      Cache.prototype.put = function (...given) {
        return room-- > 0 ? put.apply(this, given) : Promise.reject(new DOMException("", "QuotaExceededError"));
      };
      await assertRejects(Model.load(site.url("large.zip")), "CacheFullError", /large.zip: the cache is full/);
      assertEqual(await cachedBytes(), 0);
      await assertWorks(Model.load(site.url("large.zip"), { cache: false }));
    } finally {
      Cache.prototype.put = put;
    }
  },

  async "a refusal of CORS is named"({ Model, otherOrigin, folder }) {
    if (folder) return false;
    const site = new Site(otherOrigin);
    await assertWorks(Model.load(ID, { index: site.url("models.yaml") }));
    await site.set({ cors: false });
    await assertRejects(Model.load(site.url("int8.zip")), "IoError", /int8.zip: .*CORS.*Access-Control-Allow-Origin/);
  },

  async "a load can be aborted at any time"({ Model, site, bytesOf }) {
    await assertRejects(Model.load(site.url("int8.zip"), { signal: AbortSignal.abort() }), "AbortError");
    await site.set({ cuts: [0], holds: true });
    await assertRejects(Model.load(site.url("int8.zip"), { signal: AbortSignal.timeout(300) }), "TimeoutError");
    const onProgress = () => assert(false, "from the callback");
    await assertRejects(Model.load(await bytesOf("int8.zip"), { onProgress }), "Error", /from the callback/);
    await site.set();
    // An abort after the load is no longer its concern.
    const controller = new AbortController();
    const model = await Model.load(site.url("int8.zip"), { signal: controller.signal });
    controller.abort();
    assertEqual(await model.translate(WORD), ANSWER);
    await model.dispose();
  },
};
