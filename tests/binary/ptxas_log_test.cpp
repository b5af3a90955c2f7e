#include <warptune/detail/binary/inspect.hpp>

#include "../support/scratch.hpp"

namespace {

const std::string ptxas_text = R"([3/9] Building CUDA object blur.cu.o
ptxas info    : 0 bytes gmem
ptxas info    : Compiling entry function '_ZN5image4blurILi3EEEvPf' for 'sm_90a'
ptxas info    : Function properties for _ZN5image4blurILi3EEEvPf
    24 bytes stack frame, 16 bytes spill stores, 20 bytes spill loads
ptxas info    : Function properties for _Z6helperv
    96 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 40 registers, used 2 barriers, 4096 bytes smem, 360 bytes cmem[0]
ptxas info    : Compiling entry function 'plain' for 'sm_75'
ptxas info    : Used 8 registers
)";

std::string listing(const std::string& text) {
  std::string all;
  for (const kernel_resources& each : inspect_bytes(text)) {
    all += fmt::format("{} {} {} {} {} {} {};", readable_name(each.symbol), each.arch, each.registers,
                       each.shared_bytes, each.stack_bytes, each.spill_load_bytes.value_or(-1), each.barriers);
  }
  return all;
}

}  // namespace

TEST_CASE("a ptxas log reads the same from Windows, from CI and in colour") {
  for (const std::string& text :
       {ptxas_text, "\xef\xbb\xbf" + replaced(ptxas_text, "\n", " \r\n1>  "),
        replaced(ptxas_text, "\n", "\n2026-01-01T00:00:00Z "), replaced(ptxas_text, " ", "\xc2\xa0"),
        replaced(ptxas_text, "Used ", "\033[1mUsed\033[0m\t")}) {
    CHECK(listing(text) == "image::blur<3> 90 40 4096 24 20 2;plain 75 8 0 0 -1 0;");
  }
}

TEST_CASE("a cut, mixed or foreign log is refused with its line") {
  CHECK_THROWS_WITH(listing(ptxas_text.substr(0, ptxas_text.find("Used 40"))),
                    mentions("line 3: the log is cut short"));
  CHECK_THROWS_WITH(listing(ptxas_text.substr(0, ptxas_text.find(" bytes smem"))),
                    mentions("line 8: the list of resources is cut short"));
  CHECK_THROWS_WITH(listing(replaced(ptxas_text, "Used 40 registers", "")),
                    mentions("line 9") && mentions("parallel jobs"));
  CHECK_THROWS_WITH(listing(replaced(ptxas_text, "Used 40", "Used -4")),
                    mentions("'-4' cannot be a count of registers"));
  CHECK_THROWS_WITH(listing("hello"), mentions("-Xptxas -v"));
}

TEST_CASE("the functions that follow a kernel in a log spill on its behalf") {
  const std::vector<kernel_resources> all = inspect_bytes(
      ptxas_text +
      "ptxas info : Function properties for _Z1gv\n 8 bytes stack frame, 4 bytes spill stores, 8 bytes spill loads\n");
  CHECK((all.at(1).spills && all[1].spill_load_bytes == 8 && all[1].stage == code_stage::linked));
}

TEST_CASE("the linker's figures replace the assembler's, which are not final without them") {
  const std::string apart = ptxas_text +
                            "ptxas info : 0 bytes gmem\nptxas info : Function properties for _Z1gv\n 8 bytes stack "
                            "frame, 8 bytes spill stores, 8 bytes spill loads\n";
  CHECK(inspect_bytes(apart).at(0).stage == code_stage::in_doubt);
  CHECK(inspect_bytes(apart).at(1).stage == code_stage::linked);
  CHECK(inspect_bytes("nvcc -G -c blur.cu\n" + apart + "nvcc -dc other.cu\n").at(0).stage == code_stage::linked);
  for (const std::string flag : {"-dc", "--device-c", "-rdc true", "--relocatable-device-code=true"})
    CHECK(inspect_bytes(fmt::format("nvcc blur.cu {}\n{}", flag, ptxas_text)).at(1).stage == code_stage::relocatable);
  const std::string linker =
      "nvlink info : Function properties for 'plain':\nnvlink info : used 99 registers, used 1 barriers, 8 stack, 5120 "
      "bytes smem, 0 bytes lmem\n";
  CHECK(listing(apart + linker).starts_with("plain 75 99 5120 8 -1 1;"));
  CHECK(inspect_bytes(apart + linker).at(0).spills_doubt != nullptr);
  CHECK(inspect_bytes(apart + linker).at(1).stage == code_stage::in_doubt);
  CHECK(listing(replaced(linker, "\n", " (target: sm_90)\n")) == "plain 90 99 4096 8 -1 1;");
}

TEST_CASE("a kernel's name loses its return type, whatever that is") {
  CHECK(readable_name("_Z3dotILi1EENSt9enable_ifIXgtT_Li0EEvE4typeEPf") == "dot<1>");
}
