/* An environment in plain C, against abi.h alone: one tool adds to a counter, which must reach 5.
 */

#include <wfcore/abi.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GOAL = 5, LARGEST_AMOUNT = 1000 };

static const wf_host* host;

static wf_status reply(const wf_call* call, wf_status status, const char* json) {
  call->reply.write(call->reply.context, (wf_bytes){json, strlen(json)});
  return status;
}

/* The host parses JSON. These callbacks pick `amount` out of {tool, arguments: {amount}}. */
typedef struct AmountReader {
  int depth;
  int at_amount;
  int64_t amount;
} AmountReader;

static void on_key(void* context, wf_bytes name) {
  AmountReader* reader = context;
  reader->at_amount = reader->depth == 2 && name.size == strlen("amount") &&
                      !memcmp(name.data, "amount", name.size);
}

static void on_integer(void* context, int64_t value) {
  AmountReader* reader = context;
  if (reader->at_amount && reader->depth == 2) {
    reader->amount = value;
  }
}

static void on_begin(void* context) {
  ++((AmountReader*)context)->depth;
}

static void on_end(void* context) {
  --((AmountReader*)context)->depth;
}

static void ignore(void* context) {
  (void)context;
}

static void ignore_boolean(void* context, int value) {
  (void)context, (void)value;
}

static void ignore_real(void* context, double value) {
  (void)context, (void)value;
}

static void ignore_string(void* context, wf_bytes value) {
  (void)context, (void)value;
}

static wf_status configure(const wf_call* call, void** self) {
  (void)call;
  *self = NULL;
  return WF_OK;
}

static wf_status describe(void* self, const wf_call* call) {
  (void)self;
  return reply(call, WF_OK, "{\"constraints\": {}}");
}

static wf_status catalog(void* self, const wf_call* call) {
  (void)self;
  return reply(
      call, WF_OK,
      "{\"server\": \"counter\","
      " \"tools\": [{\"name\": \"add\", \"description\": \"Add to the counter.\","
      "   \"input_schema\": {\"type\": \"object\", \"required\": [\"amount\"],"
      "     \"properties\": {\"amount\": {\"type\": \"integer\"}}}}],"
      " \"tasks\": [{\"id\": \"five\", \"prompt\": \"Add 2 to the counter, then 3.\","
      "   \"solution\": [{\"kind\": \"call\", \"tool\": \"add\", \"arguments\": {\"amount\": 2}},"
      "     {\"kind\": \"call\", \"tool\": \"add\", \"arguments\": {\"amount\": 3}}]}]}");
}

static wf_status open_episode(void* self, const wf_call* call, void** episode) {
  (void)self;
  *episode = calloc(1, sizeof(int64_t));
  return *episode != NULL ? WF_OK : reply(call, WF_BROKEN, "{\"message\": \"out of memory\"}");
}

static wf_status add(void* episode, const wf_call* call) {
  int64_t* total = episode;
  AmountReader found = {0};
  const wf_json_reader reader = {.struct_size = sizeof reader,
                                 .context = &found,
                                 .null = ignore,
                                 .boolean = ignore_boolean,
                                 .integer = on_integer,
                                 .real = ignore_real,
                                 .string = ignore_string,
                                 .key = on_key,
                                 .begin_array = on_begin,
                                 .begin_object = on_begin,
                                 .end = on_end};
  const wf_status status = host->read_json(call->request, &reader, call->reply);
  if (status != WF_OK) {
    return status;
  }
  if (found.amount < 1 || found.amount > LARGEST_AMOUNT) {
    /* The model's mistake is a result, not a status. */
    return reply(call, WF_OK, "{\"text\": \"amount must be from 1 to 1000\", \"is_error\": true}");
  }
  *total += found.amount;
  char json[64];
  snprintf(json, sizeof json, "{\"text\": \"The counter is at %" PRId64 ".\"}", *total);
  return reply(call, WF_OK, json);
}

static wf_status verify(void* episode, const wf_call* call) {
  const int64_t* total = episode;
  char json[64];
  snprintf(json, sizeof json, "{\"reward\": %d, \"state\": %" PRId64 "}", *total == GOAL, *total);
  return reply(call, WF_OK, json);
}

static const wf_environment_api environment = {.struct_size = sizeof environment,
                                               .catalog = catalog,
                                               .open = open_episode,
                                               .call = add,
                                               .verify = verify,
                                               .close = free};

static const wf_plugin plugin = {.struct_size = sizeof plugin,
                                 .abi_version = WF_ABI_VERSION,
                                 .name = "counter",
                                 .version = "0.1.0",
                                 .summary = "A counter, in plain C",
                                 .configure = configure,
                                 .release = ignore,
                                 .describe = describe,
                                 .environment = &environment};

const wf_plugin* wf_plugin_entry(const wf_host* lent) {
  host = lent;
  return &plugin;
}
