// What tuners share with the warptune command: records, files, tables, reports and the command line.
#include <warptune/detail/cli/command_line.ipp>
#include <warptune/detail/cli/replay_command.ipp>
#include <warptune/detail/formats/import.ipp>
#include <warptune/detail/records/bounds.ipp>
#include <warptune/detail/records/decode.ipp>
#include <warptune/detail/records/decode_table.ipp>
#include <warptune/detail/records/encode.ipp>
#include <warptune/detail/records/encode_table.ipp>
#include <warptune/detail/records/freshness.ipp>
#include <warptune/detail/records/runs.ipp>
#include <warptune/detail/records/store.ipp>
#include <warptune/detail/report/budgets.ipp>
#include <warptune/detail/report/compare.ipp>
#include <warptune/detail/report/results.ipp>
#include <warptune/detail/report/verdict_views.ipp>
#include <warptune/detail/report/views.ipp>
#include <warptune/detail/table/emit.ipp>
