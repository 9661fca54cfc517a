export { clearCache } from "./cache.js";
export { CacheFullError, ForeignZipError, ImfError, InputError, IoError, UsageError } from "./errors.js";
export { type Answer, type Hypothesis, Model, type Span, type TranslateOptions } from "./model.js";
export type { DecodingOptions, Lexicon, LoadOptions, Source } from "./options.js";
