/* The C interface of libimf_runtime, which opens a model's zip and answers text.
 *
 * A model may be used from any number of threads, and in a forked child. Every call that does work
 * takes a context, which holds the call's result or error. Handles are checked and never reused, so
 * a handle that is null, closed or of another type gives IMF_USAGE_ERROR.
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

/* This number rises only with a change that would break a compiled program. */
#define IMF_ABI_VERSION 1

int imf_abi_version(void);
/* Returns the release number, such as "0.3.0". */
const char* imf_version(void);

typedef int imf_status;
#define IMF_OK 0
#define IMF_USAGE_ERROR 1 /* An argument, a handle or an option is wrong. */
#define IMF_INPUT_ERROR 2 /* The zip or a text is wrong, and will fail again. */
#define IMF_FOREIGN_ZIP 3 /* The zip is another exporter's. imf export OLD.zip converts it. */
#define IMF_IO_ERROR 4    /* Reading failed, or memory ran out. It may succeed later. */
#define IMF_CANCELLED 5
#define IMF_INTERNAL_ERROR 6

/* ---- Contexts. A context serves one call at a time and is cheap, so give each thread its own. */

typedef struct imf_context imf_context;

/* Returns a new context, or NULL if memory has run out. */
imf_context* imf_context_new(void);
/* Frees the context, and cancels its call if one is running. NULL is allowed. */
void imf_context_free(imf_context* context);

/* Returns the result of the context's last call, which is empty after a failure. The result ends
 * with a NUL that `length` does not count, and is valid until the context's next call. `length` may
 * be NULL. */
const char* imf_result(const imf_context* context, size_t* length);
/* Returns why the context's last call failed and how to fix it, or an empty string. The message is
 * valid as long as a result is. If the context is null, freed or in use, the message says so. */
const char* imf_error(const imf_context* context);

/* Stops the context's running call, and makes it refuse all later calls. Any thread may do this. */
imf_status imf_cancel(imf_context* context);

/* Callbacks run on the thread that made the call. They return 0 to continue, and any other value to
 * cancel that call. They must not throw or longjmp. Pass NULL to remove a callback. */

/* This callback is called with each token of each answer, in order. `text` is the index of the text
 * within the call, from 0. Byte b of an answer is token b + 3. */
typedef int (*imf_token_callback)(void* user, size_t text, int token);
imf_status imf_on_token(imf_context* context, imf_token_callback callback, void* user);

/* This callback is called after each token that the model chose, with the margin: how far that
 * token's logit lay above the next best. It needs greedy decoding with "raw". */
typedef int (*imf_margin_callback)(void* user, size_t text, float margin);
imf_status imf_on_margin(imf_context* context, imf_margin_callback callback, void* user);

/* This callback is called up to 20 times a second. `total` is 0 when unknown. */
typedef int (*imf_progress_callback)(void* user, const char* stage, uint64_t done, uint64_t total);
imf_status imf_on_progress(imf_context* context, imf_progress_callback callback, void* user);

/* ---- Models. Each imf_open_ function verifies what it uses, and keeps nothing but the weights.
 * The options are "threads" and "lexicon". After a failure, *model is NULL. */

typedef struct imf_model imf_model;

imf_status imf_open_file(imf_context* context, const char* path, const char* options,
                         imf_model** model);
imf_status imf_open_memory(imf_context* context, const void* bytes, size_t length,
                           const char* options, imf_model** model);

/* Puts up to `size` of the zip's next bytes in `buffer`. It returns their count, 0 at the end, or a
 * negative number if reading failed. It runs on the thread that made the call. */
typedef ptrdiff_t (*imf_read_callback)(void* user, void* buffer, size_t size);
/* Opens a zip as `read` delivers it. There are two more options: "name" identifies the zip in
 * errors, and "sha256" is the digest that the stream must have. The stream may end after the
 * "native_prefix" of imf_find_model. */
imf_status imf_open_stream(imf_context* context, imf_read_callback read, void* user,
                           const char* options, imf_model** model);

/* Closes the model. Running calls finish first, and the last of them frees the weights. NULL is
 * allowed. */
void imf_close(imf_model* model);

/* Describes the model. The result is a JSON object with "id", "kind", "task", "source_script",
 * "digest", "passes" and "instruction_set". */
imf_status imf_describe(imf_context* context, const imf_model* model);

/* Translates one text. The result is the output text. The options are the server's decoding keys,
 * such as {"beam": 4}. */
imf_status imf_translate(imf_context* context, const imf_model* model, const char* text,
                         size_t length, const char* options);

/* Takes the JSON of the server's POST /infer, in which "model" may be left out. The result is the
 * JSON of the reply. Use this for lists of texts, for confidence and for n-best outputs. */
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
