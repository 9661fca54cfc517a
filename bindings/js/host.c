/* Makes the host's imports the callbacks of the C interface, since JavaScript has no pointers to
 * functions. */
#include "imf.h"

#define IMPORT(name) __attribute__((import_module("host"), import_name(#name)))
#define EXPORT(name) __attribute__((export_name(#name)))

IMPORT(read) ptrdiff_t host_read(void* user, void* buffer, size_t size);
IMPORT(on_token) int host_on_token(void* user, size_t text, int token);
IMPORT(on_margin) int host_on_margin(void* user, size_t text, float margin);
IMPORT(tick) int host_tick(void* user, const char* stage, uint64_t done, uint64_t total);

EXPORT(watch) void watch(imf_context* context, int tokens, int margins) {
  imf_on_progress(context, host_tick, NULL);
  imf_on_token(context, tokens ? host_on_token : NULL, NULL);
  imf_on_margin(context, margins ? host_on_margin : NULL, NULL);
}

EXPORT(open) imf_status open_stream(imf_context* context, const char* options, imf_model** model) {
  return imf_open_stream(context, host_read, NULL, options, model);
}
