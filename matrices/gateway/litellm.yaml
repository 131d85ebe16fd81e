# Your production settings, with wfcore as the upstream.
model_list:
  - model_name: my-model
    litellm_params:
      model: hosted_vllm/my-model
      api_base: os.environ/WF_MODEL_URL
      api_key: os.environ/WF_TOKEN
      use_chat_completions_api: true
      drop_params: true
general_settings:
  master_key: os.environ/WF_TOKEN
