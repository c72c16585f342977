"""A headline service. With the `service` extra:

    uvicorn --app-dir examples service:app
    curl localhost:8000/headline --json '{"text": "Oil prices rose sharply after a storm."}'

SBA_MODEL names a bundle in place of the built-in model, and SBA_DEVICE a device.
"""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from sba_runtime import BusyError, InputError, OptionError, Summarizer

MAX_BODY_BYTES = 1_000_000

# Loaded on import, so that the workers of `gunicorn --preload` share it. A call that is accepted
# waits for at most 256 others, which is about half a second on one core.
summarizer = Summarizer(
    os.environ.get("SBA_MODEL"), os.environ.get("SBA_DEVICE", "auto"), max_waiting=256
)


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    with summarizer:
        yield


app = FastAPI(title="Headlines", lifespan=lifespan)
app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY_BYTES)


class Story(BaseModel):
    text: str
    max_words: int | None = None
    max_chars: int | None = None


class Answer(BaseModel):
    headline: str
    fallback: bool
    truncated: bool


@app.post("/headline")
async def headline(story: Story) -> Answer:
    found = await summarizer.asummarize(
        story.text, max_words=story.max_words, max_chars=story.max_chars
    )
    return Answer(headline=found.text, fallback=found.fallback, truncated=found.truncated)


@app.get("/health")
async def health() -> dict[str, str]:
    return {"device": summarizer.device}


@app.exception_handler(BusyError)
async def busy(request: Request, error: BusyError) -> JSONResponse:
    return JSONResponse({"detail": "too many requests are waiting"}, 503, {"Retry-After": "1"})


@app.exception_handler(InputError)
@app.exception_handler(OptionError)
async def refused(request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, 422)


@app.exception_handler(RequestValidationError)
async def malformed(request: Request, error: RequestValidationError) -> JSONResponse:
    """FastAPI's own answer repeats the input, and fails on one that UTF-8 cannot hold."""
    faults = (f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
    return JSONResponse({"detail": "; ".join(faults)}, 422)
