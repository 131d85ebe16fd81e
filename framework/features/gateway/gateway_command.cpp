#include "features/gateway/gateway_command.hpp"

#include <regex>

namespace wfcore {

Command with_upstream(Command command, const std::string& url, const std::string& token) {
  // ${token} is a shell's own variable, and $${WF_TOKEN} is the text ${WF_TOKEN}.
  static const std::regex url_place(R"((^|[^$])(\{model_url\}|\$\{WF_MODEL_URL\}))");
  static const std::regex token_place(R"((^|[^$])(\{token\}|\$\{WF_TOKEN\}))");
  const auto fill = [&](std::string& text) {
    text = std::regex_replace(std::regex_replace(text, url_place, "$1" + url), token_place,
                              "$1" + token);
  };
  std::ranges::for_each(command.argv, fill);
  for (auto& [name, value] : command.env) {
    fill(value);
  }
  command.env["WF_MODEL_URL"] = url;
  command.env["WF_TOKEN"] = token;
  return command;
}

} // namespace wfcore
