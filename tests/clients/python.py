"""Lists and calls every tool and reads every resource with the Python SDK, with and without a handshake."""

import asyncio
import json
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters, stdio_client

CALLS = json.loads(Path(__file__).with_name("calls.json").read_text())


async def check(mode: str) -> None:
    server = StdioServerParameters(command=sys.argv[1], args=sys.argv[2:])
    async with Client(stdio_client(server), mode=mode) as client:
        assert [tool.name for tool in (await client.list_tools()).tools] == list(CALLS["tools"])
        for name, call in CALLS["tools"].items():
            text = (await client.call_tool(name, call["arguments"])).content[0].text
            assert call["has"] in text, text

        resources = (await client.list_resources()).resources
        assert [str(resource.uri) for resource in resources] == list(CALLS["resources"])
        for uri, part in CALLS["resources"].items():
            text = (await client.read_resource(uri)).contents[0].text
            assert part in text, text
        print(f"Python SDK on {client.protocol_version}: ok")


asyncio.run(check("legacy"))
asyncio.run(check("auto"))
