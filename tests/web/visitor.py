"""What a user does on the page."""

from pathlib import Path

from playwright.sync_api import expect

ROOT = Path(__file__).resolve().parents[2]
SITE = ROOT / "dist/web"


class Visitor:
    def __init__(self, context, url, downloads):
        self.url, self.downloads = url, downloads
        self.requests, self.errors = [], []
        context.on("request", lambda request: self.requests.append(request.url))
        self.page = page = context.new_page()
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("dialog", lambda dialog: (self.errors.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))
        page.goto(url)
        expect(page.locator("#version")).not_to_be_empty()

    def choose(self, *paths):
        with self.page.expect_file_chooser() as chooser:
            self.page.click("#choose-folder" if paths[0].is_dir() else "#choose-files")
        chooser.value.set_files(paths)
        self.wait_until_read()

    def drop(self, *paths):
        """Drags files from the disk through the browser's own input events."""
        session = self.page.context.new_cdp_session(self.page)
        data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
        for event in ("dragEnter", "dragOver", "drop"):
            session.send("Input.dispatchDragEvent", {"type": event, "x": 99, "y": 99, "data": data})
        self.wait_until_read()

    def wait_until_read(self):
        expect(self.page.locator("#model:visible, #model-status .bad")).to_have_count(1)
        expect(self.page.locator(".busy")).to_have_count(0)

    def convert(self, seconds=60):
        """Returns the text of the verdict or of the failure."""
        self.page.click("#start")
        outcome = self.page.locator("#verdict:visible, #convert-status .bad")
        expect(outcome).to_have_count(1, timeout=1000 * seconds)
        return outcome.inner_text()

    def download(self):
        """Saves the converted model's files, and returns their paths."""
        paths = []
        for link in self.page.locator(".download").all():
            with self.page.expect_download() as started:
                link.click()
            paths.append(self.downloads / started.value.suggested_filename)
            started.value.save_as(paths[-1])
        return paths

    def text(self, selector):
        return self.page.inner_text(selector)

    @property
    def report(self):
        return self.page.frame_locator("#report iframe")

    def overflows(self):
        return self.page.evaluate(
            "document.documentElement.scrollWidth > document.documentElement.clientWidth"
        )
