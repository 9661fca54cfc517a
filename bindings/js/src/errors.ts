/** Every message names the cause and the fix. An abort rejects with its signal's reason instead. */
export class ImfError extends Error {
  override name = "ImfError";
}

/** An argument or an option is wrong, or the model has been disposed of. */
export class UsageError extends ImfError {
  override name = "UsageError";
}

/** The zip, the index or a text is missing or wrong, and the same call will fail again. */
export class InputError extends ImfError {
  override name = "InputError";
}

/** The zip comes from another exporter. `imf export OLD.zip` converts it. */
export class ForeignZipError extends InputError {
  override name = "ForeignZipError";
}

/** The network failed or refused, or memory ran out. The same call may succeed later. */
export class IoError extends ImfError {
  override name = "IoError";
}

/** The zip does not fit in the cache. Loading it with `cache: false` needs no space. */
export class CacheFullError extends IoError {
  override name = "CacheFullError";
}

/** Returns the message of whatever was thrown. Node hides the useful message in `cause`. */
export function reasonOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return (error.cause instanceof Error && error.cause.message) || error.message;
}
