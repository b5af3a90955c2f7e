#pragma once

constexpr int most_blocks = 64;
