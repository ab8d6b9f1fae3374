"""vLLM. It reports cached tokens only when started with `--enable-prompt-tokens-details`."""

from models.exchange import Reply
from worker.providers import chat
from worker.providers.base import Attempt


def call(attempt: Attempt) -> Reply:
    request = attempt.request
    fields = {"reasoning_effort": chat.effort(request)} | chat.template_switch(request)
    if request.forced_thinking is None:
        return chat.OpenChat(attempt).ask(fields)
    begun = {"role": "assistant", "content": chat.closed_thinking(request.forced_thinking)}
    fields |= {
        "messages": [*chat.messages(request), begun],
        "continue_final_message": True,
        "add_generation_prompt": False,
    }
    reply = chat.OpenChat(attempt).ask(fields)
    # The server's parser may not have seen the thinking close, and then files the answer under it.
    return reply if reply.text else reply.model_copy(update={"text": reply.reasoning, "reasoning": ""})
