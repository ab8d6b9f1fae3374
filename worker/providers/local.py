"""What vLLM and llama.cpp share: the thinking switch, and the continued turn that budget forcing needs."""

from models.exchange import OFF, SERVER_DEFAULT, Reply
from models.frozen import Json
from worker.providers import chat


class LocalChat(chat.OpenChat):
    def reply(self) -> Reply:
        reply = super().reply()
        if self.attempt.request.forced_thinking is not None and not reply.text:
            # The server's parser did not see the thinking close, and filed the answer under it.
            return reply.model_copy(update={"text": reply.reasoning, "reasoning": ""})
        return reply

    def ask(self, fields: Json) -> Reply:
        request = self.attempt.request
        if request.effort != SERVER_DEFAULT:
            switch = {"enable_thinking": request.effort != OFF, "reasoning_effort": chat.effort(request)}
            fields = {"chat_template_kwargs": switch} | fields
        if request.forced_thinking is not None:
            begun = f"{chat.THINK}\n{request.forced_thinking.strip()}\n{chat.END_THINK}\n\n"
            fields = fields | {
                "messages": [*chat.messages(request), {"role": "assistant", "content": begun}],
                "continue_final_message": True,
                "add_generation_prompt": False,
            }
        return super().ask(fields)
