/* Finding the functions of a library that is loaded on first use. */
#ifndef W2V_KERNELS_CUDA_LIBRARY_CUH
#define W2V_KERNELS_CUDA_LIBRARY_CUH

#include <dlfcn.h>

template <typename Function> static bool find(void *library, const char *name, Function *&out) {
    out = reinterpret_cast<Function *>(dlsym(library, name));
    return out != nullptr;
}

#endif
