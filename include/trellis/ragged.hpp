// The ragged view and everything that works on it.
#pragma once

#include <trellis/ragged/buckets.hpp>
#include <trellis/ragged/compare.hpp>
#include <trellis/ragged/deep_copy.hpp>
#include <trellis/ragged/elementwise.hpp>
#include <trellis/ragged/for_each.hpp>
#include <trellis/ragged/foreign.hpp>
#include <trellis/ragged/index_array.hpp>
#include <trellis/ragged/layout.hpp>
#include <trellis/ragged/mirror.hpp>
#include <trellis/ragged/norms.hpp>
#include <trellis/ragged/padded.hpp>
#include <trellis/ragged/print.hpp>
#include <trellis/ragged/reduce.hpp>
#include <trellis/ragged/resize.hpp>
#include <trellis/ragged/scan.hpp>
#include <trellis/ragged/shape.hpp>
#include <trellis/ragged/sort.hpp>
#include <trellis/ragged/struct.hpp>
#include <trellis/ragged/subview.hpp>
#include <trellis/ragged/vectors.hpp>
#include <trellis/ragged/view.hpp>
