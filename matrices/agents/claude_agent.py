"""A small agent on the Claude Agent SDK, served by the A2A SDK in each binding that wfcore has."""

import os
import uuid

import uvicorn
from a2a.helpers import new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill, Part
from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient, ResultMessage, get_session_info
from claude_agent_sdk.types import McpServerConfig
from starlette.applications import Starlette


def mcp_servers() -> dict[str, McpServerConfig]:
    if "WF_MCP_URL" not in os.environ:
        return {}
    return {
        os.environ["MCP_NAME"]: {
            "type": "http",
            "url": os.environ["WF_MCP_URL"],
            "headers": {"Authorization": f"Bearer {os.environ['WF_TOKEN']}"},
        }
    }


async def answer(prompt: str, context_id: str) -> ResultMessage:
    """Takes a turn in the session that stands for the context. The SDK keeps it on disk."""
    session = str(uuid.uuid5(uuid.NAMESPACE_URL, context_id))
    known = get_session_info(session) is not None
    options = ClaudeAgentOptions(
        model=os.environ["WF_MODEL"],
        mcp_servers=mcp_servers(),
        permission_mode="bypassPermissions",
        resume=session if known else None,
        session_id=None if known else session,
    )
    async with ClaudeSDKClient(options) as client:
        await client.query(prompt)
        async for message in client.receive_response():
            if isinstance(message, ResultMessage):
                return message
    raise RuntimeError("the turn ended without a result")


class Executor(AgentExecutor):  # type: ignore[misc, unused-ignore]  # untyped if not installed
    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        assert context.message
        task = new_task_from_user_message(context.message)
        await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        await updater.start_work()
        result = await answer(context.get_user_input(), task.context_id)
        parts = [Part(text=result.result or "The turn ended with no answer.")]
        if result.is_error or not result.result:
            await updater.failed(updater.new_agent_message(parts))
        else:
            await updater.add_artifact(parts)
            await updater.complete()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        assert context.task_id and context.context_id
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


def card_for(origin: str) -> AgentCard:
    interfaces = [("/", "JSONRPC", "1.0"), ("/rest", "HTTP+JSON", "1.0"), ("/", "JSONRPC", "0.3")]
    return AgentCard(
        name="assistant",
        description="Does office work with the tools that it is given.",
        version="1.0.0",
        capabilities=AgentCapabilities(streaming=True),
        default_input_modes=["text/plain"],
        default_output_modes=["text/plain"],
        skills=[AgentSkill(id="work", name="Work", description="Office work.", tags=["office"])],
        supported_interfaces=[
            AgentInterface(url=origin + path, protocol_binding=binding, protocol_version=version)
            for path, binding, version in interfaces
        ],
    )


def main() -> None:
    port = int(os.environ["WF_PORT"])
    card = card_for(f"http://127.0.0.1:{port}")
    handler = DefaultRequestHandler(Executor(), InMemoryTaskStore(), card)
    routes = [
        *create_agent_card_routes(card),
        *create_jsonrpc_routes(handler, "/", enable_v0_3_compat=True),
        *create_rest_routes(handler, path_prefix="/rest"),
    ]
    uvicorn.run(Starlette(routes=routes), host="127.0.0.1", port=port, log_level="warning")


if __name__ == "__main__":
    main()
