/* Prints a model's answer to a text: translate MODEL.zip TEXT */
#include <imf.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char** argv) {
  if (argc != 3) {
    fputs("usage: translate MODEL.zip TEXT\n", stderr);
    return 2;
  }
  imf_context* context = imf_context_new();
  imf_model* model = NULL;
  imf_status status = imf_open_file(context, argv[1], NULL, &model);
  if (status == IMF_OK) status = imf_translate(context, model, argv[2], strlen(argv[2]), NULL);

  if (status == IMF_OK) {
    puts(imf_result(context, NULL));
  } else {
    fprintf(stderr, "error: %s\n", imf_error(context));
  }
  imf_close(model);
  imf_context_free(context);
  return status == IMF_OK ? 0 : 1;
}
