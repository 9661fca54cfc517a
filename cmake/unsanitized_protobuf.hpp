#pragma once

// Protobuf's and Abseil's headers add members to their classes when they see a sanitizer. The
// prebuilt libraries lack those, so inline code would read and write past each message's end.
#include <absl/base/config.h>

#undef ABSL_HAVE_ADDRESS_SANITIZER
#undef ABSL_HAVE_THREAD_SANITIZER
