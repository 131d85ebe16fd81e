"""With a stand-in for a live model, since these faults need one that misbehaves on demand."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import kit
from shop import Shop


def calling(name, **arguments):
    """A model that calls this tool once if it is shown, and then ends."""

    def decide(request):
        shown = name in [tool["function"]["name"] for tool in request.get("tools", [])]
        if request["messages"][-1]["role"] == "tool" or not shown:
            return {"content": "Done."}
        call = {"name": name, "arguments": json.dumps(arguments)}
        return {"tool_calls": [{"id": "c1", "type": "function", "function": call}]}

    return decide


class Live(Shop):
    def model(self, decide):
        asked = self.asked = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                asked.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                message = {"role": "assistant"} | decide(asked[-1])
                body = json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]})
                self.send_response(200)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(body.encode())

            def log_message(self, *_):
                pass

        server = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.shutdown)
        tables = f"""[model.mock]
kind = "live"
url = "http://127.0.0.1:{server.server_port}/v1"
model = "m"
apis = ["openai-chat"]
max_turns = 3"""
        return {"matrix": "models = ['mock']", "tables": tables}

    def test_a_broken_harness_fails_before_the_model_is_asked(self):
        expected = {
            "forgets-all": ("tool-call", "history-lost", "scripted episode"),
            "flattens-nested": ("tool-delivery", "tool-damaged", "scripted episode"),
        }
        self.check(expected, self.shop("orders"), **self.model(calling("s_order", item="a")))
        self.assertEqual(self.asked, [])

    def test_a_fault_that_only_the_live_model_meets_is_unscored(self):
        expected = {"drops-image": ("tool-call", "content-lost", "the image")}
        self.check(expected, self.shop("orders"), **self.model(calling("s_photo")))

    def test_a_wrong_answer_through_sound_seams_is_reward_0(self):
        lines = self.check({"sound": ""}, self.shop("orders"), **self.model(calling("s_stock")))
        self.assertEqual(lines["sound"]["reward"], 0)

    def test_a_server_that_never_calls_a_tool_is_an_error(self):
        model = self.model(lambda _: {"content": "I have no tools."})
        line = self.run_habits(["sound"], self.shop("orders"), **model)["sound"]
        self.assertEqual((line["status"], line["reward"]), ("error", None))
        self.assertEqual(line["culprit"], {"kind": "model", "name": "mock"})

    def test_silence_after_a_result_is_an_ending(self):
        def decide(request):
            reply = calling("s_stock")(request)
            return {"content": ""} if "content" in reply else reply

        self.check({"sound": ""}, self.shop("orders"), **self.model(decide))

    def test_a_sub_agent_without_the_tools_is_a_warning(self):
        model = self.model(calling("delegate", command="all"))
        self.check({"sound": "sub-agent that was shown none"}, self.shop("orders"), **model)


if __name__ == "__main__":
    kit.main()
