// The resolve command.
#pragma once

#include <warptune/detail/cli/header_options.hpp>
#include <warptune/detail/upkeep/resolve.hpp>

namespace warptune::detail {

inline exit_status run_resolve(const arguments& given) {
  const std::string& header = given.files().front();
  const header_resolver resolver(header);
  emit_options options = read_emit_options(arguments({}, resolver.stamp().options()), header);
  options.strict = false;  // a merge has to be finished even if a row is stale, and the check still tells of that
  options.tuning = resolver.stamp().agreed("tuning").value_or("");
  if (!options.defines.empty()) options.defines = resolver.beside_header(options.defines);
  const resolve_summary summary = resolver.run(options);

  std::string text;
  if (summary.mended) text = fmt::format("kept the records of both sides in {}\n", summary.records);
  text += fmt::format("{0} {1}\nstamped it in {1}.sha256\n", summary.header.changed ? "wrote" : "kept", header);
  given.answer({{"header", header},
                {"records", summary.records},
                {"mended", summary.mended},
                {"changed", summary.header.changed},
                {"stale", summary.header.stale_entries}},
               text);
  return exit_status::done;
}

inline command resolve_command() {
  return {"resolve",
          "HEADER",
          "After a merge or a prune, write a committed header and its checksums again, with no compiler",
          {},
          run_resolve};
}

}  // namespace warptune::detail
