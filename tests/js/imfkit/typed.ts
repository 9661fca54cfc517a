import { type Answer, ForeignZipError, Model } from "imfkit";
import { type IMFModel, imf, PlaneModel } from "imfkit/interscript";

const model = await Model.load(new Blob(), { threads: 1, onProgress: (fraction) => fraction.toFixed() });
export const text: string = await model.translate("a", { maxLen: "auto", signal: AbortSignal.timeout(1) });
export const answers: Answer[] = await model.answer(["a"], { onToken: (token) => token + 1 });
export const either = (texts: string | string[]): Promise<string | string[]> => model.translate(texts);
// @ts-expect-error: a list gives a list.
export const wrong: string = await model.translate(["a"]);
// @ts-expect-error: there is no such option.
await model.translate("a", { max_len: 1 });

const { bytes } = await imf.resolve("a-1.0");
export const old: IMFModel = await imf.IMFModel.fromZipBytes(bytes);
export const same: imf.IMFModel = old;
export const passes: number = (await PlaneModel.fromZip(bytes)).kPasses;
export const isForeign = (error: unknown): boolean => error instanceof ForeignZipError;
