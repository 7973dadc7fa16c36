"""Scripted annotators on a real Label Studio: one in a browser, and one that posts its forms."""

import requests
from playwright.sync_api import expect

PASSWORD = "a-scripted-annotator"
WINDOW = {"width": 1366, "height": 650}
PATIENCE = 60_000


class Annotator:
    def __init__(self, browser, email):
        self.email = email
        self.page = browser.new_context(viewport=WINDOW, ignore_https_errors=True).new_page()
        self.page.set_default_timeout(PATIENCE)

    def enter(self, link):
        """Sign up or log in, whichever the link's page asks for."""
        self.page.goto(link)
        self.page.fill("[name=email]", self.email)
        self.page.fill("[name=password]", PASSWORD)
        if "signup" in link:
            self.page.select_option("select", index=1)
        with self.page.expect_navigation():
            self.page.press("[name=password]", "Enter")
        return self

    def task(self, other_than=None):
        """Wait until a task is shown with its pictures and clip, and return its number."""
        return self.page.wait_for_function(
            """before => {
                const strip = document.querySelector('img[alt="image"]');
                const shown = document.querySelector('.lsf-current-task__task-id')?.firstChild;
                const ready = strip?.naturalWidth && document.querySelector('video')?.videoWidth;
                return ready && Number(shown?.data) != before && Number(shown?.data);
            }""",
            arg=other_than,
        ).json_value()

    def press(self, keys):
        for key in keys:
            self.page.keyboard.press(key, delay=100)

    def save(self):
        def is_saved(response):
            path = response.url.partition("?")[0]
            return "/annotations" in path and "draft" not in path and response.ok

        with self.page.expect_response(is_saved):
            self.page.keyboard.press("Control+Enter")

    def label(self, *keystrokes):
        """Answer one task after another, and return their numbers."""
        done = [None]
        for keys in keystrokes:
            done.append(self.task(other_than=done[-1]))
            self.press(keys)
            self.save()
        return done[1:]

    def go(self, way):
        """Click the `prev` or the `next` arrow, and return the answers that are then ticked."""
        before = self.task()
        self.page.get_by_test_id(f"{way}-task").click()
        self.task(other_than=before)
        return self.ticked()

    def ticked(self):
        labels = self.page.locator(".ant-radio-wrapper-checked").all_inner_texts()
        return [label.partition("[")[0].strip() for label in labels]

    def sees(self, text):
        expect(self.page.get_by_text(text)).to_be_visible(timeout=PATIENCE)


def sign_up(link, email):
    session = requests.Session()
    session.trust_env = False
    session.get(link)
    form = {
        "email": email,
        "password": PASSWORD,
        "csrfmiddlewaretoken": session.cookies.get("csrftoken"),
    }
    return session, session.post(link, form, allow_redirects=False).status_code


def result(**answers):
    return [
        {"from_name": name, "to_name": "strip", "type": "choices", "value": {"choices": [value]}}
        for name, value in answers.items()
    ]
