// Stands in for libFuzzer's main: runs the target once on each file.

#include "fuzzer.hpp"

#include "base/files.hpp"

int main(int argc, char** argv) {
  wfcore::test::require(argc > 1, "there are inputs to replay");
  for (int index = 1; index < argc; ++index) {
    std::cerr << argv[index] << '\n';
    const std::string input = wfcore::read_file(argv[index]);
    LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(input.data()), input.size());
  }
}
