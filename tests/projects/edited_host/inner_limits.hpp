#pragma once

constexpr int inner_limit = 1000;
