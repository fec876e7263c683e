"""Real git repositories, whatever the user's own configuration of git says."""

import os
import subprocess


def git(folder, *words):
    environment = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *author, *words], cwd=folder, env=environment, check=True, capture_output=True)


def commit(folder):
    """Commits every file, in a repository that it makes if there is none."""
    git(folder, "init")
    git(folder, "add", "--all")
    git(folder, "commit", "--message", "A version")
