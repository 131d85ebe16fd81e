"""The calls that are under way: waiting for async methods, cancelling them, and saying where."""

import os
import sys
import threading
from collections.abc import Awaitable, Iterable
from types import FrameType
from typing import TYPE_CHECKING, Any, TypeVar, cast

from .errors import Broken
from .host import interrupted, log
from .plugin import Answer

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop, Task

T = TypeVar("T")

# Cut short, these could leave a sandbox behind.
NEVER_CANCELLED = {"create", "destroy", "list", "close", "release"}
OWN_FOLDER = os.path.dirname(__file__) + os.sep
STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep


class Call:
    def __init__(self, method: str) -> None:
        self.method = method
        self.task: Task[Any] | None = None


under_way: dict[int, Call] = {}  # by thread
went_wrong = threading.Event()  # A call was cut short, or raised what it did not mean to.
loop_lock = threading.Lock()
loop: "AbstractEventLoop | None" = None


def shared_loop() -> "AbstractEventLoop":
    """Made on first use, because importing asyncio doubles the time to start."""
    global loop
    with loop_lock:
        if loop is None:
            import asyncio

            loop = asyncio.new_event_loop()
            threading.Thread(target=loop.run_forever, name="wfcore-loop", daemon=True).start()
        return loop


def wait(answer: Answer[T]) -> T:
    """The value of a method, whether it is plain or async."""
    if not isinstance(answer, Awaitable):
        return answer
    import asyncio

    call = under_way[threading.get_ident()]

    async def settled() -> tuple[Any, BaseException | None]:
        call.task = asyncio.current_task()
        try:
            return await answer, None
        except asyncio.CancelledError as error:
            return None, Broken("it was interrupted") if interrupted.is_set() else error
        except BaseException as error:  # SystemExit would stop the loop.
            return None, error
        finally:
            call.task = None

    value, failure = asyncio.run_coroutine_threadsafe(settled(), shared_loop()).result()
    if failure is not None:
        raise failure
    return cast(T, value)


def place_among(frames: Iterable[tuple[FrameType, int]]) -> str:
    """As FILE:LINE, the innermost frame that is the plugin's own, or else a library's."""
    own = borrowed = ""
    for frame, line in frames:
        file = frame.f_code.co_filename
        if "-packages" + os.sep in file:
            borrowed = f"{file}:{line}"
        elif not file.startswith(("<", OWN_FOLDER, STANDARD_LIBRARY)):
            own = f"{file}:{line}"
    return own or borrowed


def frames_of(thread: int, call: Call) -> list[tuple[FrameType, int]]:
    """Outermost first."""
    frames: list[tuple[FrameType, int]] = []
    awaited: Any = call.task.get_coro() if call.task else None
    while frame := getattr(awaited, "cr_frame", None):
        frames.append((frame, frame.f_lineno))
        awaited = awaited.cr_await
    frame = None if frames else sys._current_frames().get(thread)
    while frame is not None and frame.f_back is not None:  # The last is what started Python.
        frames.insert(0, (frame, frame.f_lineno))
        frame = frame.f_back
    return frames


def cancel_all() -> None:
    """wfcore also interrupts a plugin that hangs, and these lines are then its last words."""
    interrupted.set()
    for thread, call in list(under_way.items()):
        went_wrong.set()
        if place := place_among(frames_of(thread, call)):
            log(f"{call.method} is waiting at {place}")
        task = call.task
        if task is not None and call.method not in NEVER_CANCELLED:
            task.get_loop().call_soon_threadsafe(task.cancel)
