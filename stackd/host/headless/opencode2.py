"""OpenCode 2, through `opencode run`. It awaits the plugin's decision, so it exits at the end."""

import json
import signal
import subprocess
import tempfile
from contextlib import suppress

from stackd.errors import UserError
from stackd.host.headless.activity import Activity, Refused, Task, Used, from_part, questions
from stackd.host.headless.process import OpenCode


class OpenCode2(OpenCode):
    def start(self, task: Task) -> None:
        if task.variant and not task.model:
            raise UserError("OpenCode 2 takes a variant only with its model. Add --model.")
        model = f"{task.model}#{task.variant}" if task.variant else task.model
        options = {"model": model, "agent": task.agent, "session": task.session}
        # The background service would not see this run's environment.
        args = ["run", "--standalone", "--format=json"]
        args += [f"--{name}={value}" for name, value in options.items() if value]
        self.busy = True
        # As an argument, the task would reach the model in quotes.
        with tempfile.TemporaryFile() as text:
            text.write(task.text.encode(errors="replace"))
            text.seek(0)
            process = self._spawn(args, text)
        self._follow(process.stdout, self._take)
        self._follow(process.stderr, self.log.append)

    def interrupt(self) -> None:
        if self._process:
            self._process.send_signal(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(5)

    def _take(self, line: str) -> None:
        event = json.loads(line)
        self.session = self.session or event.get("sessionID")
        if event["type"] == "error":
            self.error = event["error"]["message"]
            return
        activity: Activity | None = from_part(event["part"])
        # OpenCode refuses these by itself, and tells the agent so in the tool's error.
        if isinstance(activity, Used) and "non-interactive run cannot ask" in activity.problem:
            text = f"Permission was refused for {activity.tool} ({activity.subject})"
            if activity.tool == "question":
                text = questions(event["part"]["state"]["input"])
            activity = Refused(activity.at, text)
        if activity:
            self.activity.put(activity)
