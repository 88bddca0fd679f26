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
#else
inline int navkit_lowest_bit(uint64_t mask) { return __builtin_ctzll(mask); }
#endif
