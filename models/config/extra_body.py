"""A model's `extra_body`: more request fields, but none that would make a reservation or a record untrue."""

import math
import re
from typing import Any

from models.frozen import Json
from models.textfile import TomlFloat

MAX_DEPTH = 20
_REFUSED = {
    "changes the model": "model models route fallbacks preset lora lora_request",
    "changes the price": """service_tier speed inference_geo background_options completion_window tools
        plugins functions mcp_servers container web_search_options search_parameters prediction modalities
        audio mode cache_control cached_content prompt_cache_options prompt_cache_retention
        context_management max_tool_calls""",
    "changes the number of replies": """n n_cmpl best_of candidate_count num_generations num_return_sequences
        use_beam_search""",
    "changes the length of replies": """max_tokens max_completion_tokens max_output_tokens max_new_tokens
        n_predict num_predict min_tokens ignore_eos stop stop_sequences stop_token_ids task_budget
        thinking_token_budget thinking_budget_tokens reasoning_budget_tokens thinking_budget""",
    "is set by --effort": "reasoning reasoning_effort effort thinking think enable_thinking thinking_config",
    "changes the prompt": """messages input prompt system instructions prefill previous_response_id
        conversation num_ctx truncate shift truncation truncate_prompt_tokens transforms""",
    "is needed to collect the reply": "stream stream_options background store",
    "would be stored; name a key with key_env": "api_key",
}
_REASONS = {name.replace("_", ""): why for why, names in _REFUSED.items() for name in names.split()}
# Tables whose keys are the user's own words, such as a schema's properties, or a price limit's `prompt`.
_FREE_FORM = (
    "response_format",
    "format",
    "json_schema",
    "guided_json",
    "structured_outputs",
    "metadata",
    "provider",
)


def _checked(value: Any, path: tuple[str, ...]) -> Any:
    if len(path) > MAX_DEPTH:
        raise ValueError(f"it is nested more than {MAX_DEPTH} deep")
    why = _REASONS.get(re.sub("[_-]", "", path[-1].lower())) if path else None
    if why and not any(table in _FREE_FORM for table in path):
        raise ValueError(f"take out {'.'.join(path)}, which {why}")
    if path in (("options",), ("output_config",), ("chat_template_kwargs",)) and not isinstance(value, dict):
        raise ValueError(f"{path[0]} must be a table, or it would replace the output cap or the effort")
    match value:
        case dict():
            return {name: _checked(each, (*path, name)) for name, each in value.items()}
        case list():
            return [_checked(each, (*path, str(place))) for place, each in enumerate(value)]
        case TomlFloat() | float():
            if math.isfinite(float(value)):
                return float(value)
        case str() | int() | None:
            return value
    raise ValueError(f"JSON cannot hold {'.'.join(path)}; put it in quotes")


def checked(fields: Json) -> Json:
    """The fields as JSON. Raises `ValueError` for one that is not allowed."""
    allowed: Json = _checked(fields, ())
    return allowed


def merged(body: Json, extra: Json) -> Json:
    """A request's body with the extra fields over it. Tables are merged, so that ours keep their fields."""
    return body | {
        name: merged(body[name], value)
        if isinstance(value, dict) and isinstance(body.get(name), dict)
        else value
        for name, value in extra.items()
    }
