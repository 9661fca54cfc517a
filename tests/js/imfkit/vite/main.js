import { Model } from "imfkit";

const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
const fromWorker = new Promise((resolve) => worker.addEventListener("message", ({ data }) => resolve(data)));
const fromPage = Model.load("/model.zip").then((model) => model.translate("Москва"), String);
Promise.all([fromPage, fromWorker]).then(([page, worker]) => {
  globalThis.answers = { page, worker };
});
