/* Loading a library finds the shim's functions. */
#ifndef W2V_TESTS_SHIM_LIBRARY_CUH
#define W2V_TESTS_SHIM_LIBRARY_CUH

#include <dlfcn.h>

namespace shim {
void *cublas_symbol(const char *name);
void *nccl_symbol(const char *name);
} // namespace shim

#define dlopen(name, flags) static_cast<void *>(name)
#define OFFER(function)                                                                            \
    if (std::strcmp(name, #function) == 0) return reinterpret_cast<void *>(function)

template <typename Function> static bool find(void *, const char *name, Function *&out) {
    out = reinterpret_cast<Function *>(*name == 'n' ? shim::nccl_symbol(name)
                                                    : shim::cublas_symbol(name));
    return out != nullptr;
}

#endif
