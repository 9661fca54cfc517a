/* The C interface of libimf_runtime, which opens a model's zip and answers text.
 *
 * A model may be used from any number of threads, and in a forked child. Every call that does work
 * takes a context, which holds its result or its error. Handles are checked and never used again,
 * so one that is null, closed or of another type gives IMF_USAGE_ERROR.
 *
 * Text is UTF-8, with its length in bytes. Options are a JSON object in a NUL-terminated string, or
 * NULL for the defaults. */
#ifndef IMF_H
#define IMF_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* It rises only with a change that would break a compiled program. */
#define IMF_ABI_VERSION 1

int imf_abi_version(void);
/* The release, such as "0.3.0". */
const char* imf_version(void);

typedef int imf_status;
#define IMF_OK 0
#define IMF_USAGE_ERROR 1 /* An argument, a handle or an option is wrong. */
#define IMF_INPUT_ERROR 2 /* The zip or a text is wrong, and will fail again. */
#define IMF_FOREIGN_ZIP 3 /* The zip is another exporter's. imf export OLD.zip converts it. */
#define IMF_IO_ERROR 4    /* Reading failed, or memory ran out. It may succeed later. */
#define IMF_CANCELLED 5
#define IMF_INTERNAL_ERROR 6

/* ---- Contexts. One serves one call at a time, and costs little, so give each thread its own. */

typedef struct imf_context imf_context;

/* NULL if memory has run out. */
imf_context* imf_context_new(void);
/* Cancels its call, if one is running. NULL is allowed. */
void imf_context_free(imf_context* context);

/* The result of its last call, which is empty after a failure. It ends with a NUL that `length`
 * does not count, and lasts until the context's next call. `length` may be NULL. */
const char* imf_result(const imf_context* context, size_t* length);
/* Why its last call failed, and how to fix that; or an empty string. It lasts as long as a result.
 * For a context that is null, freed or in use, it says so. */
const char* imf_error(const imf_context* context);

/* Stops the running call, and refuses all later ones. Any thread may call it. */
imf_status imf_cancel(imf_context* context);

/* Callbacks run on the thread that made the call. They return 0 to go on, and else cancel that
 * call. They must not throw or jump out. NULL removes one. */

/* Hears each token of each answer, in order. `text` counts the call's texts from 0. Byte b of an
 * answer is token b + 3. */
typedef int (*imf_token_callback)(void* user, size_t text, int token);
imf_status imf_on_token(imf_context* context, imf_token_callback callback, void* user);

/* Hears, after each token that the model chose, how far its logit lay above the next best. It needs
 * greedy decoding with "raw". */
typedef int (*imf_margin_callback)(void* user, size_t text, float margin);
imf_status imf_on_margin(imf_context* context, imf_margin_callback callback, void* user);

/* Runs up to 20 times a second. `total` is 0 when unknown. */
typedef int (*imf_progress_callback)(void* user, const char* stage, uint64_t done, uint64_t total);
imf_status imf_on_progress(imf_context* context, imf_progress_callback callback, void* user);

/* ---- Models. Each way to open one verifies what it uses, and keeps nothing but the weights. The
 * options are "threads" and "lexicon". After a failure, *model is NULL. */

typedef struct imf_model imf_model;

imf_status imf_open_file(imf_context* context, const char* path, const char* options,
                         imf_model** model);
imf_status imf_open_memory(imf_context* context, const void* bytes, size_t length,
                           const char* options, imf_model** model);

/* Puts up to `size` of the zip's next bytes in `buffer`. It returns their count, 0 at the end, or a
 * negative number if reading failed. It runs on the thread that made the call. */
typedef ptrdiff_t (*imf_read_callback)(void* user, void* buffer, size_t size);
/* It has two more options: "name" stands for the zip in errors, and "sha256" is the digest that the
 * stream must have. The stream may end after the "native_prefix" of imf_find_model. */
imf_status imf_open_stream(imf_context* context, imf_read_callback read, void* user,
                           const char* options, imf_model** model);

/* Calls that are running finish first, and the last of them frees the weights. NULL is allowed. */
void imf_close(imf_model* model);

/* The result is a JSON object: "id", "kind", "task", "source_script", "digest", "passes" and
 * "instruction_set". */
imf_status imf_describe(imf_context* context, const imf_model* model);

/* The result is the answer. The options are the decoding keys of the server, such as {"beam": 4}.
 */
imf_status imf_translate(imf_context* context, const imf_model* model, const char* text,
                         size_t length, const char* options);

/* Takes the JSON of the server's POST /infer, in which "model" may be left out, and the result is
 * the JSON of its reply. This is the way to lists of texts, to confidence and to ranked outputs. */
imf_status imf_infer(imf_context* context, const imf_model* model, const char* request,
                     size_t length);

/* ---- Indexes. Fetching is left to the caller. */

/* Looks up a model in the bytes of a models.yaml. The options are its "id", the index's "name" for
 * errors, and the text of the index's .sha256 file as "sha256". The result is a JSON object: "id",
 * "sha256", "size", the "parts" to join, each with a "url" and a "size", and perhaps a "warning"
 * and a "native_prefix" with a "size" and a "sha256". A size is 0 when unknown. */
imf_status imf_find_model(imf_context* context, const char* index, size_t length,
                          const char* options);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
