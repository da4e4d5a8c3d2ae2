// The ragged view and everything that works on it.
#pragma once

#include <trellis/ragged/deep_copy.hpp>
#include <trellis/ragged/layout.hpp>
#include <trellis/ragged/mirror.hpp>
#include <trellis/ragged/shape.hpp>
#include <trellis/ragged/view.hpp>
