import shutil

_NAMES = ("chromium", "chromium-browser", "/Applications/Chromium.app/Contents/MacOS/Chromium")


def launch_chromium(playwright, environment):
    """The system's own, by whichever name it goes."""
    executable = next(filter(None, map(shutil.which, _NAMES)), None)
    assert executable, "Chromium is not installed. scripts/test installs it."
    return playwright.chromium.launch(executable_path=executable, env=environment)
