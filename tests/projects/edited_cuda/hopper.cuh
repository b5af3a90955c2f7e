#pragma once

constexpr float hopper_bias = 0.25F;
