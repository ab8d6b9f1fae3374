"""The limit: the same requests over kept-alive connections, with no scoring and nothing written."""

import asyncio
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

url, items, prompt, at_once, max_tokens, _ = sys.argv[1:]
server = urlsplit(url)


async def ask_in_turn(lines: Iterator[str], bills: list[int]) -> None:
    reader, writer = await asyncio.open_connection(server.hostname, server.port)
    for line in lines:
        message = {"role": "user", "content": prompt.replace("{{ question }}", json.loads(line)["question"])}
        body = json.dumps({"model": "bench", "messages": [message], "max_tokens": int(max_tokens)})
        head = f"POST /chat/completions HTTP/1.1\r\nHost: {server.netloc}\r\nContent-Length: {len(body)}"
        writer.write(f"{head}\r\n\r\n{body}".encode())
        [length] = re.findall(rb"Content-Length: (\d+)", await reader.readuntil(b"\r\n\r\n"))
        bills.append(json.loads(await reader.readexactly(int(length)))["usage"]["total_tokens"])
    writer.close()


async def main() -> None:
    lines = iter(Path(items).read_text().splitlines())
    bills: list[int] = []
    await asyncio.gather(*(ask_in_turn(lines, bills) for _ in range(int(at_once))))
    print(json.dumps({"answers": len(bills), "calls": len(bills), "tokens": sum(bills)}))


asyncio.run(main())
