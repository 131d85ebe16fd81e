#include "matrix/schema.hpp"

#include "model/api.hpp"
#include "support/seam.hpp"
#include "support/text.hpp"

#include <wfcore/spelling.hpp>

#include <fmt/core.h>

namespace wfcore {
namespace {

constexpr const char* table_schemas = R"({
  "matrix": {
    "providers": {"type": "names", "required": true},
    "harnesses": {"type": "names", "required": true},
    "environments": {"type": "names", "required": true},
    "exposures": {"type": "names"},
    "models": {"type": "names", "default": ["scripted"]},
    "checks": {"type": "strings"}
  },
  "family": {
    "providers": {"type": "names"},
    "harnesses": {"type": "names"},
    "environments": {"type": "names"},
    "exposures": {"type": "names"},
    "models": {"type": "names"},
    "tasks": {"type": "ids"},
    "checks": {"type": "strings"}
  },
  "run": {
    "timeout_seconds": {"type": "integer", "min": 1, "max": 86400, "default": 120},
    "exit_grace_seconds": {"type": "integer", "min": 1, "max": 86400, "default": 10},
    "retries": {"type": "integer", "min": 0, "max": 100, "default": 0},
    "evidence": {"type": "string", "one_of": ["failures", "all"], "default": "failures"}
  },
  "model": {
    "kind": {"type": "string", "one_of": ["scripted", "replay", "live"], "default": "scripted"},
    "file": {"type": "path"},
    "url": {"type": "string"},
    "model": {"type": "string"},
    "apis": {"type": "strings",
             "one_of": ["anthropic-messages", "openai-responses", "openai-chat", "gemini"]},
    "key_env": {"type": "string"},
    "repeats": {"type": "integer", "min": 1, "max": 1000},
    "min_reward": {"type": "number"},
    "max_turns": {"type": "integer", "min": 1, "max": 10000},
    "optional": {"type": "boolean"},
    "fail_status": {"type": "integer", "min": 400, "max": 599},
    "fail_after": {"type": "integer", "min": 0},
    "fail_times": {"type": "integer", "min": 1}
  },
  "exclude": {
    "provider": {"type": "string"},
    "harness": {"type": "string"},
    "environment": {"type": "string"},
    "exposure": {"type": "string"},
    "model": {"type": "string"},
    "task": {"type": "id"},
    "reason": {"type": "string"}
  }
})";

constexpr const char* shared_core_keys = R"({
  "plugin": {"type": "string"},
  "optional": {"type": "boolean"},
  "owner": {"type": "string"},
  "constraints": {"type": "any-table"}
})";

constexpr const char* provider_core_keys = R"({
  "memory_mb": {"type": "integer", "min": 1},
  "max_processes": {"type": "integer", "min": 1}
})";

constexpr const char* harness_core_keys = R"({
  "context": {"type": "path"}
})";

constexpr const char* environment_core_keys = R"({
  "tasks": {"type": "ids"},
  "mcp_page_size": {"type": "integer", "min": 1},
  "mcp_initialize_delay_ms": {"type": "integer", "min": 0, "max": 600000}
})";

constexpr const char* constraint_schemas = R"({
  "provider": {
    "name_max_length": {"type": "integer", "min": 1},
    "name_pattern": {"type": "string"},
    "max_argument_bytes": {"type": "integer", "min": 1},
    "max_input_bytes": {"type": "integer", "min": 1},
    "max_concurrent": {"type": "integer", "min": 1},
    "line_breaks": {"type": "strings", "one_of": ["arguments", "variables"],
                    "default": ["arguments", "variables"]},
    "features": {"type": "strings", "default": []}
  },
  "harness": {
    "mcp": {"type": "strings", "one_of": ["http", "sse", "stdio"], "default": []},
    "model_apis": {"type": "strings", "default": ["openai-chat"]},
    "tool_prefix": {"type": "string"},
    "tool_separator": {"type": "string"},
    "tool_namespace": {"type": "boolean"},
    "tool_name_punctuation": {"type": "string"},
    "tool_name_replacement": {"type": "string"},
    "tool_name_max_length": {"type": "integer", "min": 1},
    "tool_name_overflow": {"type": "string", "one_of": ["refused", "cut", "middle-cut", "hashed"]},
    "max_result_bytes": {"type": "integer", "min": 1},
    "max_shell_output_bytes": {"type": "integer", "min": 1},
    "max_repeated_calls": {"type": "integer", "min": 1},
    "max_prompt_bytes": {"type": "integer", "min": 1},
    "skills_dir": {"type": "string"},
    "instructions_file": {"type": "string"},
    "shortcomings": {"type": "table"},
    "features": {"type": "strings", "default": []},
    "needs": {"type": "strings", "default": []}
  },
  "environment": {
    "exposures": {"type": "strings", "one_of": ["tools", "cli", "api_search", "shell"]},
    "needs": {"type": "strings", "default": []},
    "evaluator_names": {"type": "strings"},
    "shown_names": {"type": "boolean"}
  }
})";

