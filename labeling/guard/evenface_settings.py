"""Label Studio's Django settings, with the guard after all that tells who is asking."""

# Label Studio's own module reads these back through Django while it is being imported, and Django
# then looks for them here.
from core.settings.base import *  # noqa: F403
from core.settings.base import HOSTNAME, MIDDLEWARE

SENTRY_DSN = ""

from label_studio.core.settings.label_studio import *  # noqa: E402, F403

MIDDLEWARE.append("evenface_guard.Guard")
# Left alone, this leads out of the path under which a proxy shows the server.
LOGIN_URL = f"{HOSTNAME}/user/login/"
