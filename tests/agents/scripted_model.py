"""Runs an agent's program against a model that follows a script, on this machine's loopback.

    python scripted_model.py SCRIPT.json REQUESTS.json PROGRAM ARGUMENT...

A step of the script is a text to say, or a tool's name and input. The model speaks as much of
Anthropic's, OpenAI's and Google's streaming protocols as one tool call or one text needs. It
listens on a fixed port, so run it in a network namespace of its own.

The script has a list of steps for each prompt, so that a subagent follows its own. A request
belongs to the first prompt that it holds, and is saved under it.
"""

import itertools
import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


def anthropic(step, number):
    if isinstance(step, str):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    else:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": step[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step[1])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted"}
    end = {"stop_reason": "end_turn" if isinstance(step, str) else "tool_use"}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": end, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(step, number):
    if isinstance(step, str):
        content = [{"type": "output_text", "text": step}]
        item = {"type": "message", "role": "assistant", "content": content}
    else:
        namespace, _, name = step[0].rpartition("/")
        item = {"call_id": f"call_{number}", "name": name, "namespace": namespace or None}
        if isinstance(step[1], str):
            item |= {"type": "custom_tool_call", "input": step[1]}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(step[1])}
    response = {"id": f"resp_{number}"}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def chat(step, number):
    if isinstance(step, str):
        delta, end = {"content": step}, "stop"
    else:
        function = {"name": step[0], "arguments": json.dumps(step[1])}
        call = {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
        delta, end = {"tool_calls": [call]}, "tool_calls"
    chunk = {"id": f"chat_{number}", "object": "chat.completion.chunk", "model": "scripted"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return [
        {**chunk, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
        {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": end}], "usage": usage},
    ]


def google(step, _):
    if isinstance(step, str):
        part = {"text": step}
    else:
        part = {"functionCall": {"name": step[0], "args": step[1]}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": {"totalTokenCount": 1}}]


class Model(BaseHTTPRequestHandler):
    script, requests, numbers = {}, {}, itertools.count(1)
    routes = {
        "/v1/messages": anthropic,
        "/responses": openai,
        "/chat/completions": chat,
        ":streamGenerateContent": google,
    }

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        speak = next((speak for end, speak in self.routes.items() if path.endswith(end)), None)
        if speak is None:
            self.send_error(404)
            return
        request, step = json.loads(body), "Nothing."
        if request.get("tools"):  # Other requests ask for a title or the like.
            prompt = next(prompt for prompt in self.script if prompt.encode() in body)
            self.requests.setdefault(prompt, []).append(request)
            step = self.script[prompt].pop(0) if self.script[prompt] else step
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in speak(step, next(self.numbers)):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())


if __name__ == "__main__":
    script, requests, *argv = sys.argv[1:]
    Model.script = json.loads(Path(script).read_text())
    server = ThreadingHTTPServer(("127.0.0.1", 8080), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        sys.exit(subprocess.call(argv, stdin=subprocess.DEVNULL, timeout=180))
    finally:
        Path(requests).write_text(json.dumps(Model.requests))
