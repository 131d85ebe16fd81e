"""With a small proxy of the tests' own, since each fault needs one that has it on demand."""

import json

import kit
from proxied import HERE, Proxied, free_port

DELIVERY, CALL = "tool-delivery", "tool-call"


class Blame(Proxied):
    def test_sound_habits_pass_with_the_state_of_a_direct_episode(self):
        habits = "scripted plain renames numbers-ids wraps-results adds-instructions"
        expected = dict.fromkeys([*habits.split(), "asks-twice", "checks-health", "says-stop"], "")
        expected["drops-format"] = "lost 'format' of 'day' in s_order"
        lines = self.check(expected | {"translates": "lost the token counts"})
        self.assertEqual(len({line["state_digest"] for line in lines.values()}), 1)

    def test_lost_tools(self):
        lines = self.check(
            {
                "drops-tools": (DELIVERY, "lost-tools", "left out 11 of the harness's 11 tools"),
                "drops-one-tool": (DELIVERY, "lost-tools", "11 tools: s_order"),
                "drops-tools-later": (DELIVERY, "lost-tools", "left out 11"),
                "forbids-calls": (DELIVERY, "lost-tools", "forbade calls"),
                "drops-description": (DELIVERY, "damaged-tool", "s_order without its description"),
                "flattens-schema": (DELIVERY, "damaged-tool", "'address.town'"),
                "narrows-schema": (DELIVERY, "damaged-tool", "forbids the call that is needed"),
                "adds-any-of": (DELIVERY, "invalid-request", "anyOf at its root"),
            }
        )
        evidence = self.out / lines["drops-tools"]["evidence"]
        harness_side = json.loads((evidence / "gateway-harness-side.json").read_text())
        model_side = json.loads((evidence / "gateway-model-side.json").read_text())
        self.assertEqual(len(harness_side["request"]["tools"]), 11)
        self.assertEqual(list(model_side[0]["request"]), ["model", "messages"])
        self.assertIn("key is ${WF_TOKEN}", (evidence / "service.log").read_text())

    def test_lost_calls_results_and_words(self):
        lines = self.check(
            {
                "drops-calls": (CALL, "lost-call", "0 calls where the model made 1"),
                "doubles-calls": (CALL, "lost-call", "2 calls where the model made 1"),
                "forgets-to-rename-back": (CALL, "changed-name", 'of s_order as one of "x735f'),
                "rounds-numbers": (CALL, "changed-arguments", "9007199254740993"),
                "cuts-result": (CALL, "lost-result", "the result of s_log"),
                "swaps-results": (CALL, "lost-result", "the result of s_order"),
                "trims-history": (CALL, "changed-history", "1 call where the harness's had 2"),
                "changes-old-call": (CALL, "changed-history", "the earlier call of s_order"),
                "renames-only-tools": (CALL, "changed-history", "as one of s_order"),
                "masks-prompt": ("model", "lost-prompt", "the task's prompt"),
                "drops-answer": ("model", "lost-answer", 'the model said "Done."'),
                "caches-by-prompt": ("model", "stale-answer", "s_order"),
            }
        )
        self.assertEqual(lines["rounds-numbers"]["calls"], [])

    def test_a_lost_image(self):
        expected = {"plain": "", "drops-image": ("model", "lost-prompt", "attachment (image/png)")}
        self.check(expected, task="blocks")

    def test_the_same_losses_in_a_harness_stay_its_own(self):
        expected = {
            "drops-description": "tool-damaged",
            "withdraws-one": "tools-withdrawn",
            "adds-root-any-of": "tools-refused",
            "mangles-arguments": "arguments-changed",
            "negates-number": "result-lost",
            "drops-last-result": "history-refused",
            "drops-prompt": "prompt-dropped",
            "compacts": None,
            "asks-for-titles": None,
            "renumbers-ids": None,
        }
        self.write_matrix(["numbers-ids"], expected)
        lines = self.run_matrix("--jobs", "4")
        self.assertEqual({line["harness"]: line["code"] for line in lines}, expected)
        self.assertEqual({line["culprit"]["kind"] for line in lines if line["code"]}, {"harness"})

    def test_a_harness_that_only_the_gateway_breaks(self):
        expected = {"plain": "", "says-stop": (CALL, "breaks-harness", "passes without gateway")}
        self.check(expected, harnesses=["heeds-stop"])

    def test_streams_and_signatures_of_real_harnesses(self):
        expected = {
            "plain": "",
            "drops-signature": (CALL, "lost-signature", "the harness sent back as it got it"),
            "drops-instructions": ("model", "lost-instructions", "left out text of system"),
        }
        self.check(expected, harnesses=["claude-code"], task="slow")
        expected = {
            "plain": "",
            "drops-reasoning": (CALL, "lost-signature", "gave the harness no signature"),
            "flattens-namespace": (CALL, "changed-name", "mcp__"),
        }
        self.check(expected, harnesses=["codex"], task="slow")

    def test_the_models_errors(self):
        outage = "fail_status = 503\nfail_after = 1\nfail_times = 1"
        expected = {"retries": "", "hides-errors": ("model", "hid-error", "error 503 into")}
        self.check(expected, model=outage)
        self.write_matrix(["plain"], model=outage)
        (line,) = self.run_matrix()
        self.assertEqual((line["code"], line["culprit"]["kind"]), ("model-error", "model"))

    def test_an_api_that_the_model_does_not_speak(self):
        expected = {
            "translates": "token counts",
            "plain": ("model", "wrong-api", "the model in openai-chat"),
        }
        self.check(expected, model="upstream_apis = ['anthropic-messages']")

    def test_a_live_model_that_gets_no_tools_is_not_scored(self):
        expected = {
            "keeps-all": (None, 0),
            "drops-all": ("model-makes-no-calls", None),
            "drops-prefixed": ("model-loses-tools", None),
        }
        port = free_port()
        more = f"""[service.lazy]
argv = ["/usr/bin/python3", "-B", "{HERE}/lazy_model.py", "{port}"]
ready_port = {port}
"""
        for name in expected:
            more += f"""[model.{name}]
kind = "live"
url = "http://127.0.0.1:{port}/v1"
model = "{name}"
apis = ["openai-chat"]
"""
        self.write_matrix(["plain"], more=more)
        self.edit_matrix("['plain']", str(list(expected)))
        lines = self.run_matrix()
        self.assertEqual({one["model"]: (one["code"], one["reward"]) for one in lines}, expected)


if __name__ == "__main__":
    kit.main()
