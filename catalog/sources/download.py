"""Fetching a file from a server that may be busy, over a connection that may break."""

import logging
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from solvers.errors import EtcflowError

TIMEOUT_SECONDS = 30
BACKOFF_SECONDS = 1.0  # the first retry is at once, and later ones wait 2, 4, 8 and 16 times this
LONGEST_WAIT_SECONDS = 600
TRANSFERS = 3

logger = logging.getLogger(__name__)


class _AnnouncedRetry(Retry):
    """Tells the user of a wait that the server asks for, and declines a very long one."""

    def sleep_for_retry(self, response: Any) -> bool:
        if seconds := self.get_retry_after(response):
            if seconds > LONGEST_WAIT_SECONDS:
                raise EtcflowError(f"the server is busy, and asks for a wait of {seconds:.0f} s")
            logger.warning("The server is busy: trying again in %.0f s", seconds)
        return super().sleep_for_retry(response)


def download(url: str) -> bytes:
    """The content at an address. EtcflowError gives the cause once the retries are spent."""
    retry = _AnnouncedRetry(
        total=5,
        connect=1,  # so that a machine that is offline says so soon
        backoff_factor=BACKOFF_SECONDS,
        status_forcelist=(408, 429, 500, 502, 503, 504),
        raise_on_status=False,
    )
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=retry))
        for _ in range(TRANSFERS):  # urllib3 retries only until the content starts to arrive
            try:
                response = session.get(url, timeout=TIMEOUT_SECONDS, stream=True)
            except requests.RequestException as error:
                raise EtcflowError("the server cannot be reached") from error
            if not response.ok:
                raise EtcflowError(f"the server answered {response.status_code} {response.reason}")
            try:
                return response.content
            except requests.RequestException as error:
                logger.debug("%s broke off: %r", url, error)
    raise EtcflowError(f"the transfer broke off {TRANSFERS} times")
