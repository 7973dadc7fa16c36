"""Settings for a Label Studio as it comes, except that it imports as the other editions do.

That code is in the Community edition too. A thread stands in for the queue of jobs, and a file
called `fail` in the server's folder makes the next job fail.
"""

import threading
from pathlib import Path
from types import SimpleNamespace

from core.settings.base import *  # noqa: F403

SENTRY_DSN = ""

from label_studio.core.settings.label_studio import *  # noqa: E402, F403

MIDDLEWARE.append("background_imports.middleware")  # noqa: F405


def middleware(serve):
    from data_import import api

    api.ImportAPI.create = lambda view, request, pk: view.async_import(
        request, api.Project.objects.get(pk=pk), None, True, False
    )
    api.start_job_async_or_sync = later
    return serve


def later(job, *arguments, on_failure, queue_name, **keywords):
    def work():
        if Path("fail").exists():
            Path("fail").unlink()
            on_failure(SimpleNamespace(args=arguments), None, OSError, OSError("No space"), None)
        else:
            job(*arguments, **keywords)

    threading.Timer(1.5, work).start()
