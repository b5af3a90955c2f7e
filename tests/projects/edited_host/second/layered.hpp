#pragma once

constexpr int from_next_header = 7;
