"""gym_model_server.py PORT: runs nemo-gym's own vllm_model server, with wfcore as its vLLM.

The two variables are how `gym` starts a server. Going without `gym` saves its head server and Ray.
"""

import json
import os
import runpy
import sys

address = {"host": "127.0.0.1", "port": int(sys.argv.pop())}
server = address | {
    "entrypoint": "app.py",
    "base_url": os.environ["WF_MODEL_URL"],
    "api_key": os.environ["WF_TOKEN"],
    "model": "my-model",
    "return_token_id_information": False,
    "uses_reasoning_parser": True,
}
config = {
    "dry_run": False,
    "head_server": address,  # required, but never called
    "policy_model": {"responses_api_models": {"vllm_model": server}},
}
os.environ["NEMO_GYM_CONFIG_DICT"] = json.dumps(config)
os.environ["NEMO_GYM_CONFIG_PATH"] = "policy_model"
os.environ["NEMO_GYM_OTEL_ENABLED"] = "0"
os.environ["WANDB_MODE"] = "disabled"
os.environ["WANDB_ERROR_REPORTING"] = "false"
runpy.run_module("responses_api_models.vllm_model.app", run_name="__main__")
