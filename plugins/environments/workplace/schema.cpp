#include "schema.hpp"

#include <stdexcept>

namespace workplace {

Strings Schema::column_names() const {
  Strings names;
  for (const Column& column : columns) {
    names.push_back(column.name);
  }
  return names;
}

std::size_t Schema::index_of(std::string_view name) const {
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (columns[index].name == name) {
      return index;
    }
  }
  throw std::out_of_range("no " + noun + " has a column " + quote(name));
}

namespace schemas {
namespace {

using enum CellType;

Column optional(Column column) {
  column.may_be_empty = true;
  return column;
}

Column exact_choice(std::string name, Strings choices) {
  return {std::move(name), choice, std::move(choices), false, true};
}

} // namespace

const Schema& addresses() {
  static const Schema schema{"address", "email_addresses.csv", {{"email_address", address}}};
  return schema;
}

const Schema& emails() {
  static const Schema schema{"email",
                             "emails.csv",
                             {{"email_id", id},
                              {"inbox/outbox", choice, {"inbox", "outbox"}},
                              {"sender/recipient", address},
                              optional({"subject"}),
                              {"sent_datetime", date_time},
                              optional({"body"})}};
  return schema;
}

const Schema& events() {
  static const Schema schema{"event",
                             "calendar_events.csv",
                             {{"event_id", id},
                              {"event_name"},
                              {"participant_email", address},
                              {"event_start", date_time},
                              {"duration", count}}};
  return schema;
}

const Schema& visits() {
  static const Schema schema{
      "visit",
      "analytics_data.csv",
      {{"date_of_visit", date},
       {"visitor_id", visitor_id},
       {"page_views", count},
       {"session_duration_seconds", count},
       {"traffic_source", choice, {"direct", "referral", "search engine", "social media"}},
       {"user_engaged", flag}}};
  return schema;
}

const Schema& plots() {
  static const Schema schema{
      "plot",
      "",
      {{"time_min"},
       {"time_max"},
       {"value_to_plot",
        choice,
        {"total_visits", "session_duration_seconds", "user_engaged", "visits_direct",
         "visits_referral", "visits_search_engine", "visits_social_media"}},
       {"plot_type", choice, {"bar", "line", "scatter", "histogram"}}}};
  return schema;
}

const Schema& tasks() {
  static const Schema schema{
      "task",
      "project_tasks.csv",
      {{"task_id", id},
       {"task_name"},
       {"assigned_to_email", address},
       exact_choice("list_name", {"Backlog", "In Progress", "In Review", "Completed"}),
       {"due_date", date},
       exact_choice("board", {"Back end", "Front end", "Design"})}};
  return schema;
}

const Schema& customers() {
  static const Schema schema{
      "customer",
      "customer_relationship_manager_data.csv",
      {{"customer_id", id},
       {"assigned_to_email", address},
       {"customer_name"},
       optional({"customer_email", address}),
       optional({"customer_phone"}),
       optional({"last_contact_date", date}),
       optional({"product_interest",
                 choice,
                 {"Software", "Hardware", "Services", "Consulting", "Training"}}),
       exact_choice("status", {"Qualified", "Won", "Lost", "Lead", "Proposal"}),
       optional({"follow_up_by", date}),
       optional({"notes"})}};
  return schema;
}

std::vector<const Schema*> all() {
  return {&addresses(), &emails(), &events(), &visits(), &plots(), &tasks(), &customers()};
}

} // namespace schemas
} // namespace workplace
