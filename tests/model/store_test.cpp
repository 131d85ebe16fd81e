#include "endpoints/model/response_store.hpp"
#include "model/wire.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {

void store_answer(ResponseStore& store, const std::string& id, const std::string& text,
                  bool stores = true) {
  json::object body{{"input", "asked"}, {"store", stores}};
  store.expand(body);
  if (const AnswerKeeper keep = store.keeper_for(body)) {
    json::object answer{{"id", id}};
    answer["output"].emplace_array().push_back(
        json::object{{"id", "item_" + id}, {"role", "assistant"}, {"content", text}});
    keep(answer);
  }
}

ModelRequest request_after(const ResponseStore& store, const std::string& id) {
  json::object body{{"model", "m"}, {"input", "more"}, {"previous_response_id", id}};
  store.expand(body);
  return api_named("openai-responses").decode(body);
}

} // namespace

TEST_CASE("the store gives the whole history, unless it was told not to keep it") {
  ResponseStore store;
  store_answer(store, "a", "said");
  CHECK(transcript(request_after(store, "a")) ==
        Strings{"user: asked", "assistant: said", "user: more"});
  CHECK(request_after(store, "a").breaches.empty());
  store_answer(store, "b", "said", false);
  CHECK(refusal_of(request_after(store, "b")).value().code == "previous_response_not_found");
}

TEST_CASE("the store forgets its oldest entries, and references cannot multiply a large one") {
  ResponseStore store;
  const std::string large(ResponseStore::max_bytes / 8, 'x');
  for (const char* id : {"a", "b", "c", "d", "e"}) {
    store_answer(store, id, large);
  }
  CHECK(refusal_of(request_after(store, "a")));
  CHECK_FALSE(refusal_of(request_after(store, "e")));
  json::object body{{"input", json::array(3, parse_json(R"({"id": "item_e"})"))}};
  CHECK_CONTAINS(error_of([&] { store.expand(body); }).what(), "larger than a request may be");
}
