"""Stand-ins for llama-server, vLLM and Ollama that describe their model. A token is a word."""

from producer.run_options import Endpoint
from tests.support.wire_formats import chunk

CONTEXT, SLOTS = 12_288, 3
FILE = "/models/Smol-Q4_0.gguf"


def switched(settings):
    """The end of a prompt, by a template with a switch for thinking."""
    return "<assistant>" if settings.get("enable_thinking", True) else "<assistant><think></think>"


def answers(api, template=switched):
    """By path, the answer or the function from a request's body to it."""

    def prompt(body):
        return template(body.get("chat_template_kwargs", {}))

    if api == "llama.cpp":
        sampling = {"temperature": 0.8, "top_k": 40, "top_p": 0.949999988079071, "repeat_penalty": 1.0}
        return {
            "/v1/models": {"data": [{"id": FILE, "owned_by": "llamacpp"}]},
            "/props": {
                "total_slots": SLOTS,
                "default_generation_settings": {"n_ctx": CONTEXT, "params": sampling},
            },
            "/apply-template": lambda body: {"prompt": prompt(body)},
            "/tokenize": lambda body: {"tokens": body["content"].split()},
        }
    if api == "vllm":
        return {
            "/v1/models": {"data": [{"id": "Smol-Q4_0", "owned_by": "vllm", "max_model_len": CONTEXT}]},
            "/tokenize": lambda body: {"tokens": (body.get("prompt") or prompt(body)).split(" ")},
            "/detokenize": lambda body: {"prompt": " ".join(body["tokens"])},
        }
    return {
        "/api/tags": {"models": [{"name": "Smol-Q4_0:latest"}]},
        "/api/show": {
            "modelfile": "FROM /blobs/sha256-1",
            "parameters": 'stop     "a b"\ntop_k    40',
            "model_info": {"general.architecture": "smol", "smol.context_length": CONTEXT},
            "capabilities": ["completion", "thinking"],
        },
    }


def local_server(wire, api, template=switched):
    """A server whose `answers` a test may change. An answer that is a list is streamed."""
    server = wire(api)
    server.answers, server.endpoint = answers(api, template), Endpoint(api=api, base_url=server.url)
    usual = server.respond

    def respond(handler):
        if (answer := server.answers.get(handler.path.partition("?")[0])) is None:
            return usual(handler)
        try:
            answer = answer(handler.seen.body) if callable(answer) else answer
        except KeyError:
            return handler.whole(500, {"error": {"message": "The template raised."}})
        return handler.stream(answer) if isinstance(answer, list) else handler.whole(200, answer)

    server.respond = respond
    return server


def streamed(text, finish="stop", prompt=50):
    """A reply with its thinking inline, and no count of reasoning tokens."""
    usage = {"prompt_tokens": prompt, "completion_tokens": len(text.split())}
    return [chunk(text, finish, usage=usage), "[DONE]"]
