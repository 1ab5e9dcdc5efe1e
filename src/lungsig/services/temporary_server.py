"""Prefect's API for the length of one command: the routes that a flow calls, without pages or schedules.

The whole server takes twice as long to start, and four times if it has to replay its migrations.
"""

import base64
import hmac
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Response
from prefect.server.api import (
    admin,
    artifacts,
    concurrency_limits,
    concurrency_limits_v2,
    events,
    flow_runs,
    flows,
    logs,
    task_runs,
)
from prefect.server.database import provide_database_interface
from prefect.settings import get_current_settings
from sqlalchemy.schema import CreateIndex, CreateTable
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

# In the order of need, since FastAPI prepares each one as a request first passes it.
ROUTES = (admin, flows, flow_runs, task_runs, artifacts, events, concurrency_limits_v2, concurrency_limits, logs)


def temporary_api() -> ASGIApp:
    application = FastAPI(lifespan=_with_tables, openapi_url=None)
    application.get("/api/health")(lambda: True)
    for module in ROUTES:
        application.include_router(module.router, prefix="/api")
    password = get_current_settings().server.api.auth_string
    assert password
    return _with_password(application, password.get_secret_value())


@asynccontextmanager
async def _with_tables(application: FastAPI) -> AsyncIterator[None]:
    """Make the tables as they are today. This database is never migrated: another Prefect starts a new one."""
    database = provide_database_interface()
    async with (await database.engine()).begin() as connection:
        # Not `create_all`, which stops at an index that Prefect's models name twice.
        for table in database.Base.metadata.tables.values():
            await connection.execute(CreateTable(table, if_not_exists=True))
            # The other indexes only help a database far larger than this one gets.
            for index in (index for index in table.indexes if index.unique):
                await connection.execute(CreateIndex(index, if_not_exists=True))
    yield


def _with_password(application: ASGIApp, password: str) -> ASGIApp:
    """Ask every request for the password. Prefect's websockets ask for it themselves."""
    expected = b"Basic " + base64.b64encode(password.encode())

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"] != "/api/health":
            given = Headers(scope=scope).get("authorization", "")
            if not hmac.compare_digest(given.encode(), expected):
                return await Response(status_code=401)(scope, receive, send)
        await application(scope, receive, send)

    return guard
