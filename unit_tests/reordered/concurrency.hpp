#pragma once

namespace trellis::test {

/// Of the default execution space.
int concurrency();

}  // namespace trellis::test
