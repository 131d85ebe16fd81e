#include "endpoints/model/gateway/passage.hpp"

namespace wfcore {
namespace {

json::value parsed_or_text(const std::string& body) {
  return try_parse_json(body).value_or(json::value(body));
}

json::object line_of(const Passage& passage) {
  json::array upstream;
  for (const Passage::Attempt& attempt : passage.attempts) {
    const auto* failure = std::get_if<ModelFailure>(&attempt.answer);
    upstream.push_back(json::object{{"api", attempt.asked.api},
                                    {"tools", attempt.asked.request.tools.size()},
                                    {"status", failure != nullptr ? failure->status : 200}});
  }
  return {{"api", passage.api.id},
          {"tools", passage.request.tools.size()},
          {"marked", passage.marked},
          {"status", passage.answer.status},
          {"seconds", seconds_since(passage.sent_at)},
          {"upstream", std::move(upstream)}};
}

} // namespace

void PassageLog::add(const Passage& passage, bool in_full) {
  constexpr std::size_t most_lines = 1000;
  if (in_full || lines_.empty()) {
    api_ = passage.api.id;
    body_ = passage.body;
    answer_ = passage.answer;
    attempts_ = passage.attempts;
  }
  if (lines_.size() < most_lines) {
    lines_.emplace_back(line_of(passage));
  }
}

std::map<std::string, json::value> PassageLog::files(const std::string& gateway) const {
  std::map<std::string, json::value> all;
  all["gateway.json"] = json::object{{"gateway", gateway}, {"requests", lines_}};
  if (lines_.empty()) {
    return all;
  }
  all["gateway-harness-side.json"] = json::object{
      {"api", api_},
      {"request", parsed_or_text(body_)},
      {"status", answer_.status},
      {"answer", answer_.streams ? to_json(answer_.pieces) : parsed_or_text(answer_.body())}};
  json::array& model_side = all["gateway-model-side.json"].emplace_array();
  for (const Passage::Attempt& attempt : attempts_) {
    model_side.push_back(json::object{{"api", attempt.asked.api},
                                      {"request", parsed_or_text(attempt.asked.body)},
                                      {"answer", to_json(attempt.answer)}});
  }
  return all;
}

} // namespace wfcore
