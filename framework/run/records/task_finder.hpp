#pragma once

// Another stack has ids of its own, and wraps prompts. This tells which task it means. Pure.

#include "domain/catalog.hpp"
#include "domain/conversation.hpp"
#include "domain/record.hpp"

#include <unordered_map>

namespace wfcore {

/// What the user says in a task, without the system message, which a stack may send apart.
std::string user_text_of(const Task& task);

class TaskFinder {
public:
  /// `task` must outlive it, and is known by the order in which it was added. `row` is its place
  /// among all of its environment's tasks.
  void add(const Task& task, std::size_t row);

  const Task& task(std::size_t number) const { return *entries_.at(number).task; }

  /// The tasks that fit best, which is several if they have one prompt.
  std::vector<std::size_t> find(const Record& record) const;
  std::vector<std::size_t> find(const ModelRequest& request) const;

private:
  struct Entry {
    const Task* task;
    std::string user_text;
  };

  std::vector<std::size_t> in_texts(const std::vector<std::string_view>& texts) const;

  std::vector<Entry> entries_;
  std::unordered_multimap<std::string, std::size_t> by_text_; ///< With and without the system's.
  std::unordered_multimap<std::string, std::size_t> by_id_;
  std::unordered_multimap<std::size_t, std::size_t> by_row_;
};

} // namespace wfcore
