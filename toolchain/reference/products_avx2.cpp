// On x86-64 this file is compiled for AVX2. Eigen gets another name in it, so that the linker
// cannot give these copies of its templates to other callers.
#define Eigen EigenAvx2
#define IMF_MULTIPLY multiply_with_avx2
#include "products.cpp"  // NOLINT(bugprone-suspicious-include)