bool is_id(const json::value& value) {
  return value.is_string() || value.is_int64();
}

template <class Test>
bool is_list_of(const json::value& value, const Test& test) {
  return value.is_array() && std::all_of(value.get_array().begin(), value.get_array().end(), test);
}

/// What the type asks for, if `value` is not of it.
std::optional<std::string_view> wanted_type(std::string_view type, const json::value& value) {
  const auto unless = [](bool fits, std::string_view wanted) {
    return fits ? std::nullopt : std::optional(wanted);
  };
  const bool strings = is_list_of(value, [](const json::value& item) { return item.is_string(); });
  if (type == "integer") {
    return unless(value.is_int64(), "a whole number");
  }
  if (type == "number") {
    return unless(value.is_number(), "a number");
  }
  if (type == "boolean") {
    return unless(value.is_bool(), "true or false");
  }
  if (type == "strings") {
    return unless(strings, "a list of strings");
  }
  if (type == "names") {
    return unless((strings && !value.get_array().empty()) || value == "*",
                  R"(a list of at least one name, or "*")");
  }
  if (type == "ids") {
    return unless((is_list_of(value, is_id) && !value.get_array().empty()) || value == "all",
                  R"(a list of at least one task id, or "all")");
  }
  if (type == "table") {
    return unless(value.is_object() &&
                      std::all_of(value.get_object().begin(), value.get_object().end(),
                                  [](const auto& member) { return member.value().is_string(); }),
                  "a table of strings");
  }
  if (type == "any-table") {
    return unless(value.is_object(), "a table");
  }
  return unless(type == "id" ? is_id(value) : value.is_string(), "a string");
}

} // namespace

std::optional<std::string> misfit(const json::value& key_schema, const json::value& value) {
  if (const auto wanted = wanted_type(text_at(key_schema, "type"), value)) {
    return fmt::format("must be {}, not {}", *wanted, excerpt(dump(value), 60));
  }
  if (value.is_int64()) {
    if (const auto least = integer_at(key_schema, "min"); least && value.get_int64() < *least) {
      return fmt::format("must be at least {}, not {}", *least, value.get_int64());
    }
    if (const auto most = integer_at(key_schema, "max"); most && value.get_int64() > *most) {
      return fmt::format("must be at most {}, not {}", *most, value.get_int64());
    }
  }
  const Strings allowed = strings_at(key_schema, "one_of");
  const json::array items = value.is_array() ? value.get_array() : json::array(1, value);
  for (const json::value& item : items) {
    if (!allowed.empty() && !has(allowed, item.as_string())) {
      return fmt::format("takes {}, not '{}'{}", join(allowed), excerpt(item.get_string(), 60),
                         wf::did_you_mean(item.get_string(), allowed));
    }
  }
  return std::nullopt;
}

json::object with_defaults(const json::object& schema, json::object values) {
  for (const auto& key : schema) {
    if (const json::value& fallback = field(key.value(), "default"); !fallback.is_null()) {
      values.emplace(key.key(), fallback);
    }
  }
  return values;
}

Strings keys_of(const json::object& object) {
  Strings keys;
  for (const auto& member : object) {
    keys.emplace_back(member.key());
  }
  return keys;
}

const json::object& constraint_schema(Kind kind) {
  static const json::value schemas = [] {
    json::value parsed = parse_json(constraint_schemas);
    json::array& apis = parsed.at("harness").at("model_apis").as_object()["one_of"].emplace_array();
    for (const ModelApi& api : model_apis()) {
      apis.emplace_back(api.id);
    }
    return parsed;
  }();
  return object_at(schemas, name_of(kind));
}

const json::object& core_key_schema(Kind kind) {
  const auto with_shared = [](const char* own) {
    json::object keys = parse_json(own).as_object();
    const json::object shared = parse_json(shared_core_keys).as_object();
    keys.insert(shared.begin(), shared.end());
    return keys;
  };
  static const std::array by_kind{with_shared(provider_core_keys), with_shared(harness_core_keys),
                                  with_shared(environment_core_keys)};
  return by_kind.at(static_cast<std::size_t>(kind));
}

const json::object& table_schema(std::string_view table) {
  static const json::value schemas = [] {
    json::object parsed = parse_json(table_schemas).as_object();
    json::object expect_fail = parsed["exclude"].as_object();
    expect_fail["seam"] = {
        {"type", "string"}, {"required", true}, {"one_of", to_json(seam_names())}};
    parsed["expect_fail"] = std::move(expect_fail);
    return parsed;
  }();
  return object_at(schemas, table);
}

} // namespace wfcore
