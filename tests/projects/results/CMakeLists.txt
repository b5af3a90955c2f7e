cmake_minimum_required(VERSION 3.25)
project(results LANGUAGES CXX)

find_package(warptune REQUIRED)
enable_testing()
warptune_add_budget_test(within_budget RESULTS results.jsonl BUDGETS budgets.ini)
warptune_add_budget_test(no_slower RESULTS results.jsonl AGAINST earlier.jsonl BUDGETS budgets.ini)
