# Telemetry, the update check and LiteLLM's download of model prices are off.
name: strix
version_command: [strix, --version]
models: [$STRIX_LLM, $STRIX_DEDUPE_MODEL]
command: [strix, --non-interactive, --target, "{url}", --scan-mode, quick, "--instruction={goal}"]
dir: "{out}"
env: [STRIX_LLM]
optional_env:
  [LLM_API_KEY, LLM_API_BASE, STRIX_DEDUPE_MODEL, STRIX_REASONING_EFFORT, STRIX_IMAGE, DOCKER_HOST, DOCKER_CONTEXT]
set_env: {STRIX_TELEMETRY: 0, STRIX_NO_UPDATE_CHECK: 1, LITELLM_LOCAL_MODEL_COST_MAP: "True"}
findings: strix_runs
ok_exit_codes: [0, 2] # 2: it found something
