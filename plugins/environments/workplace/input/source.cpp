#include "input/source.hpp"

#include <map>

namespace workplace {

Source builtin_source(const std::string& name) {
  static const std::map<std::string_view, std::string_view> files{
#include "builtin_files.inc"
  };
  return {"built-in " + name, std::string(files.at(name))};
}

} // namespace workplace
