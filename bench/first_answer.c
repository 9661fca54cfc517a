/* One answer through the C interface: imf_first_answer file|stream MODEL.zip TEXT OPTIONS */
#include <imf.h>
#include <stdio.h>
#include <string.h>

static ptrdiff_t read_file(void* file, void* buffer, size_t size) {
  const size_t count = fread(buffer, 1, size, file);
  return ferror(file) ? -1 : (ptrdiff_t)count;
}

int main(int argc, char** argv) {
  FILE* file = argc == 5 ? fopen(argv[2], "rb") : NULL;
  if (file == NULL) return 2;
  imf_context* context = imf_context_new();
  imf_model* model = NULL;
  imf_status status = strcmp(argv[1], "stream") == 0
                          ? imf_open_stream(context, read_file, file, NULL, &model)
                          : imf_open_file(context, argv[2], NULL, &model);
  if (status == IMF_OK) status = imf_translate(context, model, argv[3], strlen(argv[3]), argv[4]);
  fputs(imf_result(context, NULL), stdout);
  fputs(imf_error(context), stderr);
  imf_close(model);
  imf_context_free(context);
  fclose(file);
  return status;
}
