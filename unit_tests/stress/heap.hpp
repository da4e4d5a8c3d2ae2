#pragma once

// The program's operator new, which counts what is held and can be made to fail.

#include <cstddef>
#include <cstdint>

namespace trellis::test::heap {

std::int64_t bytes_held();

/// Lets `count` more requests of at least `least_bytes` pass, and refuses the next one. A negative count refuses none.
void refuse_after(int count, std::size_t least_bytes);

/// Those that will still pass before the refusal; negative if none is to come.
int passes_left();

}  // namespace trellis::test::heap
