cmake_minimum_required(VERSION 3.25)
project(members LANGUAGES CXX)
add_subdirectory(third_party/warptune)

warptune_add_tuning(tuning SOURCE tune.cpp RECORDS records.jsonl HEADER tuned.hpp MODE COMMITTED)
