#pragma once
constexpr int from_folder = 32;
