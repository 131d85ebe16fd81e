"""A NeMo Gym model server that plays each row's ground truth. Runs in Gym's own environment."""

import json
from pathlib import Path

from nemo_gym.base_responses_api_model import (
    BaseResponsesAPIModelConfig,
    Body,
    SimpleResponsesAPIModel,
)
from nemo_gym.openai_utils import NeMoGymResponse, NeMoGymResponseCreateParamsNonStreaming

SOLUTIONS = {
    row["responses_create_params"]["input"][-1]["content"]: row["ground_truth"]
    for row in map(json.loads, Path("../../tasks.jsonl").read_text().splitlines())
}
DONE = {"type": "output_text", "text": "Done.", "annotations": []}


class ScriptedModel(SimpleResponsesAPIModel):  # type: ignore[misc]
    ray_enabled = False
    config: BaseResponsesAPIModelConfig

    async def responses(
        self,
        body: NeMoGymResponseCreateParamsNonStreaming = Body(),  # noqa: B008
    ) -> NeMoGymResponse:
        prompt = next(item.content for item in body.input if getattr(item, "role", "") == "user")
        results = [item.output for item in body.input if item.type == "function_call_output"]
        # The verifier replays the calls by itself, so a call that failed here would go unnoticed.
        if any("Error executing tool" in result for result in results):
            raise ValueError(f"a call failed: {results}")
        turn, calls = len(results), SOLUTIONS[prompt]
        if turn < len(calls):
            item = {"type": "function_call", "call_id": f"call_{turn}", **calls[turn]}
        else:
            item = {"type": "message", "id": "message", "role": "assistant", "content": [DONE]}
        return NeMoGymResponse(
            id=f"response_{turn}",
            created_at=0,
            model="scripted",
            object="response",
            output=[item],
            parallel_tool_calls=False,
            tool_choice="auto",
            tools=[],
        )

    async def chat_completions(self, body: object = None) -> None:
        raise NotImplementedError("Gym's simple agent speaks only the Responses API")


if __name__ == "__main__":
    ScriptedModel.run_webserver()
