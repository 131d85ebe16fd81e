#include "run/records/task_finder.hpp"

#include "base/text.hpp"
#include "judge/text_search.hpp"

namespace wfcore {
namespace {

template <class Map>
void add_all(std::vector<std::size_t>& found, const Map& map, const typename Map::key_type& key) {
  for (auto [entry, end] = map.equal_range(key); entry != end; ++entry) {
    found.push_back(entry->second);
  }
}

/// Keeps those that score highest, in their order.
template <class Score>
void keep_best(std::vector<std::size_t>& found, const Score& score) {
  std::map<std::size_t, std::set<std::size_t>> by_score;
  for (const std::size_t index : found) {
    by_score[score(index)].insert(index);
  }
  if (!by_score.empty()) {
    found.assign(by_score.rbegin()->second.begin(), by_score.rbegin()->second.end());
  }
}

} // namespace

std::string user_text_of(const Task& task) {
  return std::string(trim(text_at(task.given, "prompt")));
}

void TaskFinder::add(const Task& task, std::size_t row) {
  const std::size_t index = entries_.size();
  const Entry& entry = entries_.emplace_back(Entry{&task, user_text_of(task)});
  by_text_.emplace(entry.user_text, index);
  by_text_.emplace(trim(task.prompt), index);
  by_id_.emplace(task.id, index);
  by_row_.emplace(row, index);
}

std::vector<std::size_t> TaskFinder::in_texts(const std::vector<std::string_view>& texts) const {
  std::vector<std::size_t> found;
  for (const std::string_view text : texts) {
    add_all(found, by_text_, std::string(trim(text)));
  }
  for (const bool may_be_escaped : {false, true}) {
    const bool searches = found.empty();
    for (std::size_t index = 0; searches && index < entries_.size(); ++index) {
      const std::string& wanted = entries_[index].user_text;
      if (!wanted.empty() && std::ranges::any_of(texts, [&](std::string_view text) {
            return (may_be_escaped || contains(text, wanted)) && carries_text(text, wanted);
          })) {
        found.push_back(index);
      }
    }
  }
  // One task's prompt may be a part of another's.
  keep_best(found, [this](std::size_t index) { return entries_[index].user_text.size(); });
  return found;
}

std::vector<std::size_t> TaskFinder::find(const Record& record) const {
  std::vector<std::size_t> named;
  add_all(named, by_id_, record.task);
  if (record.row) {
    add_all(named, by_row_, *record.row);
  }
  const std::string_view prompt = trim(record.prompt);
  std::erase_if(named, [&](std::size_t index) {
    const Entry& entry = entries_[index];
    return !contains(entry.task->prompt, prompt) && !carries_text(prompt, entry.user_text);
  });
  return !named.empty() || prompt.empty() ? named : in_texts({prompt});
}

std::vector<std::size_t> TaskFinder::find(const ModelRequest& request) const {
  std::vector<std::string_view> texts;
  for (const Message& message : request.messages) {
    if (message.role == Role::user) {
      texts.push_back(message.text);
    }
  }
  std::vector<std::size_t> found = in_texts(texts);
  if (found.size() < 2) {
    return found;
  }
  // Tasks with one prompt may differ in what comes before it.
  keep_best(found, [&](std::size_t index) {
    const Task& task = *entries_[index].task;
    const auto carried_size = [&](const std::string& text) {
      const auto carries = [&](const Message& message) { return carries_text(message.text, text); };
      return std::ranges::any_of(request.messages, carries) ? text.size() : 0;
    };
    std::size_t size = carried_size(text_at(task.given, "system"));
    for (const json::value& earlier : array_at(task.given, "history")) {
      size += carried_size(text_at(earlier, "text"));
    }
    return size;
  });
  return found;
}

} // namespace wfcore
