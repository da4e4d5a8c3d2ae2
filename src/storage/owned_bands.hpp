#pragma once

#include "storage/packed.hpp"

namespace trellis::detail {

/// A matrix in an allocation of its own, not initialized. It must live until the next fence.
template <class T>
class OwnedBands {
 public:
  OwnedBands() = default;
  OwnedBands(const Instance& on, const char* label, const Geometries& geometries) {
    const PackedBands bands(on, geometries);
    carve(on, label, allocation_, [&](Carver& carver) { blocks = bands.carve<T>(carver, geometries.here); });
  }

  MatrixAccess<T> blocks;

 private:
  Allocation allocation_;
};

}  // namespace trellis::detail
