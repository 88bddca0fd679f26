// Compiler intrinsics that Cython cannot spell.
#pragma once
#include <cstdint>

#ifdef _MSC_VER
#include <intrin.h>
inline int navkit_lowest_bit(uint64_t mask) {
  unsigned long index;
  _BitScanForward64(&index, mask);
  return int(index);
}
inline const void* navkit_acquired(const void* const* pointer) { return *(const void* const volatile*)pointer; }
inline void navkit_publish(const void** pointer, const void* value) {
  _InterlockedExchangePointer((void**)pointer, (void*)value);
}
inline void navkit_prefetch(const void*) {}
#else
inline int navkit_lowest_bit(uint64_t mask) { return __builtin_ctzll(mask); }
inline const void* navkit_acquired(const void* const* pointer) { return __atomic_load_n(pointer, __ATOMIC_ACQUIRE); }
inline void navkit_publish(const void** pointer, const void* value) {
  __atomic_store_n(pointer, value, __ATOMIC_RELEASE);
}
inline void navkit_prefetch(const void* address) { __builtin_prefetch(address, 1); }
#endif

// Marks a function to be compiled for AVX2 and BMI2 too, where the loader can choose among the versions.
#if defined(__x86_64__) && defined(__GLIBC__) && __GNUC__ >= 12 && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__)
#define NAVKIT_VECTORISED __attribute__((target_clones("default", "arch=x86-64-v3")))
#else
#define NAVKIT_VECTORISED
#endif
